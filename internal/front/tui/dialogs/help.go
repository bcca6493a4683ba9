package dialogs

import (
	"strings"

	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// help lists the commands, below what a newcomer must know of the keys.
func help(app ui.App) {
	p := &panel.Picker[protocol.SlashCommand]{App: app, Title: "Help", Intro: mainKeys(app.Keys()), Verb: "use"}
	p.List.Aligned, p.List.Literal = true, true
	p.List.Text = func(c protocol.SlashCommand) string { return "/" + c.Name + " " + c.Description }
	p.List.Describe = func(c protocol.SlashCommand, _ *theme.Theme) list.Row {
		_, purpose, hasArguments := strings.Cut(c.Description, " · ")
		if !hasArguments {
			purpose = c.Description
		}
		return list.Row{Label: "/" + c.Name, Note: purpose}
	}
	p.About = func(c protocol.SlashCommand, s term.Screen) []string {
		return term.Paragraph(s, theme.Muted, "/"+c.Name+" "+c.Description)
	}
	p.Choose = func(c protocol.SlashCommand) {
		p.Close()
		app.SetDraft("/" + c.Name + " ")
	}
	p.List.SetItems(app.Commands())
	p.Open()
}

func mainKeys(bound *keys.Map) string {
	var hints []string
	for _, key := range []struct {
		action keys.Action
		does   string
	}{
		{keys.Submit, "sends"},
		{keys.NewLine, "starts a line"},
		{keys.Interrupt, "stops the agent"},
		{keys.HistorySearch, "finds an earlier prompt"},
		{keys.ToolsExpand, "expands output"},
	} {
		if label := bound.Label(key.action); label != "" {
			hints = append(hints, label+" "+key.does)
		}
	}
	return panel.Join(append(hints, "@ names a file", "! runs a shell command", "/hotkeys lists all keys")...)
}
