package providers

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/front/studio/settings/secrets"
	"archimedes/internal/provider/models"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	atWork    = `{"baseUrl": "http://work.test/v1", "api": "openai-completions", "models": [{"id": "m"}]}`
	elsewhere = `{"baseUrl": "http://other.test/v1", "api": "openai-completions", "models": [{"id": "n"}]}`
)

type form struct {
	*editor
	t *testing.T
}

const stored = `{"work": {"type": "api_key", "key": "stored"}}`

// newForm has the provider "work", whose key is in auth.json.
func newForm(t *testing.T, files map[string]string) form {
	dir := t.TempDir()
	files["models.json"] = `{"providers": {"work": ` + atWork + `}}`
	files["auth.json"] = stored
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	h := home.Home{Env: environ.Env{"HOME=" + dir}, AgentDir: dir, WorkDir: filepath.Join(dir, "project")}
	h.Models = models.Open(models.Options{AgentDir: dir, Env: h.Env})
	return form{&editor{Files: edit.Files{Home: h, Secrets: secrets.NewMasker(), Saved: func() {}}}, t}
}

func (f form) listed(id string) *edit.Entry {
	list, err := f.list(f.t.Context(), calls.None{})
	require.NoError(f.t, err)
	for _, entry := range list.Entries {
		if entry.Name == id {
			return &entry
		}
	}
	return nil
}

func (f form) put(from, to, value string) error {
	change := edit.EntryChange{Was: f.listed(from)}
	if to != "" {
		change.Entry = &edit.Entry{Name: to, Value: jsonx.Value(value)}
	}
	return f.save(f.t.Context(), change)
}

// sent says which key a request for a model would carry, and where to.
func (f form) sent(model *llm.Model) string {
	access, err := f.Models.Access(f.t.Context(), model)
	if err != nil {
		return "nothing"
	}
	return access.Key + " to " + cmp.Or(access.BaseURL, model.BaseURL)
}

func (f form) model(id string) *llm.Model {
	model, found := f.Models.Find("work", id)
	require.True(f.t, found)
	return model
}

func withKey(entry, key string) string { return `{"apiKey": "` + key + `", ` + entry[1:] }

func TestATypedKeyIsTheOneThatIsSent(t *testing.T) {
	f := newForm(t, map[string]string{})
	require.NoError(t, f.put("work", "work", `{"name": "Work", `+atWork[1:]))
	assert.Equal(t, "stored to http://work.test/v1", f.sent(f.model("m")))
	require.NoError(t, f.put("work", "work", withKey(atWork, "typed")))
	assert.Equal(t, "typed to http://work.test/v1", f.sent(f.model("m")))

	// A later sign-in outranks the entry's key, until that is typed again.
	require.NoError(t, os.WriteFile(f.Models.CredentialsPath(), []byte(stored), 0o600))
	require.NoError(t, f.put("work", "work", `{"name": "Work", `+string(f.listed("work").Value[1:])))
	assert.Equal(t, "stored to http://work.test/v1", f.sent(f.model("m")))
	require.NoError(t, f.put("work", "work", withKey(atWork, "typed")))
	assert.Equal(t, "typed to http://work.test/v1", f.sent(f.model("m")))
}

func TestAKeyGoesOnlyToItsServer(t *testing.T) {
	f := newForm(t, map[string]string{})
	inOpenChat := f.model("m")
	require.ErrorContains(t, f.put("work", "work", elsewhere), "given for another server")
	require.ErrorContains(t, f.put("work", "openai", atWork), "built-in")
	require.NoError(t, f.put("work", "", ""))
	require.NoError(t, f.put("", "work", elsewhere))
	assert.Equal(t, "nothing", f.sent(f.model("n")))

	require.NoError(t, f.put("work", "work", withKey(elsewhere, "typed")))
	assert.Equal(t, "nothing", f.sent(inOpenChat))
	shown := string(f.listed("work").Value)
	require.ErrorContains(t, f.put("work", "work", strings.Replace(shown, "other.", "third.", 1)), "another server")
	require.NoError(t, f.put("work", "work", strings.Replace(shown, "/v1", "/v2", 1)))
	beforeTheMove := f.model("n")
	mark := version{entry: jsonx.Value(shown)}.key()
	_, err := f.find(t.Context(), Address{Provider: "work", BaseURL: "http://127.0.0.1:0", APIKey: mark})
	require.ErrorContains(t, err, "another server")
	require.NoError(t, f.put("work", "work", withKey(strings.Replace(elsewhere, "other.", "third.", 1), "new")))
	assert.Equal(t, "new to http://third.test/v1", f.sent(beforeTheMove))

	f = newForm(t, map[string]string{})
	require.NoError(t, os.Remove(f.path())) // by hand, which leaves the key
	require.ErrorContains(t, f.put("", "work", elsewhere), "an earlier provider")
	require.NoError(t, f.put("", "work", withKey(elsewhere, "typed")))
	assert.Equal(t, "typed to http://other.test/v1", f.sent(f.model("n")))
}

func TestANewIDReachesWhateverNamesTheProvider(t *testing.T) {
	files := map[string]string{
		"settings.json": `{"defaultProvider": "work", "enabledModels": ["work/*:high", /* mine */ "network/m"],
			"modelThinkingLevels": {"work/m": "low"}, "compaction": {"modelOverrides": {"work/m": {}}},
			"archimedes.sessionName": {"model": "work/m"}}`,
		"agents.local.json":      `{"explore": {"model": "work/m"}}`,
		"agents/scout.md":        "---\nname: scout\ndescription: Looks\nmodel: work/m\n---\nLook.\n",
		"archimedes/studio.json": `{"commitModel": "work/m"}`,
		"mcp.json":               `{"mcpServers": {"s": {"url": "https://a.test", "auth": {"provider": "work"}}}}`,
	}
	f := newForm(t, files)
	inOpenChat := f.model("m")
	require.NoError(t, f.put("work", "job", atWork))
	require.NoError(t, f.put("job", "office", atWork))
	for name, text := range files {
		saved, err := os.ReadFile(filepath.Join(f.AgentDir, name))
		require.NoError(t, err)
		want := strings.NewReplacer(`"work"`, `"office"`, `"work/`, `"office/`, " work/", " office/").Replace(text)
		assert.Equal(t, strings.TrimSpace(want), strings.TrimSpace(string(saved)))
	}
	assert.Equal(t, "stored to http://work.test/v1", f.sent(inOpenChat))
	assert.Equal(t, "office/m", f.model("m").String(), "as a stored session names it")
	choice, err := f.Models.Resolve("", "job/m")
	require.NoError(t, err)
	assert.Equal(t, "office/m", choice.Model.String())

	require.NoError(t, f.put("office", "", ""))
	require.NoError(t, f.put("", "office", atWork))
	_, found := f.Models.Find("work", "m")
	assert.False(t, found)
}
