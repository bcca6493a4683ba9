package catalog

import (
	"io/fs"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

func TestEveryProviderHasATableThatListsItsDefault(t *testing.T) {
	known := Open(t.TempDir())
	for _, provider := range Providers()[:len(declared())] {
		assert.False(t, OnlyInPi(provider.ID), provider.ID)
		models := known.Models(provider.ID)
		i := slices.IndexFunc(models, func(model *llm.Model) bool { return model.ID == provider.Default })
		require.GreaterOrEqual(t, i, 0, "the default of %s is not listed", provider.ID)
		assert.Equal(t, routeOf(models[i]), route{provider.API, provider.BaseURL})
		for _, model := range models {
			assert.NotEmpty(t, model.Levels(), model.String())
		}
	}
	files, err := data.ReadDir("data")
	require.NoError(t, err)
	assert.Len(t, files, len(declared())+1)
}

func TestTheBuiltInFilesAreWhatTheConversionWrites(t *testing.T) {
	p, err := ReadPackage(newRelease(0).archive(t))
	require.NoError(t, err)
	p.Release = builtIn().Release
	for name, content := range p.Files() {
		committed, err := fs.ReadFile(builtIn().files, name)
		require.NoError(t, err)
		assert.True(t, slices.Equal(committed, content), name)
		assert.NotRegexp(t, `(?i)"headers"|vscode`, string(content))
	}
}
