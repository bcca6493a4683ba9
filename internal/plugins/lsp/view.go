package lsp

import (
	"fmt"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

const foldedLines = 5

func startView(terminal view.Terminal) { terminal.RenderTool(toolName, draw) }

// draw lines the texts up beside their places.
func draw(call view.ToolView, s term.Screen) (lines []string) {
	found, ok := details.Read(call.Result.Details)
	if !ok || len(found.Places) == 0 {
		return nil
	}
	if hidden := len(found.Places) - foldedLines; hidden > 1 && !call.Expanded {
		found = Details{Places: found.Places[:foldedLines], More: found.More + hidden}
	}
	label := func(p Place) string { return term.OneLine(fmt.Sprintf("%s:%d", p.Path, p.Line)) }
	width := 0
	for _, p := range found.Places {
		width = min(max(width, term.Width(label(p))), s.Width/2)
	}
	for _, p := range found.Places {
		place := s.Theme.Fg(theme.Dim, label(p)) + term.Spaces(max(width-term.Width(label(p)), 0)+2)
		lines = append(lines, term.Truncate(place+s.Theme.Fg(theme.ToolOutput, term.OneLine(p.Text)), s.Width))
	}
	if found.More > 0 {
		lines = append(lines, s.Theme.Fg(theme.Dim, fmt.Sprintf("… %d more", found.More)))
	}
	return lines
}
