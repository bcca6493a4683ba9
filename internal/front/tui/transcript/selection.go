package transcript

import (
	"cmp"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

type cell struct {
	place
	column int
}

// selection runs from where the button went down to where the mouse is. It is empty until the mouse moves.
type selection struct {
	anchor, head      cell
	pressed, nonEmpty bool
}

func (s selection) ends() (first, last cell) {
	if cmp.Or(s.anchor.compare(s.head.place), s.anchor.column-s.head.column) > 0 {
		return s.head, s.anchor
	}
	return s.anchor, s.head
}

// columns returns the part of a line that is selected.
func (s selection) columns(at place) (from, to int) {
	first, last := s.ends()
	if !s.nonEmpty || at.compare(first.place) < 0 || at.compare(last.place) > 0 {
		return 0, 0
	}
	to = math.MaxInt32
	if at == first.place {
		from = first.column
	}
	if at == last.place {
		to = last.column + 1
	}
	return from, to
}

func (s selection) mark(at place, line string) string {
	from, to := s.columns(at)
	return restyle(line, from, to, theme.Reverse)
}

// restyle draws some columns of a line in another style.
func restyle(line string, from, to int, style func(string) string) string {
	if from >= to {
		return line
	}
	return ansi.Truncate(line, from, "") + style(term.Unstyled(ansi.Cut(line, from, to))) +
		ansi.TruncateLeft(line, to, "")
}

func (v *Viewport) cellAt(mouse term.Point) cell {
	return cell{v.rows[min(max(mouse.Y, 0), len(v.rows)-1)], mouse.X}
}

// Press starts a selection, if the mouse is over a line.
func (v *Viewport) Press(mouse term.Point) {
	v.selection = selection{}
	if mouse.Y < len(v.rows) {
		v.selection = selection{anchor: v.cellAt(mouse), pressed: true}
	}
}

// Drag extends the selection, and scrolls at the edges.
func (v *Viewport) Drag(mouse term.Point) {
	if !v.selection.pressed || len(v.rows) == 0 {
		return
	}
	v.selection.head = v.cellAt(mouse)
	v.selection.nonEmpty = v.selection.nonEmpty || v.selection.head != v.selection.anchor
	if mouse.Y <= 0 {
		v.Scroll(-1)
	} else if mouse.Y >= v.height {
		v.Scroll(1)
	}
}

// Release ends a drag. A click without one expands or collapses its item.
func (v *Viewport) Release() {
	if v.selection.pressed && !v.selection.nonEmpty {
		v.t.Toggle(v.selection.anchor.item)
	}
	v.selection.pressed = false
}

// Deselect drops the selection.
func (v *Viewport) Deselect() { v.selection = selection{} }

// Selected returns the selected text, without the margin and the bar of a prompt.
func (v *Viewport) Selected() string {
	if !v.selection.nonEmpty {
		return ""
	}
	var lines []string
	first, last := v.selection.ends()
	for index := first.item; index <= last.item; index++ {
		margin := v.t.look.Pad
		if _, barred := v.t.items[index].block.(prompt); barred {
			margin += 2
		}
		for row := range v.t.Rows(index) {
			if from, to := v.selection.columns(place{index, row}); from < to {
				line := term.Unstyled(v.t.Line(index, row))
				lines = append(lines, strings.TrimRight(ansi.Cut(line, max(from, margin), to), " "))
			}
		}
	}
	return strings.Join(lines, "\n")
}
