// Package view is /agents in a terminal: a list of the definitions, and a form for one.
package view

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/resources/agentstore"
	"archimedes/internal/plugins/subagent/manager"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

// dialog shows the menu if there is one, or else the form if there is one, or else the list.
type dialog struct {
	terminal view.Terminal
	keys     *keys.Map
	screen   term.Screen
	// overlay is nil while the dialog is closed.
	overlay view.Overlay
	roster  agentstore.Roster
	entries list.List[agentstore.Entry]
	form    *form
	menu    *menu
	// waiting says that a save or a delete has been sent. Until its outcome, what was sent must not change.
	waiting bool
}

// Start adds /agents.
func Start(terminal view.Terminal) {
	d := &dialog{terminal: terminal}
	terminal.OnScreen(func(screen term.Screen) { d.screen = screen; d.draw() })
	manager.Outcomes.Watch(terminal, func(news manager.News) {
		if d.overlay != nil {
			d.take(news)
		}
	})
	terminal.AddCommand("agents", "Create, edit and delete the kinds of subagent", d.open)
}

func (d *dialog) open(query string) {
	overlay := d.terminal.OpenOverlay(d.key)
	*d = dialog{terminal: d.terminal, screen: d.screen, keys: keys.Default(false), overlay: overlay}
	d.entries = list.List[agentstore.Entry]{
		Describe: d.describe, Aligned: true, Literal: true, Empty: "Reading…",
		Text: func(e agentstore.Entry) string {
			return strings.Join([]string{e.Agent.Name, e.Agent.Scope, e.Agent.Model, e.Agent.Description}, " ")
		},
	}
	d.entries.SetQuery(query)
	manager.List.Send(d.terminal, plugin.None{})
	d.draw()
}

func (d *dialog) take(news manager.News) {
	selected, _ := d.entries.Selected()
	d.roster = *news.Agents
	d.entries.SetItems(d.roster.Entries)
	if d.waiting && news.Outcome != "" {
		d.waiting = false
		switch {
		case d.form == nil:
		case news.Outcome == manager.Done:
			selected.Agent, d.form = d.form.change().Agent, nil
			d.entries.SetQuery("")
		case news.Outcome == manager.Conflict:
			d.ask("It has changed on disk since you opened it.", "Keep editing", "Overwrite", func() { d.save(true) })
		}
	}
	d.entries.Select(func(e agentstore.Entry) bool {
		return e.Agent.Name == selected.Agent.Name && e.Agent.Scope == selected.Agent.Scope
	})
	d.draw()
}

func (d *dialog) send(action manager.ChangeAction, change agentstore.Change) {
	d.waiting = true
	action.Send(d.terminal, change)
}

func (d *dialog) key(key keys.Key) {
	switch {
	case d.overlay == nil:
	case d.waiting:
		d.waiting = !d.keys.Is(key, keys.SelectCancel)
	case d.menu != nil:
		d.menuKey(key)
	case d.form != nil:
		d.formKey(key)
	default:
		d.listKey(key)
	}
	d.draw()
}

func (d *dialog) listKey(key keys.Key) {
	entry, chosen := d.entries.Selected()
	switch {
	case d.keys.Is(key, keys.SelectCancel):
		d.overlay.Close()
		d.overlay = nil
	case key.Name == "ctrl+n":
		d.form = newForm(nil)
	case d.keys.Is(key, keys.SelectConfirm):
		if chosen && entry.Problem == "" {
			d.form = newForm(&entry.Agent)
		}
	case key.Name == "ctrl+d":
		if chosen && entry.Agent.Path != "" {
			remove := func() { d.send(manager.Delete, agentstore.Change{Was: &entry.Agent}) }
			d.ask("Delete "+d.short(entry.Agent.Path)+"?", "Keep", "Delete", remove)
		}
	default:
		d.entries.Key(d.keys, key)
	}
}

// panel is what stands in and on the box.
type panel struct {
	title, note string
	content     term.Frame
	hints       []string
}

