package prefs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"archimedes/internal/agent/manifest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/config"
	"archimedes/plugin"
)

func load(t *testing.T, dir string) []*setting {
	settings, problems := config.Load(dir, "")
	require.Empty(t, problems)
	return settingsOf(settings)
}

func TestEveryValueOnOfferIsReadBackFromTheFile(t *testing.T) {
	dir := t.TempDir()
	for i, s := range load(t, dir) {
		values := s.choices()
		switch fallback := s.Default.(type) {
		case int:
			assert.Equal(t, fallback, s.value, "the default of %s", s.Key)
			values = []any{s.Min, max(s.Max, s.Min+1)}
		case string:
			if values == nil {
				values = []any{"123"}
			} else {
				assert.Contains(t, values, s.value, s.Key)
			}
		}
		for _, s.value = range values {
			require.NoError(t, config.Save(t.Context(), dir, storedForm(s), strings.Split(s.Key, ".")...))
			assert.Equal(t, s.value, load(t, dir)[i].value, s.Key)
		}
	}
}

func TestAListIsTypedAsItIsShown(t *testing.T) {
	s := &setting{Field: plugin.Field{Default: []string{"usual"}}, value: []string{"*.{a,b}", `say "hi"`, "plain text"}}
	parsed, err := s.parse(s.text() + ", ")
	require.NoError(t, err)
	assert.Equal(t, s.value, parsed)
	parsed, _ = s.parse(" ")
	assert.Equal(t, s.Default, parsed)
	_, err = s.parse(`"open`)
	assert.ErrorContains(t, err, "quotes in pairs")
}

func TestASwitchChangesOnlyItsPluginAndKeepsWhatIsNotOurs(t *testing.T) {
	plugins := manifest.List{
		{ID: "image-paste", Key: "imagePaste"}, {ID: "diff", Key: "diff"}, {ID: "footer", Key: "footer"},
	}
	path := filepath.Join(t.TempDir(), "settings.json")
	require.NoError(t, os.WriteFile(path, []byte(`{
		"archimedes.plugins": {"image-paste": false, "diff": false, "someone-elses": false},
		"archimedes.diff": {"enabled": true},
		"archimedes.footer": {"enabled": false, "splitThreshold": 90}
	}`), 0o600))
	require.NoError(t, config.EditJSON(t.Context(), path, 0o600, plugins.Switching(plugins[2], true)))
	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"archimedes.plugins": {"someone-elses": false},
		"archimedes.diff": {"enabled": true},
		"archimedes.footer": {"splitThreshold": 90},
		"archimedes.imagePaste": {"enabled": false}
	}`, string(after))
}
