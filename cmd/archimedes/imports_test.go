package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// layers lists the directories of internal from the bottom up. Each may import those of earlier rows, and itself.
var layers = [][]string{
	{"jsonx", "environ", "safefile", "secret"},
	{"llm", "shell"},
	{"git", "tool", "session", "config", "images", "scripted"},
	{"llm/history", "models", "tools", "protocol"},
	{"term", "slash"},
	{"loop", "compaction", "resources", "plugin", "export", "mcp"},
	{"broker", "plugins", "tour", "commit"},
	{"engine", "front"},
	{"pi", "doctor"},
}

// barred lists what a directory must not import although it lies lower.
var barred = map[string][]string{
	"loop":    {"term", "session", "config", "safefile", "tools", "models"},
	"engine":  {"term", "plugins"},
	"plugins": {"loop", "models", "compaction", "tools"},
	"front":   {"loop", "tools", "compaction", "broker", "plugins"},
}

// unitOf returns the entry of layers that a package belongs to, and its row.
func unitOf(pkg string) (unit string, row int) {
	for unit = pkg; unit != "."; unit = path.Dir(unit) {
		if row = slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, unit) }); row >= 0 {
			return unit, row
		}
	}
	return "", -1
}

func mayImport(from, to string) bool {
	fromUnit, fromRow := unitOf(from)
	toUnit, toRow := unitOf(to)
	if fromUnit == toUnit && (fromUnit == "plugins" || fromUnit == "front") {
		return strings.Split(from, "/")[1] == strings.Split(to, "/")[1] // none knows another
	}
	return fromUnit == toUnit || 0 <= toRow && toRow < fromRow && !slices.Contains(barred[fromUnit], toUnit)
}

func TestImportsPointDown(t *testing.T) {
	internal, checked := os.DirFS("../../internal"), 0
	require.NoError(t, fs.WalkDir(internal, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../internal/"+name, nil, parser.ImportsOnly)
		require.NoError(t, err)
		_, row := unitOf(path.Dir(name))
		assert.GreaterOrEqual(t, row, 0, "%s has no place in the layers", name)
		for _, spec := range file.Imports {
			if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "archimedes/internal/"); ours {
				checked++
				assert.True(t, mayImport(path.Dir(name), to), "%s imports %s", name, to)
			}
		}
		return nil
	}))
	assert.Greater(t, checked, 100)
	assert.False(t, mayImport("plugins/todo", "plugins/ask"))
	assert.False(t, mayImport("front/rpc", "engine"))
}
