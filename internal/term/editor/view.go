package editor

import (
	"strings"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

const (
	mask    = "•"
	standIn = "◌"
)

// window is the part of the text that was last in view.
type window struct {
	top, height int
	// left is the offset at which a single line was cut.
	left int
}

// View draws the rows around the caret, no more than the screen is high, and at least one.
func (e *Editor) View(screen term.Screen) term.Frame {
	screen.Width = max(screen.Width, 1)
	screen.Height = max(screen.Height, 1)
	switch {
	case e.Empty():
		e.window = window{height: screen.Height}
		hint := term.Truncate(term.OneLine(e.Placeholder), screen.Width)
		return term.Frame{Lines: []string{screen.Theme.Fg(theme.Dim, hint)}, Caret: &term.Point{}}
	case e.oneLine():
		return e.lineView(screen)
	}
	e.text.setWidth(screen.Width)
	w, row, rows := &e.window, e.text.rowAt(e.caret), len(e.text.rows)
	w.height = screen.Height
	w.top = max(min(w.top, row, rows-w.height), row-w.height+1, 0)
	frame := term.Frame{Caret: &term.Point{X: e.text.columnOf(e.caret), Y: row - w.top}}
	for row := w.top; row < min(w.top+w.height, rows); row++ {
		var line strings.Builder
		for u := range e.text.row(row) {
			e.draw(&line, screen, u)
		}
		frame.Lines = append(frame.Lines, line.String())
	}
	return frame
}

// Hidden returns how many rows the last view left out.
func (e *Editor) Hidden() (above, below int) {
	if e.oneLine() {
		return 0, 0
	}
	return e.window.top, max(len(e.text.rows)-e.window.top-e.window.height, 0)
}

// lineView scrolls no further than the caret needs, and back when there is room.
func (e *Editor) lineView(screen term.Screen) term.Frame {
	caret := e.text.unitAt(e.caret).start
	left := min(e.window.left, caret, e.leftmost(e.text.len(), screen.Width))
	e.window.left = e.text.unitAt(max(left, e.leftmost(caret, screen.Width))).start

	var line strings.Builder
	used, column := 0, 0
	for u := range e.text.forward(e.window.left) {
		used += e.widthOf(u)
		if used > screen.Width && u.start > e.window.left {
			break
		}
		e.draw(&line, screen, u)
		if u.end <= caret {
			column = used
		}
	}
	return term.Frame{Lines: []string{line.String()}, Caret: &term.Point{X: column}}
}

// leftmost returns the first offset from which a line still reaches the unit at another.
func (e *Editor) leftmost(offset, width int) int {
	width -= e.widthOf(e.text.unitAt(offset))
	for u := range e.text.backward(offset) {
		width -= e.widthOf(u)
		if width < 0 {
			return u.end
		}
	}
	return 0
}

func (e *Editor) widthOf(u unit) int {
	if e.Masked {
		return 1
	}
	return u.width
}

// draw cuts a unit that is wider than the whole screen, and so has its row to itself.
func (e *Editor) draw(line *strings.Builder, screen term.Screen, u unit) {
	switch text := e.text.bytes[u.start:u.end]; {
	case u.kind == lineEnd:
	case e.Masked:
		line.WriteString(mask)
	case u.kind == invisible:
		line.WriteString(screen.Theme.Fg(theme.Dim, standIn))
	case u.isMarker():
		line.WriteString(screen.Theme.Fg(theme.Accent, term.Truncate(labelled(string(text)), screen.Width)))
	case text[0] == '\t':
		line.WriteString(term.Spaces(min(tabWidth, screen.Width)))
	case u.width > screen.Width:
		line.WriteString("…")
	default:
		line.Write(text)
	}
}
