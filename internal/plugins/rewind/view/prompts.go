package view

import (
	"fmt"
	"slices"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
)

// maxPromptRows and maxFileRows are the most lines for the list, and for the selected prompt's files.
const maxPromptRows, maxFileRows = 10, 5

// promptPicker is the dialog of /rewind, in which the person picks a prompt and what goes back.
type promptPicker struct {
	terminal view.Terminal
	screen   term.Screen
	keys     *keys.Map
	// overlay is nil while the dialog is closed.
	overlay view.Overlay
	points  list.List[changes.Point]
	// scope indexes changes.Scopes.
	scope int
}

func offerPrompts(terminal view.Terminal) {
	p := &promptPicker{terminal: terminal}
	terminal.OnScreen(func(screen term.Screen) {
		p.screen = screen
		p.draw()
	})
	changes.Offered.Watch(terminal, func(offered changes.Points) {
		p.points.Empty = "There is no prompt to go back to yet."
		p.points.SetItems(offered.Points)
		p.points.MoveTo(p.points.Len())
		p.draw()
	})
	terminal.AddCommand("rewind", changes.RewindHelp, p.open)
}

func (p *promptPicker) open(string) {
	p.keys, p.scope = keys.Default(false), 0
	p.points = list.List[changes.Point]{Describe: p.describe, Literal: true, Text: searchText}
	p.overlay = p.terminal.OpenOverlay(p.key)
	changes.Offer.Send(p.terminal, plugin.None{})
	p.draw()
}

func (p *promptPicker) close() {
	p.overlay.Close()
	p.overlay = nil
}

func searchText(point changes.Point) string {
	texts := []string{point.Prompt}
	for _, file := range point.Files {
		texts = append(texts, file.Path)
	}
	return join(" ", texts...)
}

// describe names a prompt's files if they fit beside it, and else counts them.
func (p *promptPicker) describe(point changes.Point, t *theme.Theme) list.Row {
	var names []string
	for _, file := range point.Files {
		names = append(names, term.OneLine(file.Path))
	}
	files := join(", ", names...)
	if len(names) < point.Changed || term.Width(files) > p.screen.Width*2/5 {
		files = changes.Files(point.Changed).Text
	}
	return list.Row{Label: point.Prompt, Tail: colored(t, theme.Muted, files)}
}

func (p *promptPicker) key(key keys.Key) {
	if p.overlay == nil {
		return
	}
	scopes := changes.Scopes()
	switch key.Name {
	case "escape", "ctrl+c":
		p.close()
	case "tab", "right":
		p.scope = (p.scope + 1) % len(scopes)
	case "shift+tab", "left":
		p.scope = (p.scope + len(scopes) - 1) % len(scopes)
	case "enter":
		if point, ok := p.points.Selected(); ok {
			p.close()
			changes.GoBack.Send(p.terminal, changes.Destination{EntryID: point.EntryID, Scope: scopes[p.scope]})
		}
	default:
		p.points.Key(p.keys, key)
	}
	p.draw()
}

func (p *promptPicker) draw() {
	if p.overlay == nil {
		return
	}
	s, t := p.screen, p.screen.Theme
	inner := s.Narrower(term.BoxMargin)
	var below []string
	if len(p.points.Items()) > 0 {
		selected, _ := p.points.Selected()
		below = slices.Concat(p.files(selected, t), []string{"", p.choices(inner)}, p.outcome(selected, inner))
	}
	inner.Height = max(min(s.Height-outside-2-len(below), maxPromptRows+1), 2)
	content := p.points.View(inner)
	content.Lines = append(content.Lines, below...)
	p.overlay.Draw(term.Box{
		Border: term.Rounded(), Color: theme.Border,
		Title: theme.Bold(t.Fg(theme.Accent, "Rewind to before a prompt")), Note: t.Fg(theme.Dim, p.points.Position()),
		Foot: term.Hints(inner.Narrower(2), "enter", "rewind", "←→", "what goes back", "esc", "close"),
	}.Around(s, content))
}

// files keeps its height from prompt to prompt, so that the list does not jump.
func (p *promptPicker) files(point changes.Point, t *theme.Theme) []string {
	height := 1
	for _, other := range p.points.Items() {
		height = max(height, min(other.Changed, maxFileRows, p.screen.Height/5))
	}
	lines := make([]string, height)
	lines[0] = t.Fg(theme.Dim, "  No file changed.")
	for i, file := range point.Files[:min(len(point.Files), height)] {
		lines[i] = "  " + letter(file.Status, t) + t.Fg(theme.Muted, term.OneLine(file.Path))
	}
	if more := point.Changed - height; more > 0 {
		lines[height-1] += t.Fg(theme.Dim, fmt.Sprintf(" and %d more", more))
	}
	return append([]string{""}, lines...)
}

// choices shows only the chosen scope where there is no room for all.
func (p *promptPicker) choices(s term.Screen) string {
	var all []string
	for i, scope := range changes.Scopes() {
		label := s.Theme.Fg(theme.Muted, "○ "+string(scope))
		if i == p.scope {
			label = theme.Bold(s.Theme.Fg(theme.Accent, "● "+string(scope)))
		}
		all = append(all, label)
	}
	if line := join("  ", all...); term.Width(line) <= s.Width {
		return line
	}
	return all[p.scope] + s.Theme.Fg(theme.Dim, fmt.Sprintf("  %d/%d", p.scope+1, len(all)))
}

func (p *promptPicker) outcome(point changes.Point, s term.Screen) []string {
	scope := changes.Scopes()[p.scope]
	text := "No file needs restoring."
	if scope == changes.Conversation {
		text = "Leaves the files as they are."
	} else if point.Restores > 0 {
		text = "Restores " + changes.Files(point.Restores).Text + "."
	}
	line := s.Theme.Fg(theme.Dim, text)
	if point.Incomplete && scope != changes.Conversation {
		line += s.Theme.Fg(theme.Warning, " Some changes are not recorded.")
	}
	return []string{line}
}
