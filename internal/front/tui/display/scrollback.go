package display

import (
	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term/theme"
)

// maxPrintedItems bounds what is printed of a long transcript at once. Terminals keep no more than that anyway.
const maxPrintedItems = 300

// Scrollback feeds finished lines to the terminal in regular mode. They are written once and never redrawn.
type Scrollback struct {
	display    *Display
	transcript *transcript.Transcript
	due        []string
}

// NewScrollback has printed nothing yet.
func NewScrollback(d *Display, t *transcript.Transcript) *Scrollback {
	return &Scrollback{display: d, transcript: t}
}

// Collect takes the items that will not change again, for TakeDue.
func (s *Scrollback) Collect(room int) {
	t := s.transcript
	// The header may move and change until there is something below it.
	if t.Printed == 0 && t.Fresh() && (t.Len() == 1 || len(t.Lines(0, t.Len())) <= room) {
		return
	}
	s.skipOldItems()
	settled := t.Settled()
	s.due = append(s.due, t.Lines(t.Printed, settled)...)
	t.Printed = settled
	s.due = append(s.due, t.PrintStart(room)...)
}

// TakeDue returns the lines to print above the next frame.
func (s *Scrollback) TakeDue() (lines []string) {
	if !s.display.Fullscreen() {
		lines, s.due = s.due, nil
	}
	return lines
}

// Divide sets a branch that was just loaded apart from the one that stays in the scrollback above it.
func (s *Scrollback) Divide(sameSession bool) {
	if s.transcript.Printed == 0 || s.display.Fullscreen() {
		return
	}
	title := "Another session"
	if sameSession {
		title = "Another branch"
	} else if s.transcript.Fresh() {
		title = "A new session"
	}
	s.remark(" ── " + title + " ──")
}

func (s *Scrollback) skipOldItems() {
	if t := s.transcript; t.Len()-t.Printed > maxPrintedItems {
		t.Printed = t.Len() - maxPrintedItems
		s.remark(" … earlier messages are in the session")
	}
}

func (s *Scrollback) remark(text string) {
	s.due = append(s.due, "", s.display.Screen.Theme.Fg(theme.Dim, text))
}

// Flush prints what is due and, if asked, all the rest of the transcript. It comes after Release.
func (s *Scrollback) Flush(rest bool) {
	if t := s.transcript; rest && !t.Fresh() {
		t.Printed = max(t.Printed, 1)
		s.skipOldItems()
		s.due = append(s.due, t.Lines(t.Printed, t.Len())...)
	}
	if len(s.due) > 0 {
		s.display.Write(s.display.Fit(s.due...) + "\n")
	}
}
