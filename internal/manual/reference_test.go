package manual_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/app"
	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/manual"
	"archimedes/internal/plugins/editor"
	"archimedes/internal/provider/catalog"
	"archimedes/internal/store/config"
	"archimedes/internal/term/keys"
	"archimedes/plugin"
)

func TestGeneratedSettings(t *testing.T) {
	var page strings.Builder
	var piOnly []string
	for _, section := range config.Sections() {
		var rows strings.Builder
		for _, s := range section.Settings {
			if s.PiOnly {
				piOnly = append(piOnly, s.Key)
				continue
			}
			meaning := cmp.Or(s.Help, s.Label)
			if s.UserOnly {
				meaning += " A project cannot set it."
			}
			fallback := cmp.Or(manual.Code(s.Default), s.Unset)
			rows.WriteString(manual.Row(manual.Code(s.Key), settingValues(&s), fallback, meaning))
		}
		if rows.Len() > 0 {
			page.WriteString("\n### " + section.Title + "\n")
			page.WriteString(manual.Header("Key", "Values", "Default", "Meaning") + rows.String())
		}
	}
	page.WriteString("\n### Only for Pi\n\nArchimedes keeps these keys but does not act on them: ")
	page.WriteString(manual.Code(piOnly...) + ".")
	manual.Generated(t, "docs/reference/settings.md", "settings", page.String())
}

func settingValues(s *config.Setting) string {
	switch s.Kind {
	case config.Toggle:
		return "boolean"
	case config.Choice:
		return manual.Code(s.Choices...)
	case config.Number:
		return strings.TrimSuffix(numbers(s.Min, s.Max)+", or "+manual.Code(s.Word), ", or ")
	case config.Table:
		return "object of " + manual.Code(s.Choices...)
	case config.JSON:
		return "as in " + manual.Code(s.Example)
	case config.List:
		return "list"
	default:
		return "text"
	}
}

func numbers(least, most int) string {
	switch {
	case most > 0:
		return fmt.Sprintf("%d to %d", least, most)
	case least > 0:
		return fmt.Sprintf("%d or more", least)
	}
	return "number"
}

func everyPlugin(t *testing.T) manifest.List {
	return newApp(t).Manifest(app.Suite{Editor: new(editor.Bridge)})
}

func settingsKey(p plugin.Plugin) string { return config.PluginPrefix + cmp.Or(p.Key, p.ID) }

func TestGeneratedPlugins(t *testing.T) {
	var list, settings strings.Builder
	list.WriteString(manual.Header("Plugin", "Key in `settings.json`", "Purpose"))
	for _, p := range everyPlugin(t) {
		list.WriteString(manual.Row(manual.Code(p.ID), manual.Code(settingsKey(p)), p.Description))
		if len(p.Settings) > 0 {
			settings.WriteString("\n### " + p.ID + "\n")
			settings.WriteString(manual.Header(manual.Code(settingsKey(p)), "Values", "Default", "Meaning"))
		}
		for _, f := range p.Settings {
			fallback := strings.Replace(manual.Code(f.Default), "map[]", "{}", 1)
			settings.WriteString(manual.Row(manual.Code(f.Key), fieldValues(f), fallback, f.Help))
		}
	}
	manual.Generated(t, "docs/reference/plugins.md", "plugins", list.String())
	manual.Generated(t, "docs/reference/plugins.md", "plugin settings", settings.String())
}

func fieldValues(f plugin.Field) string {
	switch f.Default.(type) {
	case bool:
		return "boolean"
	case plugin.Object:
		return "object"
	case int:
		return numbers(f.Min, f.Max)
	case string:
		return cmp.Or(manual.Code(f.Choices...), f.Shape, "text")
	default:
		return "list"
	}
}

func TestGeneratedKeys(t *testing.T) {
	var table strings.Builder
	table.WriteString(manual.Header("Action", "Keys", "Purpose"))
	onWindows := keys.Default(true).Bindings()
	for i, binding := range keys.Default(false).Bindings() {
		bound := manual.Code(binding.Keys...)
		if !slices.Equal(binding.Keys, onWindows[i].Keys) {
			bound += "; on Windows " + manual.Code(onWindows[i].Keys...)
		}
		table.WriteString(manual.Row(manual.Code(binding.Action), bound, binding.Help))
	}
	manual.Generated(t, "docs/reference/keys.md", "keys", table.String())
}

func TestGeneratedCommands(t *testing.T) {
	var table strings.Builder
	table.WriteString(manual.Header("Command", "Purpose"))
	for _, command := range dialogs.Commands() {
		usage := strings.TrimSpace("/" + command.Name + " " + command.Arguments)
		table.WriteString(manual.Row(manual.Code(usage), command.Description))
	}
	manual.Generated(t, "docs/reference/commands.md", "commands", table.String())
}

func TestGeneratedProviders(t *testing.T) {
	var table strings.Builder
	table.WriteString(manual.Header("Id", "Variables with its key"))
	for _, provider := range catalog.Providers() {
		table.WriteString(manual.Row(manual.Code(provider.ID), manual.Code(provider.KeyVariables...)))
	}
	manual.Generated(t, "docs/reference/credentials.md", "providers", table.String())
}

func TestGeneratedHooks(t *testing.T) {
	path := filepath.Join(manual.Root(t), "plugin", "hooks.go")
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	require.NoError(t, err)
	var page strings.Builder
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
			page.WriteString(describeHook(spec))
		}
	}
	require.NotZero(t, page.Len(), "plugin/hooks.go declares no hook")
	manual.Generated(t, "docs/reference/hooks.md", "hooks", page.String())
}

// describeHook returns "" unless the declaration is like Name = Hook[Event, Result]{…}.
func describeHook(spec *ast.ValueSpec) string {
	literal, ok := spec.Values[0].(*ast.CompositeLit)
	if !ok || !strings.HasPrefix(types.ExprString(literal.Type), "Hook[") {
		return ""
	}
	var fields []string
	for _, element := range literal.Elts {
		field := element.(*ast.KeyValueExpr)
		fields = append(fields, types.ExprString(field.Key)+": "+types.ExprString(field.Value))
	}
	return fmt.Sprintf("\n### %s\n\n`%s{%s}`\n\n%s",
		spec.Names[0].Name, types.ExprString(literal.Type), strings.Join(fields, ", "), spec.Doc.Text())
}
