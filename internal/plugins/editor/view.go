package editor

import (
	"fmt"
	"path/filepath"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

const foldedLines = 5

func startView(terminal view.Terminal) {
	terminal.SetToolTitle(toolName, "diagnostics")
	terminal.RenderTool(toolName, drawDiagnostics)
}

func drawDiagnostics(call view.ToolView, s term.Screen) (lines []string) {
	var files []struct {
		FilePath    string `json:"filePath"`
		Note        string `json:"note"`
		Diagnostics []struct {
			Severity int    `json:"severity"`
			Message  string `json:"message"`
			Range    span   `json:"range"`
		} `json:"diagnostics"`
	}
	if jsonx.Unmarshal([]byte(call.Result.Content.Text()), &files) != nil {
		return nil // it was cut
	}
	for _, file := range files {
		if file.Note != "" {
			lines = append(lines, term.Truncate(s.Theme.Fg(theme.Dim, term.OneLine(file.Note)), s.Width))
		}
		for _, d := range file.Diagnostics {
			mark := s.Theme.Fg(theme.Warning, "△")
			if d.Severity == 0 {
				mark = s.Theme.Fg(theme.Error, "✗")
			}
			name := term.OneLine(filepath.Base(file.FilePath))
			place := s.Theme.Fg(theme.Dim, fmt.Sprintf(" %s:%d ", name, d.Range.Start.Line+1))
			lines = append(lines, term.Truncate(mark+place+s.Theme.Fg(theme.Muted, term.OneLine(d.Message)), s.Width))
		}
	}
	if more := len(lines) - foldedLines; more > 1 && !call.Expanded {
		return append(lines[:foldedLines], s.Theme.Fg(theme.Dim, fmt.Sprintf("… %d more", more)))
	} else if lines == nil {
		return []string{s.Theme.Fg(theme.Dim, "No problems")}
	}
	return lines
}
