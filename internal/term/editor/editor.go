// Package editor is a text field for a terminal: the prompt's draft, and the fields of dialogs.
package editor

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"archimedes/internal/term"
)

// maxBeforeCaret keeps the cost of a keystroke from growing with the draft. No command or path is longer.
const maxBeforeCaret = 4096

// Editor is text with a caret. It belongs to one goroutine.
type Editor struct {
	// Placeholder is shown while there is no text.
	Placeholder string
	// SingleLine scrolls sideways, and leaves the keys that change lines to its owner.
	SingleLine bool
	// Masked is a single line that shows only its length, and keeps no history and no cuts.
	Masked bool

	text   buffer
	edits  int
	caret  int
	window window
	// last is what the previous edit or key was, which the next may continue.
	last gesture
	// column is where a run of moves up and down began.
	column int

	steps   []step
	cuts    ring
	history history
	pastes  pastes
}

// gesture is a kind of edit or move whose effect depends on the one before it.
type gesture int

const (
	other gesture = iota
	typing
	inserting
	deleting
	completing
	cutting
	yanking
	recalling
	changingRow
	aimingForward
	aimingBackward
)

// New returns an empty editor.
func New() *Editor { return &Editor{text: newBuffer(), window: window{height: 1}} }

// Edits counts the changes to the text.
func (e *Editor) Edits() int { return e.edits }

// Empty reports whether there is no text at all.
func (e *Editor) Empty() bool { return e.text.len() == 0 }

// Text returns the text with its pastes spelled out.
func (e *Editor) Text() string { return e.pastes.spellOut(e.text.String()) }

// Shown returns the text with its pastes as markers.
func (e *Editor) Shown() string { return labelled(e.text.String()) }

// StartsWith reports whether Text does, without the cost of building it.
func (e *Editor) StartsWith(prefix string) bool {
	for u := range e.text.forward(0) {
		text := e.pastes.spellOut(e.text.slice(u.start, u.end))
		if len(text) >= len(prefix) || !strings.HasPrefix(prefix, text) {
			return strings.HasPrefix(text, prefix)
		}
		prefix = prefix[len(text):]
	}
	return prefix == ""
}

// Shows reports whether the text has a part, outside its collapsed pastes.
func (e *Editor) Shows(part string) bool { return bytes.Contains(e.text.bytes, []byte(part)) }

// BeforeCaret returns what is shown before the caret, or the last few kilobytes of that.
func (e *Editor) BeforeCaret() string {
	start := max(e.caret-maxBeforeCaret, 0)
	for start < e.caret && !utf8.RuneStart(e.text.bytes[start]) {
		start++
	}
	return labelled(e.text.slice(start, e.caret))
}

// Composing reports whether the last change or move wrote or erased at the caret, key by key or by a completion.
func (e *Editor) Composing() bool {
	return e.last == typing || e.last == deleting || e.last == completing || e.last == cutting
}

// Insert types text at the caret. A run of inserts is undone as one.
func (e *Editor) Insert(text string) { e.edit(inserting, e.caret, e.caret, e.admit(text)) }

// Paste inserts text, as a marker if it is long. A single line drops the line breaks around it.
func (e *Editor) Paste(text string) {
	if e.oneLine() {
		text = e.admit(strings.Trim(text, "\r\n"))
	} else {
		text = e.pastes.collapse(e.admit(text))
	}
	e.edit(other, e.caret, e.caret, text)
}

// SetText replaces all the text, and puts the caret at its end. It can be undone.
func (e *Editor) SetText(text string) {
	e.history.leave()
	e.edit(other, 0, e.text.len(), e.admit(text))
}

// Clear removes all the text. It can be undone.
func (e *Editor) Clear() { e.SetText("") }

// ReplaceBeforeCaret replaces so many bytes at the end of BeforeCaret, but no part of a paste's marker.
func (e *Editor) ReplaceBeforeCaret(bytes int, text string) {
	start := max(e.caret-bytes, 0)
	if u := e.text.unitAt(start); u.kind == pasted && u.start < start {
		start = u.end
	}
	e.edit(completing, start, e.caret, e.admit(text))
}

// Replace replaces the last occurrence of old before the caret, or else the last of all, and reports whether there
// was one. The caret keeps its place in the text around.
func (e *Editor) Replace(old, replacement string) bool {
	old = e.admit(old)
	replacement = e.admit(replacement)
	start := e.text.lastIndex(old, e.caret)
	if start < 0 {
		start = e.text.lastIndex(old, e.text.len())
	}
	if start < 0 {
		return false
	}
	caret := e.caret
	e.edit(other, start, start+len(old), replacement)
	if caret <= start {
		e.caret = caret
	} else {
		e.caret += max(caret-start-len(old), 0)
	}
	return true
}

func (e *Editor) oneLine() bool { return e.SingleLine || e.Masked }

// admit leaves no control character but tabs and, unless the text is one line, line feeds.
func (e *Editor) admit(text string) string {
	lineBreak := "\n"
	if e.oneLine() {
		lineBreak = " "
	}
	for _, written := range []string{"\r\n", "\r", "\n"} {
		text = strings.ReplaceAll(text, written, lineBreak)
	}
	cells := strings.Split(text, "\t")
	for i, cell := range cells {
		cells[i] = term.Clean(cell)
	}
	return strings.Join(cells, "\t")
}
