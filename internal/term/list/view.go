package list

import (
	"fmt"
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// Describer says what is drawn for an item.
type Describer[T any] func(item T, t *theme.Theme) Row

// Row is one line. Label and Note are plain text, which may be foreign; the rest is styled.
type Row struct {
	// Lead stands before the label, and Tail at the right edge, if it takes no more than half of the line.
	Lead, Tail  string
	Label, Note string
	// Value stands between the label and the note. Where room is short, the label gives way to it.
	Value string
	// Color is the label's, unless it is "".
	Color theme.Role
}

const (
	cursorWidth = 2
	gap         = 2
	// maxRowBytes bounds the work for a label or note, and is more than any screen shows of one.
	maxRowBytes = 2048
)

// View fills the screen's height, or as much of it as all items need: a search does not make the list jump.
func (l *List[T]) View(s term.Screen) (frame term.Frame) {
	if l.Text != nil {
		field := l.searchField().View(term.Screen{Width: max(s.Width-cursorWidth, 1), Height: 1, Theme: s.Theme})
		frame.Lines = []string{term.Truncate(s.Theme.Fg(theme.Dim, "/ ")+field.Lines[0], s.Width)}
		if field.Caret != nil {
			frame.Caret = &term.Point{X: min(field.Caret.X+cursorWidth, s.Width-1)}
		}
	}
	l.page = max(min(s.Height-len(frame.Lines), len(l.items)), 1)
	l.scroll()
	rows, column := make([]string, l.page), l.labelColumn(s)
	for row := range min(l.page, len(l.shown)) {
		rows[row] = draw(l.Describe(l.At(l.top+row), s.Theme), s, column, l.top+row == l.at)
	}
	if message := l.Empty; len(l.shown) == 0 {
		if len(l.items) > 0 {
			message = "Nothing matches."
		}
		rows[0] = term.Truncate(term.Spaces(cursorWidth)+s.Theme.Fg(theme.Dim, message), s.Width)
	}
	frame.Lines = append(frame.Lines, rows...)
	return frame
}

// CursorLine returns the line of the last View that has the selected row.
func (l *List[T]) CursorLine() int {
	if l.Text != nil {
		return l.at - l.top + 1
	}
	return l.at - l.top
}

// Position says where the cursor is, such as "3/120", or is "" if the last View showed every row.
func (l *List[T]) Position() string {
	if len(l.shown) <= l.page {
		return ""
	}
	return fmt.Sprintf("%d/%d", l.at+1, len(l.shown))
}

// scroll keeps a row in sight beyond the cursor, so that the end of the screen is not taken for the end of the list.
func (l *List[T]) scroll() {
	margin := min(1, (l.page-1)/2)
	l.top = min(max(l.top, l.at+margin+1-l.page), l.at-margin)
	l.top = max(min(l.top, len(l.shown)-l.page), 0)
}

func (l *List[T]) labelColumn(s term.Screen) int {
	if l.Aligned && l.column == 0 {
		for _, item := range l.items {
			row := l.Describe(item, s.Theme)
			l.column = max(l.column, term.Width(row.Lead+plain(row.Label)), 1)
		}
	}
	return min(l.column, s.Width*3/5)
}

func draw(row Row, s term.Screen, column int, selected bool) string {
	t, room := s.Theme, s.Width-cursorWidth
	cursor, label, noteColor := term.Spaces(cursorWidth), t.Fg(row.Color, plain(row.Label)), theme.Dim
	if selected {
		cursor = t.Fg(theme.Accent, "› ")
		label = theme.Bold(label)
		noteColor = theme.Muted
	}
	tail := ""
	if width := term.Width(row.Tail); width > 0 && width <= room/2 {
		tail, room = term.Spaces(gap)+row.Tail, room-gap-width
	}
	line := row.Lead + label
	if row.Value != "" {
		value := strings.TrimRight(row.Value, " ")
		labelWidth := min(max(term.Width(line), column), room-gap-min(term.Width(value), room/2))
		line = term.Fit(line, labelWidth) + term.Spaces(gap) + row.Value
		if term.Width(line) > room {
			line = strings.TrimRight(line, " ")
		}
	}
	// A note that would be cut to a few letters says nothing.
	start := max(term.Width(line), column) + gap
	if row.Note != "" && room-start >= min(term.Width(plain(row.Note)), 8) {
		line = term.Fit(line, start) + t.Fg(noteColor, plain(row.Note))
	}
	line = term.Truncate(cursor+term.Fit(line, room)+tail, s.Width)
	if selected {
		return t.Bg(theme.SelectedBg, line)
	}
	return line
}

func plain(text string) string {
	return term.OneLine(strings.ToValidUTF8(text[:min(len(text), maxRowBytes)], ""))
}
