package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// row is a run with the lines that lead to it in the tree.
type row struct {
	status.Run
	branches string
	// still says that it is not drawn anew each second, so it shows no running clock.
	still bool
}

func treeOf(runs []status.Run) (rows []row) {
	children, known := map[int][]status.Run{}, map[int]bool{}
	for _, r := range runs {
		if !known[r.Parent] {
			r.Parent = 0
		}
		children[r.Parent], known[r.Number] = append(children[r.Parent], r), r.Number != 0
	}
	var walk func(parent int, stem string)
	walk = func(parent int, stem string) {
		for i, r := range children[parent] {
			twig, below := "├ ", "│ "
			if parent == 0 {
				twig, below = "", ""
			} else if i == len(children[parent])-1 {
				twig, below = "└ ", "  "
			}
			rows = append(rows, row{Run: r, branches: stem + twig})
			if known[r.Number] {
				walk(r.Number, stem+below)
			}
		}
	}
	walk(0, "")
	return rows
}

// look returns a phase's sign, which says the same without colour, and its colour.
func look(phase status.Phase) (sign string, role theme.Role) {
	switch phase {
	case status.Queued:
		return "○", theme.Dim
	case status.Running:
		return "◉", theme.Accent
	case status.Completed:
		return "✓", theme.Success
	case status.Failed:
		return "✗", theme.Error
	default:
		return "■", theme.Warning
	}
}

// lead is the tree, the sign and the name.
func (r row) lead(t *theme.Theme) string {
	sign, role := look(r.Phase)
	name := t.Fg(theme.Text, cmp.Or(term.OneLine(r.Agent), "subagent"))
	if r.Number > 0 {
		name += t.Fg(theme.Dim, fmt.Sprintf(" #%d", r.Number))
	}
	if r.Worker != "" {
		name += t.Fg(theme.Muted, " on "+term.OneLine(r.Worker))
	}
	return t.Fg(theme.BorderMuted, r.branches) + t.Fg(role, sign) + " " + name
}

// figures has fewer parts on a narrower screen.
func (r row) figures(width int) string {
	took := time.Duration(r.Summary.DurationMs) * time.Millisecond
	if r.Phase == status.Running {
		took += time.Since(time.UnixMilli(r.Since))
	}
	clock := fmt.Sprintf("%3s", took.Truncate(time.Second))
	parts := []string{plural(r.Summary.ToolCount, "tool"), term.Count(r.Usage.Tokens()) + " tokens", clock}
	if r.still && r.Phase == status.Running {
		parts = parts[:2]
	}
	if width < 80 {
		parts = slices.Delete(parts, 1, 2)
	}
	if r.Phase == status.Queued {
		parts = nil
	}
	if r.Phase != status.Running && r.Phase != status.Completed {
		parts = slices.Insert(parts, 0, term.OneLine(string(r.Phase)))
	}
	return strings.Join(parts, " · ")
}

// line sets a run's figures at the right edge, with as much of the text as fits before them.
func (r row) line(text string, s term.Screen) string {
	tail := s.Theme.Fg(theme.Dim, r.figures(s.Width))
	if term.Width(tail) > s.Width/2 {
		return term.Truncate(r.lead(s.Theme)+"  "+text, s.Width)
	}
	return term.Fit(r.lead(s.Theme)+"  "+text, s.Width-term.Width(tail)-2) + "  " + tail
}

// callLine is grey while the call runs, and then green or red.
func callLine(call status.Call, t *theme.Theme) string {
	sign, role := "●", theme.Success
	if call.Running {
		sign, role = "○", theme.Dim
	} else if call.Failed {
		sign, role = "✗", theme.Error
	}
	return t.Fg(role, sign+" "+term.OneLine(call.Name)) + " " + t.Fg(theme.Muted, term.OneLine(call.Preview))
}

// totals takes each cost once: a run's covers its descendants'.
func totals(rows []row) string {
	var tokens int
	var cost float64
	counts := map[status.Phase]int{}
	for _, r := range rows {
		counts[r.Phase]++
		if r.branches == "" {
			tokens, cost = tokens+r.Usage.Tokens(), cost+r.Usage.Cost
		}
	}
	var parts []string
	phases := []status.Phase{
		status.Running, status.Queued, status.Completed, status.Failed, status.Stopped, status.Interrupted,
	}
	for _, phase := range phases {
		if counts[phase] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[phase], phase))
		}
	}
	return strings.Join(append(parts, term.Count(tokens)+" tokens", fmt.Sprintf("$%.2f", cost)), " · ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// widget shows the live runs, each with what it is doing, and is gone when there is none.
func widget(rows []row, most int, screen term.Screen) (lines []string) {
	var runs []status.Run
	for _, r := range rows {
		if r.Phase.Live() {
			runs = append(runs, r.Run)
		}
	}
	live, inner, t := treeOf(runs), screen.Narrower(2), screen.Theme
	shown := live
	if len(live) > most {
		shown = live[:most-1]
	}
	for _, r := range shown {
		doing := t.Fg(theme.Muted, term.OneLine(r.Task))
		if last := len(r.Calls) - 1; last >= 0 && r.Calls[last].Running {
			doing = callLine(r.Calls[last], t)
		}
		lines = append(lines, r.line(doing, inner))
	}
	if hidden := len(live) - len(shown); hidden > 0 {
		lines = append(lines, term.Truncate(t.Fg(theme.Dim, plural(hidden, "more subagent")+" · /fleet"), inner.Width))
	}
	return term.Indent(" ", lines)
}
