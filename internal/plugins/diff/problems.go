package diff

import (
	"fmt"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

const collapsedProblems = 3

type drawing = func(view.ToolView, term.Screen) []string

// withProblems lists the errors that a change added below its diff.
func withProblems(draw drawing) drawing {
	return func(call view.ToolView, s term.Screen) []string {
		lines := draw(call, s)
		if lines == nil {
			return nil
		}
		found := problems.Reported(call.Result)
		for i, p := range found {
			if more := len(found) - i; i == collapsedProblems && more > 1 && !call.Expanded {
				return append(lines, s.Theme.Fg(theme.Dim, fmt.Sprintf("… %d more errors", more)))
			}
			place := s.Theme.Fg(theme.Error, "✗ "+term.OneLine(fmt.Sprintf("%s:%d", p.Path, p.Line+1)))
			lines = append(lines, term.Truncate(place+"  "+s.Theme.Fg(theme.Muted, term.OneLine(p.Message)), s.Width))
		}
		return lines
	}
}
