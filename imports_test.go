package archimedes_test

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

// layers lists the directories from the bottom up, without "internal/". Each may import those of earlier rows, and
// itself.
var layers = [][]string{
	{"sys/jsonx", "sys/i18n", "sys/environ", "sys/secret", "store/safefile"},
	{"llm"},
	{"sys", "tool", "agent/tools/textedit"},
	{"store", "agent/tools/problems"},
	{"provider", "agent/tools", "agent/packages", "protocol"},
	{"term", "worker"},
	{"agent/loop", "agent/compaction", "agent/resources", "mcp", "store/export"},
	{"client"},
	{"plugin", "front/slash", "agent/structured"},
	{"agent/broker", "agent/manifest", "plugins"},
	{"agent", "front"},
	{"bridge", "pi", "web"},
	{"app"},
	{"cli", "archimedes"},
	{"plugin/plugintest"},
	{"manual"}, // last, so that only tests can import it
}

// barred lists what a directory must not import although it lies lower.
var barred = map[string][]string{
	"agent/loop": {"term", "store", "store/safefile", "agent/tools", "provider"},
	"agent":      {"term", "plugins"},
	"plugins":    {"agent/loop", "provider", "agent/compaction", "agent/tools"},
	"bridge":     {"plugins"},
	"front":      {"agent/loop", "agent/tools", "agent/compaction", "agent/broker", "plugins"},
}

// unitOf returns the entry of layers that a package belongs to, and its row.
func unitOf(pkg string) (unit string, row int) {
	for unit = pkg; unit != "."; unit = path.Dir(unit) {
		row = slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, unit) })
		if row >= 0 {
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
	checked := 0
	for _, top := range []string{"internal", "llm", "tool", "protocol", "client", "plugin", "cli"} {
		require.NoError(t, fs.WalkDir(os.DirFS("."), top, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
			require.NoError(t, err)
			from := strings.TrimPrefix(path.Dir(name), "internal/")
			_, row := unitOf(from)
			assert.GreaterOrEqual(t, row, 0, "%s has no place in the layers", name)
			for _, spec := range file.Imports {
				if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "archimedes/"); ours {
					checked++
					to = strings.TrimPrefix(to, "internal/")
					assert.True(t, mayImport(from, to), "%s imports %s", name, to)
				}
			}
			return nil
		}))
	}
	assert.Greater(t, checked, 100)
	assert.False(t, mayImport("plugins/todo", "plugins/ask"))
	assert.False(t, mayImport("bridge/pi", "plugins/permission"))
	assert.False(t, mayImport("front/rpc", "agent/engine"))
}
