package main

import (
	"cmp"
	"encoding"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"log"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

// generator turns Go's types into those of their JSON. Each Go package becomes a namespace.
type generator struct {
	// root is the module's directory.
	root     string
	declared map[string]map[string]string
}

func (g *generator) typeOf(t reflect.Type) string {
	switch {
	case t == nil || t == reflect.TypeFor[jsonx.Value]() || t.Kind() == reflect.Interface:
		return "unknown"
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case t.Name() == "" || !strings.HasPrefix(t.PkgPath(), "archimedes/"):
		return g.shapeOf(t)
	}
	space := namespaceOf(t.PkgPath())
	if g.declared[space] == nil {
		g.declared[space] = map[string]string{}
	}
	if _, seen := g.declared[space][t.Name()]; !seen {
		g.declared[space][t.Name()] = "" // for a type that holds itself
		g.declared[space][t.Name()] = cmp.Or(strings.Join(g.constantsOf(t), " | "), g.shapeOf(t))
	}
	return space + "." + t.Name()
}

func (g *generator) shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "boolean"
	case reflect.String:
		return "string"
	case reflect.Pointer:
		return g.typeOf(t.Elem())
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return "string" // base64
		}
		return g.typeOf(t.Elem()) + "[]"
	case reflect.Map:
		return "Record<string, " + g.typeOf(t.Elem()) + ">"
	case reflect.Struct:
		if members := g.membersOf(t); len(members) > 0 {
			return "{ " + strings.Join(members, "; ") + " }"
		}
		return "Record<string, never>"
	}
	return "number"
}

func (g *generator) membersOf(t reflect.Type) (members []string) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct:
			members = append(members, g.membersOf(field.Type)...)
		case !field.IsExported() || name == "-" || options == "embed":
		case strings.HasPrefix(options, "omit"):
			members = append(members, fmt.Sprintf("%q?: %s", cmp.Or(name, field.Name), g.typeOf(field.Type)))
		case field.Type.Kind() == reflect.Pointer:
			members = append(members, fmt.Sprintf("%q: %s | null", cmp.Or(name, field.Name), g.typeOf(field.Type)))
		default:
			members = append(members, fmt.Sprintf("%q: %s", cmp.Or(name, field.Name), g.typeOf(field.Type)))
		}
	}
	return members
}

// constantsOf reads a string type's constants from its source, since reflection has none.
func (g *generator) constantsOf(t reflect.Type) (literals []string) {
	if t.Kind() != reflect.String {
		return nil
	}
	files, _ := filepath.Glob(filepath.Join(g.root, strings.TrimPrefix(t.PkgPath(), "archimedes/"), "*.go"))
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			log.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && fmt.Sprint(spec.Type) == t.Name() && len(spec.Values) == 1 {
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
					literals = append(literals, literal.Value)
				}
			}
		}
	}
	return literals
}

// namespaceOf makes archimedes/internal/plugins/mcp/status into mcpStatus.
func namespaceOf(pkg string) string {
	for _, prefix := range []string{
		"archimedes/", "internal/", "plugins/", "front/studio/", "front/tui/", "store/", "sys/",
		"agent/", "provider/", "bridge/", "plugin/", "pi/",
	} {
		pkg = strings.TrimPrefix(pkg, prefix)
	}
	parts := strings.Split(pkg, "/")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToUpper(part[:1]) + part[1:]
	}
	return strings.Join(parts, "")
}

func (g *generator) namespaces() string {
	var out strings.Builder
	for _, space := range slices.Sorted(maps.Keys(g.declared)) {
		fmt.Fprintf(&out, "\nexport declare namespace %s {\n", space)
		for _, name := range slices.Sorted(maps.Keys(g.declared[space])) {
			fmt.Fprintf(&out, "  type %s = %s;\n", name, g.declared[space][name])
		}
		out.WriteString("}\n")
	}
	return out.String()
}
