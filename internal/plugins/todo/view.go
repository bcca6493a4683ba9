package todo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

const (
	minColumn = 26
	maxColumn = 60
	divider   = " │ "
)

func startView(terminal view.Terminal) {
	var shown State
	var screen term.Screen
	redraw := func() { terminal.SetWidget(protocol.AboveEditor, shown.lines(screen)) }
	terminal.OnScreen(func(s term.Screen) { screen = s; redraw() })
	published.Watch(terminal, func(s State) { shown = s; redraw() })
	for _, name := range []string{toolName, studioName} {
		terminal.SetToolTitle(name, "todo")
		terminal.RenderTool(name, drawCall)
	}
}

func (s Status) sign() string {
	return map[Status]string{pending: "○", inProgress: "◉", completed: "✓"}[s]
}

func (c Column) title() string { return cmp.Or(term.OneLine(c.Agent), "Todos") }

func (c Column) progress() string { return fmt.Sprintf("%d/%d", done(c.Todos), len(c.Todos)) }

// lines sets the columns side by side, as many as fit, in a third of the screen at most.
func (s State) lines(screen term.Screen) (lines []string) {
	if s.Hidden || len(s.Columns) == 0 {
		return nil
	}
	t, room, rows := screen.Theme, screen.Narrower(2).Width+term.Width(divider), min(max(screen.Height/3-1, 2), 10)
	count := min(len(s.Columns), max(room/(minColumn+term.Width(divider)), 1))
	width := max(room/count-term.Width(divider), 1)
	if count > 1 {
		width = min(width, maxColumn)
	}
	drawn, height := make([][]string, count), 0
	for i := range drawn {
		drawn[i] = s.Columns[i].lines(t, rows)
		height = max(height, len(drawn[i]))
	}
	for y := range height {
		cells := make([]string, count)
		for i, column := range drawn {
			cells[i] = term.Spaces(width)
			if y < len(column) {
				cells[i] = term.Fit(column[y], width)
			}
		}
		lines = append(lines, strings.Join(cells, t.Fg(theme.BorderMuted, divider)))
	}
	var others []string
	for _, c := range s.Columns[count:] {
		others = append(others, c.title()+" "+c.progress())
	}
	if others != nil {
		also := term.Truncate("Also "+strings.Join(others, " · "), screen.Narrower(2).Width)
		lines = append(lines, t.Fg(theme.Dim, also))
	}
	return term.Indent(" ", lines)
}

// lines shows a long list from the step before the first that is open.
func (c Column) lines(t *theme.Theme, rows int) []string {
	role := theme.Accent
	if allDone(c.Todos) {
		role = theme.Success
	}
	head := theme.Bold(t.Fg(role, c.title())) + " " + t.Fg(theme.Muted, c.progress())
	open := slices.IndexFunc(c.Todos, func(it Item) bool { return it.Status != completed })
	first := max(min(open-1, len(c.Todos)-rows), 0)
	window := c.Todos[first:min(first+rows, len(c.Todos))]
	if len(window) < len(c.Todos) {
		head += t.Fg(theme.Dim, fmt.Sprintf(" · showing %d-%d", first+1, first+len(window)))
	}
	lines := []string{head}
	for _, it := range window {
		lines = append(lines, it.line(t))
	}
	return lines
}

func (it Item) line(t *theme.Theme) string {
	sign, text := it.Status.sign()+" ", term.OneLine(it.Content)
	switch it.Status {
	case completed:
		return t.Fg(theme.Success, sign) + theme.Strike(t.Fg(theme.Dim, text))
	case inProgress:
		return t.Fg(theme.Accent, sign) + theme.Bold(t.Fg(theme.Text, text))
	default:
		return t.Fg(theme.Dim, sign) + t.Fg(theme.Muted, text)
	}
}

// drawCall is one line until it is expanded, since the widget has the list.
func drawCall(call view.ToolView, screen term.Screen) (lines []string) {
	items, ok := readDetails(call.Result.Details)
	if !ok || len(items) == 0 {
		return nil
	}
	if !call.Expanded {
		summary := fmt.Sprintf("%d of %d done", done(items), len(items))
		if at := slices.IndexFunc(items, func(it Item) bool { return it.Status == inProgress }); at >= 0 {
			summary += " · " + term.OneLine(items[at].Content)
		}
		return []string{screen.Theme.Fg(theme.ToolOutput, term.Truncate(summary, screen.Width))}
	}
	for _, it := range items {
		lines = append(lines, term.Truncate(it.line(screen.Theme), screen.Width))
		if it.Description != "" {
			lines = append(lines, term.Indent("  ", term.Paragraph(screen.Narrower(2), theme.Dim, it.Description))...)
		}
	}
	return lines
}
