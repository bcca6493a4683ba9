package transcript

import (
	"math"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// bytesPerColumn is enough for any line of ordinary text to fill its columns. It keeps a huge line from being
// wrapped whole in order to show its first rows.
const bytesPerColumn = 8

func (it *item) rowLimit(look Look, collapsed int) int {
	if look.Expanded != it.toggled {
		return math.MaxInt32
	}
	return collapsed
}

// headLines wraps the start of a text into at most so many rows, and counts the lines that it did not finish.
func headLines(text string, screen term.Screen, role theme.Role, rows int) (lines []string, hidden int) {
	for text = strings.Trim(text, "\r\n"); text != "" && len(lines) < rows; {
		line, rest, _ := strings.Cut(text, "\n")
		room := rows - len(lines)
		wrapped := term.Paragraph(screen, role, line[:min(len(line), (room+1)*screen.Width*bytesPerColumn)])
		lines = append(lines, wrapped[:min(len(wrapped), room)]...)
		if len(wrapped) > room {
			break
		}
		text = rest
	}
	return lines, countLines(text)
}

// tailLines is headLines for the end of a text.
func tailLines(text string, screen term.Screen, role theme.Role, rows int) (lines []string, hidden int) {
	text = strings.Trim(text, "\r\n")
	var wrapped [][]string
	for room := rows; text != "" && room > 0; {
		start := strings.LastIndexByte(text, '\n') + 1
		last := term.Paragraph(screen, role, text[max(start, len(text)-(room+1)*screen.Width*bytesPerColumn):])
		wrapped = append(wrapped, last[max(len(last)-room, 0):])
		room -= len(last)
		if room >= 0 {
			text = text[:max(start-1, 0)]
		}
	}
	for i := range wrapped {
		lines = append(lines, wrapped[len(wrapped)-1-i]...)
	}
	return lines, countLines(text)
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
