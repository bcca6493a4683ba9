package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

const idType = "archimedes/internal/sys/i18n.ID"

// listed is a package as "go list" describes it.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
}

// messageIDs declares the type of all the constants that Go uses as an i18n.ID, in what Studio is made of.
func (g *generator) messageIDs() string {
	packages := g.list("./internal/app", "./internal/front/studio")
	files := token.NewFileSet()
	checker := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(packages[path].Export)
	})}
	ids := map[string]bool{}
	for path, p := range packages {
		// A plugin's view is for the terminal, which speaks English.
		if strings.HasPrefix(path, "archimedes/") && !strings.HasSuffix(path, "/view") {
			collectIDs(ids, p, files, checker)
		}
	}
	var out strings.Builder
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		fmt.Fprintf(&out, "\n  | %s", jsonx.MustMarshal(id))
	}
	return "\nexport type MessageId =" + out.String() + ";\n"
}

// list returns some packages and all that they import, by path.
func (g *generator) list(roots ...string) map[string]listed {
	command := exec.Command("go", append([]string{"list", "-deps", "-export", "-json=ImportPath,Dir,Export,GoFiles"},
		roots...)...)
	command.Dir, command.Stderr = g.root, os.Stderr
	output, err := command.Output()
	if err != nil {
		log.Fatal(err)
	}
	packages := map[string]listed{}
	for decoder := jsontext.NewDecoder(bytes.NewReader(output)); decoder.PeekKind() == '{'; {
		var p listed
		if err := json.UnmarshalDecode(decoder, &p); err != nil {
			log.Fatal(err)
		}
		packages[p.ImportPath] = p
	}
	return packages
}

func collectIDs(ids map[string]bool, p listed, files *token.FileSet, checker types.Config) {
	var sources []*ast.File
	for _, name := range p.GoFiles {
		source, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			log.Fatal(err)
		}
		sources = append(sources, source)
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	if _, err := checker.Check(p.ImportPath, files, sources, info); err != nil {
		log.Fatal(err)
	}
	// What an id is compared with or joined to takes its type, and is no message.
	operands := map[ast.Expr]bool{}
	for expr := range info.Types {
		if binary, ok := expr.(*ast.BinaryExpr); ok {
			operands[binary.X], operands[binary.Y] = true, true
		}
	}
	for expr, typed := range info.Types {
		if typed.Value != nil && !operands[expr] && typed.Type.String() == idType {
			ids[constant.StringVal(typed.Value)] = true
		}
	}
	delete(ids, "")
}
