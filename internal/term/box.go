package term

import (
	"strings"

	"archimedes/internal/term/theme"
)

// BoxMargin is the columns that a Box takes from its content.
const BoxMargin = 4

// Border is the characters of a box.
type Border struct {
	TopLeft, TopRight, BottomLeft, BottomRight, Horizontal, Vertical string
}

// Rounded is the border of dialogs.
func Rounded() Border { return Border{"╭", "╮", "╰", "╯", "─", "│"} }

// Ruled has lines only above and below.
func Ruled() Border { return Border{"─", "─", "─", "─", "─", " "} }

// Box is the chrome of the editor and of every dialog.
type Box struct {
	Border Border
	Color  theme.Role
	// Title stands in the top edge, with Note at its right, and Foot in the bottom edge. They are styled lines.
	Title, Note, Foot string
}

// Around draws the box round content that is BoxMargin narrower than the screen.
func (b Box) Around(s Screen, content Frame) Frame {
	side, inner := s.Theme.Fg(b.Color, b.Border.Vertical), max(s.Width-BoxMargin, 1)
	lines := make([]string, 0, len(content.Lines)+2)
	lines = append(lines, b.edge(s, b.Border.TopLeft, b.Title, b.Note, b.Border.TopRight))
	for _, line := range content.Lines {
		lines = append(lines, side+" "+Fit(line, inner)+" "+side)
	}
	boxed := Frame{Lines: append(lines, b.edge(s, b.Border.BottomLeft, b.Foot, "", b.Border.BottomRight))}
	if content.Caret != nil {
		boxed.Caret = &Point{content.Caret.X + 2, content.Caret.Y + 1}
	}
	return boxed
}

func (b Box) edge(s Screen, start, left, right, end string) string {
	room := s.Width - BoxMargin
	if left != "" && room > 2 {
		left = " " + Truncate(left, room-2) + " "
	} else {
		left = ""
	}
	if right != "" && Width(left)+Width(right)+3 <= room {
		right = " " + right + " "
	} else {
		right = ""
	}
	rule := strings.Repeat(b.Border.Horizontal, max(room-Width(left)-Width(right), 0))
	return s.Theme.Fg(b.Color, start+b.Border.Horizontal) + left + s.Theme.Fg(b.Color, rule) + right +
		s.Theme.Fg(b.Color, b.Border.Horizontal+end)
}

// Hints joins pairs of a key and what it does, as many as fit. A pair without a key is left out.
func Hints(s Screen, pairs ...string) string {
	line := ""
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i] == "" {
			continue
		}
		hint := s.Theme.Fg(theme.Muted, pairs[i]) + " " + s.Theme.Fg(theme.Dim, pairs[i+1])
		if line != "" {
			hint = s.Theme.Fg(theme.Dim, " · ") + hint
		}
		if Width(line+hint) > s.Width {
			break
		}
		line += hint
	}
	return line
}
