package config

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestAProjectOverridesValueByValue(t *testing.T) {
	settings, problems := Load(withSettings(t, `{
		"defaultModel": "user", "enabledModels": ["a", "b"], "skills": ["mine"],
		"theme": "dark", "terminal": {"images": false},
		"retry": {"maxRetries": 7, "provider": {"maxRetries": 1}}, "defaultThinkingLevel": "HIGH",
		"httpIdleTimeoutMs": "disabled",
		"compaction": {"modelOverrides": {"p/m": {"reserveTokens": 0}}}, "archimedes.todo": {"on": true}
	}`), withSettings(t, `{
		"defaultModel": null, "enabledModels": ["c"], "skills": ["theirs"], "retry": {"enabled": false}, "images": {},
		"compaction": {"modelOverrides": {"p/m": {"keepRecentTokens": 5e3}}}
	}`))
	require.Empty(t, problems)
	assert.Equal(t, "user", settings.DefaultModel)
	assert.Equal(t, []string{"c"}, settings.EnabledModels)
	assert.Equal(t, Level(llm.LevelHigh), settings.DefaultThinkingLevel)
	assert.Equal(t, Count(7), settings.Retry.MaxRetries)
	assert.False(t, settings.Retry.Enabled)
	assert.True(t, settings.Images.AutoResize)
	assert.Zero(t, settings.IdleTimeout())
	reserve, keepRecent := settings.Compaction.For(&llm.Model{Provider: "p", ID: "m"})
	assert.Equal(t, []int{0, 5000}, []int{reserve, keepRecent})
	assert.Equal(t, [][]string{{"mine"}, {"theirs"}}, [][]string{settings.Layers[0].Skills, settings.Layers[1].Skills})
	assert.JSONEq(t, `{"on":true}`, string(settings.Plugins["archimedes.todo"]))
}

func TestAProjectCannotSetWhatIsTheUsersAlone(t *testing.T) {
	settings, _ := Load(t.TempDir(), withSettings(t,
		`{"httpProxy": "p", "HTTPProxy": "p", "defaultProjectTrust": "always", `+
			`"cacheWarming": "idle", "archimedes.gate": {}}`))
	settings.Layers = nil
	assert.Equal(t, newLoader().settings, settings)
}

func TestABadValueIsNamedAndSpoilsNoOther(t *testing.T) {
	for member, complaint := range map[string]string{
		`"defaultModel": 4`:                        "defaultModel must be a string",
		`"defaultModel": {}`:                       "defaultModel must be a string",
		`"enabledModels": ["a", 1]`:                "enabledModels.1 must be a string",
		`"skills": "dir"`:                          "skills must be a list",
		`"retry": true`:                            "retry must be an object",
		`"retry": {"enabled": "no"}`:               "retry.enabled must be true or false",
		`"retry": {"maxRetries": -1}`:              "retry.maxRetries must be a whole number, 0 or more",
		`"retry": {"provider": {"timeoutMs": ""}}`: "retry.provider.timeoutMs must be a number of milliseconds",
		`"steeringMode": "some"`:                   "steeringMode must be one of one-at-a-time, all",
		`"modelThinkingLevels": {"p/m": "hard"}`:   "modelThinkingLevels.p/m must be one of off,",
		`"tuiMode": "inline"`:                      "tuiMode must be one of fullscreen, regular",
		`"terminal": {"hyperlinks": "yes"}`:        "terminal.hyperlinks must be one of true, false",
		`"DefaultModel": "m"`:                      "DefaultModel is not written in camelCase",
		`"retry": {"max_retries": 1}`:              "retry.max_retries is not written in camelCase",
	} {
		settings, problems := Load(withSettings(t, `{`+member+`, "shellPath": "sh"}`), "")
		require.Len(t, problems, 1, member)
		assert.ErrorContains(t, problems[0], "settings.json: "+complaint)
		want := newLoader().settings
		want.ShellPath, want.Layers = "sh", settings.Layers
		assert.Equal(t, want, settings, member)
	}
}

func TestKeysOfOlderVersionsOfPiStillWork(t *testing.T) {
	settings, problems := Load(withSettings(t,
		`{"queueMode": "all", "skills": {"customDirectories": ["dir"]}, `+
			`"retry": {"maxDelayMs": 5, "provider": {"timeoutMs": 7}}}`), "")
	require.Empty(t, problems)
	assert.Equal(t, AllAtOnce, settings.SteeringMode)
	assert.Equal(t, []string{"dir"}, settings.Layers[0].Skills)
	assert.Equal(t, Millis(5*time.Millisecond), settings.Retry.Provider.MaxDelay)
	assert.Equal(t, 7*time.Millisecond, settings.IdleTimeout())
}

func TestTheNearestSavedDecisionGivesTrust(t *testing.T) {
	root := safefile.RealPath(t.TempDir())
	in := func(path string) string { return filepath.Join(root, path) }
	require.NoError(t, os.MkdirAll(in("work/vendor"), 0o700))
	require.NoError(t, os.Symlink(in("work/vendor"), in("work/link")))
	agentDir := dirWith(t, "trust.json", string(jsonx.MustMarshal(object{
		in("work"): true, in("work/vendor"): false, in("work/cleared"): nil, in("both"): true, in("both") + "/": false,
	})))
	for _, c := range []struct {
		dir      string
		fallback TrustDefault
		want     Trust
	}{
		{"work/app", "never", Trusted},
		{"work/cleared", "ask", Trusted},
		{"work/vendor/lib", "always", Distrusted},
		{"work/link", "always", Distrusted},
		{"both", "always", Distrusted},
		{"workshop", "ask", Undecided},
		{"workshop", "always", Trusted},
		{"workshop", "never", Distrusted},
	} {
		trust, err := ProjectTrust(agentDir, in(c.dir), c.fallback)
		require.NoError(t, err)
		assert.Equal(t, c.want, trust, c)
	}

	trust, err := ProjectTrust(dirWith(t, "trust.json", "{"), root, "always")
	assert.ErrorContains(t, err, "no project is trusted")
	assert.Equal(t, Distrusted, trust)
}

func TestSettingsThatPiIsSavingAreWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, "settings.json")
		require.NoError(t, os.Mkdir(path+".lock", 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		loaded := make(chan *Settings, 1)
		load := func() {
			settings, _ := Load(dir, "")
			loaded <- settings
		}
		load()
		assert.Empty(t, (<-loaded).DefaultModel, "a lock that stays is given up")

		go load()
		synctest.Wait()
		require.NoError(t, os.WriteFile(path, []byte(`{"defaultModel": "m"}`), 0o600))
		require.NoError(t, os.Remove(path+".lock"))
		assert.Equal(t, "m", (<-loaded).DefaultModel)
	})
}
