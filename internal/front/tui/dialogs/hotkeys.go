package dialogs

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
)

// hotkeys lists the bindings in force, with the names that keybindings.json has for them.
func hotkeys(app ui.App) {
	p := &panel.Picker[keys.Binding]{App: app, Title: "Keys", Verb: "copy name", Rows: 16}
	p.List.Aligned, p.List.Literal = true, true
	p.List.Text = func(b keys.Binding) string {
		_, place := placeOf(b.Action)
		return strings.Join(append([]string{b.Help, place, string(b.Action)}, b.Keys...), " ")
	}
	p.List.Describe = func(b keys.Binding, t *theme.Theme) list.Row {
		_, place := placeOf(b.Action)
		return list.Row{
			Lead: t.Fg(theme.Accent, term.Fit(cmp.Or(app.Keys().Label(b.Action), "–"), 15)) + " ", Label: b.Help,
			Note: place,
		}
	}
	p.About = func(b keys.Binding, s term.Screen) []string {
		return term.Paragraph(s, theme.Muted,
			string(b.Action)+": "+cmp.Or(strings.Join(b.Keys, ", "), "no key; set one in keybindings.json"))
	}
	p.Choose = func(b keys.Binding) {
		p.Close()
		app.Copy(string(b.Action))
	}
	bindings := app.Keys().Bindings()
	slices.SortStableFunc(bindings, func(a, b keys.Binding) int {
		first, _ := placeOf(a.Action)
		second, _ := placeOf(b.Action)
		return first - second
	})
	p.List.SetItems(bindings)
	p.Open()
}

// placeOf says where an action's keys work, and ranks the places that people meet first lowest.
func placeOf(action keys.Action) (rank int, place string) {
	switch is := func(prefix string) bool { return strings.HasPrefix(string(action), prefix) }; {
	case is("tui.input."):
		return 0, ""
	case is("tui.editor."):
		return 2, "editor"
	case is("tui.altScreen."):
		return 3, "transcript"
	case is("tui.select."):
		return 4, "lists"
	case is("app.models."), action == keys.ThinkingSave:
		return 5, "model lists"
	case is("app.session.toggle"), is("app.session.delete"), action == keys.SessionRename:
		return 6, "/resume"
	case is("app.tree."):
		return 7, "/tree"
	}
	return 1, ""
}
