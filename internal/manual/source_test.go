package manual_test

import (
	"go/ast"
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

	"archimedes/internal/manual"
)

// sources returns the text of each Go file, by its path.
func sources(t *testing.T) map[string]string {
	root, all := os.DirFS(manual.Root(t)), map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case path.Ext(name) != ".go":
			return nil
		}
		text, err := fs.ReadFile(root, name)
		all[name] = string(text)
		return err
	}))
	return all
}

func TestEveryGoExampleIsPartOfCodeThatIsTested(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	var code []string
	for _, text := range sources(t) {
		code = append(code, words(text))
	}
	found := 0
	for _, page := range manual.Pages(t) {
		for _, example := range page.Examples {
			if example.Language != "go" {
				continue
			}
			found++
			excerpt := words(example.Text)
			assert.True(t, slices.ContainsFunc(code, func(file string) bool { return strings.Contains(file, excerpt) }),
				"%s is in no Go file", example.Place)
		}
	}
	assert.NotZero(t, found)
}

// CONTRIBUTING.md has this rule, which no linter knows.
func TestTheHeaderOfAnIfOnlyDeclares(t *testing.T) {
	files := token.NewFileSet()
	for name, text := range sources(t) {
		file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			var header ast.Stmt
			switch statement := node.(type) {
			case *ast.IfStmt:
				header = statement.Init
			case *ast.SwitchStmt:
				header = statement.Init
			}
			if header != nil && !declaresOrSetsErr(header) {
				t.Errorf("%s: this belongs on a line of its own", files.Position(header.Pos()))
			}
		}
	}
}

func declaresOrSetsErr(header ast.Stmt) bool {
	assignment, ok := header.(*ast.AssignStmt)
	if !ok {
		return false
	}
	first, named := assignment.Lhs[0].(*ast.Ident)
	return assignment.Tok == token.DEFINE || len(assignment.Lhs) == 1 && named && first.Name == "err"
}