func (d *dialog) draw() {
	if d.overlay == nil {
		return
	}
	t, inner := d.screen.Theme, d.screen.Narrower(term.BoxMargin)
	// The transcript stays in sight, because a failure is reported there.
	inner.Height = max(min(inner.Height-8, 24), 6)
	var shown panel
	switch {
	case d.menu != nil:
		shown = d.menu.panel(inner)
	case d.form != nil:
		shown = d.formPanel(inner)
	default:
		shown = d.listPanel(inner)
	}
	box := term.Box{
		Border: term.Rounded(), Color: theme.Border, Title: theme.Bold(t.Fg(theme.Accent, term.OneLine(shown.title))),
		Note: shown.note, Foot: term.Hints(inner.Narrower(2), shown.hints...),
	}
	d.overlay.Draw(box.Around(d.screen, shown.content))
}

func (d *dialog) describe(entry agentstore.Entry, t *theme.Theme) list.Row {
	agent := entry.Agent
	scope := t.Fg(theme.Muted, term.Fit(agent.Scope, len(agentstore.Project)))
	row := list.Row{Label: agent.Name, Value: scope, Note: agent.Description}
	room, mark := d.screen.Width*2/5, ""
	if entry.Problem != "" {
		row.Color, row.Note, mark = theme.Error, entry.Problem, t.Fg(theme.Error, "not loaded")
	} else if entry.ShadowedBy != "" {
		row.Color, mark = theme.Dim, t.Fg(theme.Warning, "shadowed")
	}
	if mark != "" && agent.Model != "" {
		mark += "  "
	}
	row.Tail = term.Truncate(mark+t.Fg(theme.Muted, term.OneLine(agent.Model)), room)
	return row
}

func (d *dialog) listPanel(s term.Screen) panel {
	shown := panel{title: "Agents"}
	entry, chosen := d.entries.Selected()
	// Always three lines, so that the list keeps its height.
	details := make([]string, 3)
	if chosen {
		role, about := theme.Muted, summary(entry.Agent)
		if entry.Problem != "" {
			role, about = theme.Error, entry.Problem
		} else {
			shown.hints = []string{"enter", "edit"}
			if entry.ShadowedBy != "" {
				role, about = theme.Warning, "Shadowed by the "+entry.ShadowedBy+" agent of this name. "+about
			}
		}
		source := cmp.Or(d.short(entry.Agent.Path), "Built in. Editing it saves an override.")
		details[0] = s.Theme.Fg(theme.Dim, term.OneLine(source))
		copy(details[1:], term.Paragraph(s, role, term.OneLine(about)))
	}
	for _, problem := range d.roster.Problems {
		details = append(details, term.Paragraph(s, theme.Error, d.short(problem))...)
	}
	s.Height = max(s.Height-len(details)-1, 2)
	shown.content = d.entries.View(s)
	shown.content.Lines = slices.Concat(shown.content.Lines, []string{""}, details)
	shown.note = s.Theme.Fg(theme.Dim, d.entries.Position())
	shown.hints = append(shown.hints, "ctrl+n", "new")
	if entry.Agent.Path != "" {
		shown.hints = append(shown.hints, "ctrl+d", "delete")
	}
	shown.hints = append(shown.hints, "esc", "close")
	return shown
}

func summary(agent resources.Agent) string {
	facts := []string{"Model: " + cmp.Or(agent.Model, parents)}
	if agent.Thinking != "" {
		facts = append(facts, "thinking: "+string(agent.Thinking))
	}
	if agent.Hidden {
		facts = append(facts, "hidden")
	}
	return strings.Join(append(facts, "tools: "+toolsLabel(agent.Tools)), " · ")
}

// short writes the home directory as ~ in a text that starts with a path.
func (d *dialog) short(text string) string {
	if rest, atHome := strings.CutPrefix(text, d.terminal.Env().Home()+string(filepath.Separator)); atHome {
		return "~" + string(filepath.Separator) + rest
	}
	return text
}
