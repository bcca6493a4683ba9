package cli

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/app"
	"archimedes/internal/bridge/extensions"
	"archimedes/internal/store/config"
)

func TestThePackagesHaveTheProgramsVersion(t *testing.T) {
	for _, path := range []string{"../pi/package.json", "../vscode/package.json"} {
		var manifest struct {
			Version string `json:"version"`
		}
		require.NoError(t, config.ReadJSON(path, &manifest))
		assert.Equal(t, app.Version, manifest.Version, path)
	}
}

func TestEachPluginHasAnEntryInThePiPackage(t *testing.T) {
	p := &process{App: app.App{Env: []string{"HOME=" + t.TempDir()}}}
	defer p.Close()
	for _, known := range p.with(new(flags)).manifest() {
		if known.ID == extensions.ID {
			continue // Pi runs those itself
		}
		entry, err := os.ReadFile("../pi/extensions/" + known.ID + ".ts")
		require.NoError(t, err)
		assert.Contains(t, string(entry), `entry("`+known.ID+`")`)
	}
}
