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
	// The header may move and change until there is something below it, and a call until its plugin has claimed it.
	if a.plugins.ready() && (t.Printed > 0 || !t.Fresh() || t.Len() > 1 && len(t.Lines(0, t.Len())) > room) {
		s.due = append(s.due, a.skipOldItems()...)
		settled := t.Settled()
		s.due, t.Printed = append(s.due, t.Lines(t.Printed, settled)...), settled
		s.due = append(s.due, t.PrintStart(room)...)
	}
	if a.printSome(room); len(s.due) > 0 {
		return nil
	}
	if s.printing {
		room -= printRoom(room)
	}
	return t.Tail(t.Printed, room)
}

// printRoom is how much of the room above the dock a print may take. Bubble Tea makes room for it by scrolling, and any
// part of the frame that left the screen would not come back.
func printRoom(room int) int { return (room + 1) / 2 }

func (a *App) printSome(room int) {
	s := &a.scrollback
	count := min(len(s.due), printRoom(room))
	if count == 0 || s.printing || a.quitting {
		return
	}
	lines := s.due[:count]
	s.due, s.printing = s.due[count:], true
	a.effect(tea.Println(cmp.Or(a.forTerminal(lines), " ")))
	a.effect(func() tea.Msg { return jobs{func() { s.printing = false }} })
}

// divide sets a conversation that was just loaded apart from the one that stays in the scrollback above it.
func (a *App) divide(changed change) {
	if a.fullscreen() || a.transcript.Printed == 0 {
		return
	}
	title := "Another session"
	if changed == newBranch {
		title = "Another branch"
	} else if a.transcript.Fresh() {
		title = "A new session"
	}
	a.scrollback.due = append(a.scrollback.due, "", a.looks.screen.Theme.Fg(theme.Dim, " ── "+title+" ──"))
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

// printTranscript leaves behind what is not in the scrollback yet.
func (a *App) printTranscript(exit Exit) {
	t, lines := a.transcript, a.scrollback.due
	if !t.Fresh() && (!a.fullscreen() || a.settings.FullscreenExitOutput == "transcript" && !exit.Tour) {
		t.Printed = max(t.Printed, 1)
		lines = append(append(lines, a.skipOldItems()...), t.Lines(t.Printed, t.Len())...)
	}
	if len(lines) > 0 {
		fmt.Fprintln(a.opts.Out, a.forTerminal(lines))
	}
}

// printFarewell leaves behind an unsent draft, and the way back.
func (a *App) printFarewell(exit Exit) {
	say := func(label, text string) {
		fmt.Fprintf(a.opts.Out, "\n%s%s\n", a.forTerminal([]string{a.looks.screen.Theme.Fg(theme.Dim, label)}), term.Plain(text))
	}
	if draft := a.composer.editor.Text(); strings.TrimSpace(draft) != "" && !a.opts.Transient {
		say("Your unsent draft:", "\n"+draft)
	}
	if a.composer.draftFile != "" {
		say("What your editor saved: ", a.composer.draftFile)
	}
	if exit.SessionFile != "" && !exit.Tour && !a.opts.Transient {
		say("Continue with: ", "archimedes --session "+a.agent.state.SessionID)
	}
}
