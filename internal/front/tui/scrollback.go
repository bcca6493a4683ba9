package tui

import (
	"cmp"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

// maxPrintedItems bounds what is printed of a long transcript at once. Terminals keep no more than that anyway.
const maxPrintedItems = 300

// scrollback feeds finished lines to the terminal in regular mode. They are written once and never redrawn.
type scrollback struct {
	due      []string
	printing bool
}

// unprinted moves finished items on towards the scrollback, and returns the end of the others.
func (a *App) unprinted(room int) []string {
	t, s := a.transcript, &a.scrollback
	// The header may move and change until there is something below it.
	if t.Printed > 0 || !t.Fresh() || t.Len() > 1 && len(t.Lines(0, t.Len())) > room {
		s.due = append(s.due, a.skipOldItems()...)
		settled := t.Settled()
		s.due, t.Printed = append(s.due, t.Lines(t.Printed, settled)...), settled
	}
	if len(s.due) > 0 || s.printing {
		a.printSome(room)
		return nil
	}
	return t.Tail(t.Printed, room)
}

// printSome prints as much as fits above the frame: Bubble Tea makes room by scrolling, and more would not come back.
func (a *App) printSome(room int) {
	s := &a.scrollback
	if s.printing || a.quitting {
		return
	}
	count := min(len(s.due), max(room/2, 1))
	lines := s.due[:count]
	s.due, s.printing = s.due[count:], true
	a.effect(tea.Println(cmp.Or(a.forTerminal(lines), " ")))
	a.effect(func() tea.Msg { return jobs{func() { s.printing = false }} })
}

func (a *App) skipOldItems() []string {
	t := a.transcript
	if t.Len()-t.Printed <= maxPrintedItems {
		return nil
	}
	t.Printed = t.Len() - maxPrintedItems
	return []string{"", a.looks.screen.Theme.Fg(theme.Dim, " … earlier messages are in the session")}
}

// forTerminal does for printed lines what the renderer does for a frame: it clips them and reduces their colours.
func (a *App) forTerminal(lines []string) string {
	var out strings.Builder
	reduced := colorprofile.Writer{Forward: &out, Profile: a.looks.profile}
	for _, line := range lines {
		_, _ = reduced.WriteString(term.Truncate(line, a.looks.screen.Width) + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// printFarewell leaves behind the transcript, an unsent draft, and the way back.
func (a *App) printFarewell(exit Exit) {
	t, screen := a.transcript, a.looks.screen
	lines := a.scrollback.due
	if !t.Fresh() && (!a.fullscreen() || a.settings.FullscreenExitOutput == "transcript" && !exit.Tour) {
		t.Printed = max(t.Printed, 1)
		lines = append(append(lines, a.skipOldItems()...), t.Lines(t.Printed, t.Len())...)
	}
	if len(lines) > 0 {
		fmt.Fprintln(a.opts.Out, a.forTerminal(lines))
	}
	say := func(label, text string) {
		fmt.Fprintf(a.opts.Out, "\n%s%s\n", a.forTerminal([]string{screen.Theme.Fg(theme.Dim, label)}), term.Plain(text))
	}
	if draft := a.composer.editor.Text(); strings.TrimSpace(draft) != "" && !a.opts.Transient {
		say("Your unsent draft:", "\n"+draft)
	}
	if exit.SessionFile != "" && !exit.Tour && !a.opts.Transient {
		say("Continue with: ", "archimedes --session "+a.agent.state.SessionID)
	}
}
