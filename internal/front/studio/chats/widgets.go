package chats

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"archimedes/client"
	"archimedes/internal/term"
)

// These bound what a plugin adds to each change of status.
const (
	maxWidgetLines = 100
	maxLineColumns = 500
)

func plainTexts(texts map[string]string) map[string]string {
	cleaned := make(map[string]string, len(texts))
	for plugin, text := range texts {
		if line := term.OneLine(plain(text)); line != "" {
			cleaned[plugin] = line
		}
	}
	return cleaned
}

func plainWidgets(widgets map[string]client.Widget) map[string]client.Widget {
	cleaned := make(map[string]client.Widget, len(widgets))
	for plugin, widget := range widgets {
		var lines []string
		for _, line := range widget.Lines[:min(len(widget.Lines), maxWidgetLines)] {
			lines = append(lines, strings.TrimRight(plain(line), " "))
		}
		if len(widget.Lines) > maxWidgetLines {
			lines = append(lines, "…")
		}
		cleaned[plugin] = client.Widget{Lines: lines, Place: widget.Place}
	}
	return cleaned
}

// plain removes the colours, links and other controls of a line that was made for a terminal.
func plain(line string) string {
	return ansi.Truncate(term.Plain(ansi.Strip(line)), maxLineColumns, "…")
}
