//go:build e2e

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

// language is a small project in which user calls area, which lib declares on its third line. Each has an old error.
type language struct {
	files     map[string]string
	lib, user string
	// signature is changed so that the call breaks, and body so that lib does.
	signature, body [2]string
	// extra is a file that a command makes, and useExtra an edit of user that is right only with it.
	extra, useExtra [2]string
}

func languages() map[string]language {
	return map[string]language{
		"gopls": {
			files: map[string]string{
				"go.mod":           "module shop\n\ngo 1.22\n",
				"shapes/shapes.go": "package shapes\n// Area is square.\nfunc Area(side int) int {\n\treturn side * side\n}\n\nvar old int = \"a\"\n",
				"main.go":          "package main\n\nimport \"shop/shapes\"\n\nfunc main() { println(\"😀\", shapes.Area(2)) }\n\nvar old int = \"a\"\n",
			},
			lib: "shapes/shapes.go", user: "main.go",
			signature: [2]string{"side int", "side, more int"}, body: [2]string{"side * side", "side * missing"},
			extra:    [2]string{"shapes/more.go", "package shapes\nconst One = 1\n"},
			useExtra: [2]string{"Area(2)", "Area(2, shapes.One)"},
		},
		"pyright": {
			files: map[string]string{
				"shapes.py": "old: int = 'a'\n# Area is square.\ndef Area(side: int):\n    return side * side\n",
				"main.py":   "import shapes\n\nold: int = 'a'\n\nprint('😀', shapes.Area(2))\n",
			},
			lib: "shapes.py", user: "main.py",
			signature: [2]string{"side: int", "side: int, more: int"}, body: [2]string{"side * side", "side * missing"},
			extra:    [2]string{"more.py", "ONE = 1\n"},
			useExtra: [2]string{"print('😀', shapes.Area(2))", "from more import ONE\nshapes.Area(2, ONE)"},
		},
		"typescript": {
			files: map[string]string{
				"tsconfig.json": `{"compilerOptions": {"strict": true, "lib": ["es5"]}}`,
				"src/shapes.ts": "const old: number = 'a';\n// Area is square.\nexport function Area(side: number) {\n  return side * side;\n}\n",
				"src/main.ts":   "import * as shapes from './shapes';\n\nconst old: number = 'a';\n\n['😀', shapes.Area(2)];\n",
			},
			lib: "src/shapes.ts", user: "src/main.ts",
			signature: [2]string{"side: number", "side: number, more: number"},
			body:      [2]string{"side * side", "side * missing"},
			extra:     [2]string{"src/more.ts", "export const one = 1;\n"},
			useExtra:  [2]string{"['😀', shapes.Area(2)];", "import { one } from './more';\nshapes.Area(2, one);"},
		},
	}
}

func TestRealLanguageServers(t *testing.T) {
	slow(t)
	t.Parallel()
	for name, l := range languages() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			at := slices.IndexFunc(w.env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
			for _, dir := range []string{"../.tools/gopls/bin", "../.tools/lsp/node_modules/.bin"} {
				w.env[at] += string(os.PathListSeparator) + installed(t, dir)
			}
			for path, text := range l.files {
				w.write(path, text)
			}
			checkLanguage(t, w, l)
		})
	}
}

func checkLanguage(t *testing.T, w *world, l language) {
	ask := func(action, path string, line int) scripted.Step {
		return call("lsp", object{"action": action, "symbol": "Area", "path": path, "line": line})
	}
	// On a busy machine the errors may miss an edit's result. They then come with that of the outline after it.
	outline := call("lsp", object{"action": "symbols", "path": l.lib})
	steps := []scripted.Step{
		readStep(l.lib), ask("definition", l.user, 4), ask("references", l.lib, 0), ask("definition", "", 0),
		ask("symbols", "", 0), outline,
	}
	edits := []scripted.Step{
		replacing(l.lib, "Area is square.", "Area is that of a square."), replacing(l.lib, l.body[0], l.body[1]),
		replacing(l.lib, l.body[1], l.body[0]+" ((("), replacing(l.lib, " (((", ""),
		replacing(l.lib, l.signature[0], l.signature[1]), running("printf '" + l.extra[1] + "' > " + l.extra[0]),
		replacing(l.user, l.useExtra[0], l.useExtra[1]),
	}
	for _, edit := range edits {
		steps = append(steps, edit, outline)
	}
	got := w.outcomes(nil, steps...)
	t.Log(strings.Join(got, "\n--\n"))

	declaration := l.lib + ":3: " + strings.Split(l.files[l.lib], "\n")[2]
	assert.Equal(t, declaration, got[1])
	assert.ElementsMatch(t, []string{declaration, l.user + ":5: " + strings.Split(l.files[l.user], "\n")[4]},
		strings.Split(got[2], "\n"))
	assert.Equal(t, declaration, got[3])
	assert.Contains(t, got[4], l.lib+":3: function Area")
	assert.Contains(t, got[5], l.lib+":3: function Area")
	var told []string
	for pair := range slices.Chunk(newErrors(got[6:]), 2) {
		_, errors, _ := strings.Cut(pair[0]+pair[1], "\n")
		told = append(told, errors)
	}
	assert.Regexp(t, "^"+l.lib+":4: .*missing.*$", told[1])
	assert.Regexp(t, "^"+l.lib+":[45]: ", told[2])
	assert.Regexp(t, "^"+l.user+":5: .*$", told[4])
	assert.Equal(t, []string{"", "", "", ""}, []string{told[0], told[3], told[5], told[6]})
}
