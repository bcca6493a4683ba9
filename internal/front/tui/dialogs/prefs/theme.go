package prefs

import (
	"slices"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

// aPair is the row that leads to a theme for light terminals and another for dark ones.
const aPair = "a pair…"

func pickTheme(app ui.App, chosen func(name string)) {
	names, current := app.Themes(), app.Settings().Theme
	singles := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, "/") })
	if !slices.Contains(names, current) {
		names = append(slices.Clip(names), current)
	}
	previewThemes(app, "Theme", append(slices.Clip(names), aPair), current, func(name string) {
		if name != aPair {
			chosen(name)
			return
		}
		previewThemes(app, "Theme for a light terminal", singles, "light", func(light string) {
			previewThemes(app, "Theme for a dark terminal", singles, "dark", func(dark string) {
				chosen(light + "/" + dark)
			})
		})
	})
}

// previewThemes draws everything with the theme under the cursor. The choice stays on screen until the next reload.
func previewThemes(app ui.App, title string, names []string, first string, chosen func(name string)) {
	notes := map[string]string{"system": "follows the terminal", aPair: "one for light terminals, one for dark"}
	p := &panel.Picker[string]{App: app, Title: title, Leaving: "back", About: sample, AboutLines: 3}
	p.List.Aligned = true
	p.List.Describe = func(name string, t *theme.Theme) list.Row {
		return list.Row{Lead: panel.Mark(t, name == app.Settings().Theme), Label: name, Note: notes[name]}
	}
	p.Moved = p.OnSelected(func(name string) { app.PreviewTheme(strings.TrimSuffix(name, aPair)) })
	p.Left = func() { app.PreviewTheme("") }
	p.Choose = func(name string) {
		p.Close()
		chosen(name)
	}
	p.List.SetItems(names)
	p.List.Select(func(name string) bool { return name == first })
	p.Open()
	p.Moved()
}

func sample(_ string, s term.Screen) []string {
	fg := s.Theme.Fg
	return []string{
		fg(theme.MarkdownHeading, "Heading") + "  " + fg(theme.Text, "text") + "  " +
			fg(theme.MarkdownCode, "code") + "  " +
			fg(theme.MarkdownLink, "link") + "  " + fg(theme.Muted, "muted") + "  " + fg(theme.Dim, "dim"),
		fg(theme.SyntaxKeyword, "func ") + fg(theme.SyntaxFunction, "lever") + fg(theme.SyntaxPunctuation, "(") +
			fg(theme.SyntaxString, `"earth"`) +
			fg(theme.SyntaxPunctuation, ", ") + fg(theme.SyntaxNumber, "1") + fg(theme.SyntaxPunctuation, ") ") +
			fg(theme.SyntaxComment, "// moves it"),
		fg(theme.ToolDiffAdded, "+ added") + "  " + fg(theme.ToolDiffRemoved, "- removed") + "  " +
			fg(theme.Success, "✓ done") + "  " +
			fg(theme.Warning, "! warning") + "  " + fg(theme.Error, "✗ error"),
	}
}
