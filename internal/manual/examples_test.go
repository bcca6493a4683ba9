package manual_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"

	"archimedes/internal/app"
	"archimedes/internal/manual"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/config"
	"archimedes/internal/term/keys"
)

// loaders say what is wrong with the file of that name in an app's agent directory.
var loaders = map[string]func(*testing.T, *app.App) []error{
	"settings.json": settingsProblems,
	"models.json":   func(_ *testing.T, a *app.App) []error { return a.Models().Problems() },
	"mcp.json": func(t *testing.T, a *app.App) []error {
		loaded, problems := servers.Load(servers.Place{Env: a.Env, AgentDir: a.AgentDir(), WorkDir: a.WorkDir})
		assert.NotEmpty(t, loaded)
		return problems
	},
	"keybindings.json": func(_ *testing.T, a *app.App) []error {
		_, problems := keys.Load(filepath.Join(a.AgentDir(), "keybindings.json"), false)
		return problems
	},
}

func TestEveryJSONExampleParsesAndLoads(t *testing.T) {
	loaded := map[string]bool{}
	for _, page := range manual.Pages(t) {
		for _, example := range page.Examples {
			switch example.Language {
			case "json":
				assert.NoError(t, json.Unmarshal([]byte(example.Text), new(any)), example.Place)
			case "jsonc":
				_, err := hujson.Parse([]byte(example.Text))
				assert.NoError(t, err, example.Place)
			default:
				continue
			}
			if example.Tag != "" {
				loaded[example.Tag] = true
				assert.Empty(t, load(t, example), example.Place)
			}
		}
	}
	assert.Len(t, loaded, len(loaders), "each kind of file has an example")
}

func load(t *testing.T, example manual.Example) (problems []string) {
	require.Contains(t, loaders, example.Tag, example.Place)
	a := newApp(t)
	require.NoError(t, os.WriteFile(filepath.Join(a.AgentDir(), example.Tag), []byte(example.Text), 0o600))
	for _, problem := range loaders[example.Tag](t, a) {
		problems = append(problems, problem.Error())
	}
	return problems
}

func newApp(t *testing.T) *app.App {
	home := t.TempDir()
	a := &app.App{Env: []string{"HOME=" + home, "PI_CODING_AGENT_DIR=" + home}, WorkDir: home}
	t.Cleanup(a.Close)
	return a
}

// settingsProblems also has the keys that nothing declares, which the program passes over in silence.
func settingsProblems(t *testing.T, a *app.App) []error {
	settings, problems := config.Load(a.AgentDir(), "")
	plugins := everyPlugin(t)
	_, ofPlugins := plugins.Enabled(settings)

	declared := map[string]bool{}
	for _, section := range config.Sections() {
		for _, setting := range section.Settings {
			declared[setting.Key] = true
		}
	}
	for _, p := range plugins {
		declared[settingsKey(p)+".enabled"] = true
		for _, field := range p.Settings {
			declared[settingsKey(p)+"."+field.Key] = true
		}
	}
	var file map[string]any
	require.NoError(t, config.ReadJSON(filepath.Join(a.AgentDir(), "settings.json"), &file))
	return append(append(problems, ofPlugins...), undeclared("", file, declared)...)
}

func undeclared(prefix string, object map[string]any, declared map[string]bool) (problems []error) {
	for key, value := range object {
		switch members, isObject := value.(map[string]any); {
		case declared[prefix+key]:
		case isObject:
			problems = append(problems, undeclared(prefix+key+".", members, declared)...)
		default:
			problems = append(problems, fmt.Errorf("there is no setting %s", prefix+key))
		}
	}
	return problems
}
