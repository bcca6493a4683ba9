package editor

import (
	"iter"
	"strings"

	"archimedes/internal/term/keys"
)

// Key does what a key is bound to, or types its text, and reports whether it had a use for it.
func (e *Editor) Key(bindings *keys.Map, key keys.Key) bool {
	is := func(action keys.Action) bool { return bindings.Is(key, action) }
	switch {
	case (e.last == aimingForward || e.last == aimingBackward) && key.Text != "":
		e.moveTo(e.find(key.Text, e.last == aimingForward))
	case e.rowKey(is) || e.moveKey(is) || e.editKey(is):
	case key.Text != "":
		e.typeText(e.admit(key.Text))
	default:
		return false
	}
	return true
}

func (e *Editor) rowKey(is func(keys.Action) bool) bool {
	switch {
	case is(keys.HistoryPrevious):
		return e.recall(1)
	case is(keys.HistoryNext):
		return e.recall(-1)
	case e.oneLine():
		return is(keys.CursorUp) && e.recall(1) || is(keys.CursorDown) && e.recall(-1)
	case is(keys.CursorUp):
		if e.text.rowAt(e.caret) > 0 || !e.recall(1) {
			e.changeRow(-1)
		}
	case is(keys.CursorDown):
		if e.text.rowAt(e.caret) < len(e.text.rows)-1 || !e.recall(-1) {
			e.changeRow(1)
		}
	case is(keys.PageUp):
		e.changeRow(-e.window.height)
	case is(keys.PageDown):
		e.changeRow(e.window.height)
	case is(keys.NewLine):
		e.typeText("\n")
	default:
		return false
	}
	return true
}

func (e *Editor) moveKey(is func(keys.Action) bool) bool {
	switch {
	case is(keys.CursorLeft):
		e.moveTo(e.left())
	case is(keys.CursorRight):
		e.moveTo(e.right())
	case is(keys.CursorWordLeft):
		e.moveTo(e.wordLeft())
	case is(keys.CursorWordRight):
		e.moveTo(e.wordRight())
	case is(keys.CursorLineStart):
		e.moveTo(e.text.lineStart(e.caret))
	case is(keys.CursorLineEnd):
		e.moveTo(e.text.lineEnd(e.caret))
	case is(keys.JumpForward):
		e.aim(aimingForward)
	case is(keys.JumpBackward):
		e.aim(aimingBackward)
	default:
		return false
	}
	return true
}

func (e *Editor) editKey(is func(keys.Action) bool) bool {
	switch {
	case is(keys.DeleteCharBackward):
		e.edit(deleting, e.left(), e.caret, "")
	case is(keys.DeleteCharForward):
		e.edit(deleting, e.caret, e.right(), "")
	case is(keys.DeleteWordBackward):
		e.cut(e.wordLeft())
	case is(keys.DeleteWordForward):
		e.cut(e.wordRight())
	case is(keys.DeleteToLineStart):
		e.cut(min(e.text.lineStart(e.caret), e.left()))
	case is(keys.DeleteToLineEnd):
		e.cut(max(e.text.lineEnd(e.caret), e.right()))
	case is(keys.Yank):
		e.yank()
	case is(keys.YankPop):
		e.yankPop()
	case is(keys.Undo):
		e.undo()
	default:
		return false
	}
	return true
}

// typeText starts a new step to undo with each word.
func (e *Editor) typeText(text string) {
	if strings.TrimSpace(text) == "" {
		e.last = other
	}
	e.edit(typing, e.caret, e.caret, text)
}

func (e *Editor) moveTo(offset int) { e.caret, e.last = offset, other }

// changeRow keeps to the column in which the run of moves began. Past the first or last row it goes to that end.
func (e *Editor) changeRow(by int) {
	if e.last != changingRow {
		e.column = e.text.columnOf(e.caret)
	}
	switch row := e.text.rowAt(e.caret) + by; {
	case row < 0:
		e.moveTo(0)
	case row >= len(e.text.rows):
		e.moveTo(e.text.len())
	default:
		e.caret, e.last = e.text.offsetOf(row, e.column), changingRow
	}
}

// aim makes the next typed character a place to jump to. Asked twice, it does not.
func (e *Editor) aim(direction gesture) {
	if e.last == direction {
		direction = other
	}
	e.last = direction
}

func (e *Editor) find(character string, forward bool) int {
	units := e.text.backward(e.caret)
	if forward {
		units = e.text.forward(e.right())
	}
	for u := range units {
		if !e.Masked && strings.HasPrefix(e.text.slice(u.start, u.end), character) {
			return u.start
		}
	}
	return e.caret
}

func (e *Editor) left() int { return e.text.unitAt(max(e.caret-1, 0)).start }

func (e *Editor) right() int { return e.text.unitAt(e.caret).end }

func (e *Editor) wordLeft() int {
	if far, found := e.farEndOfWord(e.text.backward(e.caret)); found {
		return far.start
	}
	return e.caret
}

func (e *Editor) wordRight() int {
	if far, found := e.farEndOfWord(e.text.forward(e.caret)); found {
		return far.end
	}
	return e.caret
}

// farEndOfWord passes blanks, and then a marker or a run of one kind. A secret is all one word.
func (e *Editor) farEndOfWord(units iter.Seq[unit]) (far unit, found bool) {
	for u := range units {
		if found && !e.Masked && !far.isBlank() && (u.kind != far.kind || far.isMarker()) {
			break
		}
		far, found = u, true
	}
	return far, found
}
