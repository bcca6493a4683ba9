// Package sessions has the commands that start, find, branch, describe and move sessions.
package sessions

import (
	"cmp"
	"fmt"
	"slices"

	"archimedes/client"
	"archimedes/internal/front/tui/dialogs/panel"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// New starts a session.
func New(app ui.App) { leave(app, &protocol.NewSession{}, nil) }

// leave moves to another session, and then calls then, if that is set and no plugin has cancelled the move.
func leave(app ui.App, command protocol.Command[protocol.Switched], then func()) {
	stopWaiting := app.BeginWait()
	client.Go(app.Client(), command, func(switched protocol.Switched, err error) {
		stopWaiting()
		switch {
		case err != nil:
			app.Fail(err)
		case !switched.Cancelled && then != nil:
			then()
		}
	})
}

// Clone continues in a copy of the active branch.
func Clone(app ui.App) {
	leave(app, &protocol.Clone{}, func() { app.Tell("This is a copy. The original is in /resume.") })
}

// Name names the session, or tells its name.
func Name(app ui.App, name string) {
	tell := func() { app.Tell("This session is named " + app.State().SessionName) }
	switch {
	case name != "":
		ui.Send(app, &protocol.SetSessionName{Name: name}, tell)
	case app.State().SessionName != "":
		tell()
	default:
		app.Tell("This session has no name. /name TEXT gives it one.")
	}
}

// Fork starts a session from just before one of the user's prompts, and puts that in the editor.
func Fork(app ui.App) {
	p := &panel.Picker[protocol.ForkPoint]{App: app, Title: "Fork from before a prompt", Verb: "fork"}
	p.List.Literal, p.List.Text = true, func(point protocol.ForkPoint) string { return point.Text }
	p.List.Describe = func(point protocol.ForkPoint, _ *theme.Theme) list.Row { return list.Row{Label: point.Text} }
	p.Choose = func(point protocol.ForkPoint) {
		p.Close()
		leave(app, &protocol.Fork{EntryID: point.EntryID}, func() {
			app.Tell("This is a fork. The original is in /resume.")
			app.SetDraft(point.Text)
		})
	}
	p.Open()
	ui.Call(app, &protocol.GetForkMessages{}, func(points protocol.ForkPoints) {
		p.List.Empty = "There is no prompt to fork from yet."
		p.List.SetItems(points.Messages)
		p.List.MoveTo(p.List.Len())
	})
}

// Info shows the session's identity and totals.
func Info(app ui.App) {
	ui.Call(app, &protocol.GetSessionStats{}, func(stats protocol.Stats) {
		tokens := stats.Tokens
		facts := [][2]string{
			{"Name", app.State().SessionName},
			{"File", cmp.Or(panel.Tilde(app, stats.SessionFile), "none: this session is not saved")},
			{"ID", stats.SessionID},
			{"Project", panel.Tilde(app, app.Workspace().WorkDir)},
			{"Messages", panel.Join(
				panel.Plural(stats.UserMessages, "prompt"), panel.Plural(stats.AssistantMessages, "answer"),
				panel.Plural(stats.ToolCalls, "tool call"))},
			{"Tokens", term.Count(tokens.Input) + " in · " + term.Count(tokens.Output) + " out"},
			{"Cache", term.Count(tokens.CacheRead) + " read · " + term.Count(tokens.CacheWrite) + " written"},
			{"Cost", fmt.Sprintf("$%.4f", stats.Cost)},
		}
		facts = slices.DeleteFunc(facts, func(fact [2]string) bool { return fact[1] == "" })
		app.Show(func(s term.Screen) []string { return table(s, "Session", facts) })
	})
}

func table(s term.Screen, title string, facts [][2]string) []string {
	column := min(10, s.Width/3)
	lines := []string{term.Truncate(theme.Bold(s.Theme.Fg(theme.Accent, title)), s.Width)}
	for _, fact := range facts {
		name := fact[0]
		for _, line := range term.Paragraph(s.Narrower(column), theme.Text, fact[1]) {
			lines = append(lines, term.Truncate(s.Theme.Fg(theme.Muted, term.Fit(name, column))+line, s.Width))
			name = ""
		}
	}
	return lines
}
