package tui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"archimedes/internal/front/tui/composer"
	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// app is the tea.Model: it passes each message to the part that it is for, and then lays out a frame.
type app struct {
	core     *core
	window   *ownWindow
	sender   *sender
	actions  *actions
	input    *input
	layout   *layout
	autosave *composer.Autosave
}

func newApp(ctx context.Context, opts Options) *app {
	w := newOwnWindow(ctx, opts)
	a := &app{core: w.core, window: w, layout: newLayout(w)}
	a.sender = &sender{core: w.core, window: w, waiting: opts.Prompts}
	a.actions = &actions{core: w.core, window: w, sender: a.sender}
	a.input = &input{core: w.core, window: w, actions: a.actions}
	w.core.remote.OnOrder = a.obey
	return a
}

// start gathers what the first frame shows, and opens the dialog that must come first.
func (a *app) start() {
	c := a.core
	for _, warning := range c.opts.Warnings {
		a.window.transcript.Apply(&protocol.Warning{Message: warning})
	}
	c.start()
	welcome := func() {
		if c.State().Model == nil {
			dialogs.Welcome(c)
		}
	}
	if c.State().Model == nil && len(c.Workspace().Extensions) > 0 {
		ui.Send(c, &protocol.GetAvailableModels{}, welcome) // it waits for them, and one may bring a provider
	} else {
		welcome()
	}
	if c.opts.Resume {
		dialogs.Resume(c)
	}
	a.layout.update()
	if !a.window.display.Fullscreen() {
		a.window.display.Write("\n") // off the top row, for the reason that layout gives
	}
	if !c.opts.Transient && c.State().SessionFile != "" {
		a.autosave = composer.StartAutosave(a.window.composer, c.Queue, c.warn)
	}
}

func (a *app) Init() tea.Cmd {
	// Bubble Tea paints at the next tick of a clock that it starts now, and does not say when it has.
	a.core.After(2*time.Second/framesPerSecond, a.core.views.Shown)
	return a.window.display.Acquire()
}

func (a *app) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	w := a.window
	if a.core.client.Pending() == 0 {
		w.transcript.Mark() // no move to another branch is under way
	}
	switch message := message.(type) {
	case jobs.Batch:
		message.Run()
	case tea.KeyPressMsg:
		a.input.onKey(keyOf(message))
	case tea.PasteMsg:
		a.input.onPaste(message.Content)
	case tea.MouseMsg:
		a.input.onMouse(message)
	case tea.ResumeMsg:
		a.actions.resume()
	case tea.WindowSizeMsg:
		w.display.Resize(message.Width, message.Height)
		w.viewport.Deselect()
	default:
		if learned := w.display.LearnColors(message); learned {
			w.PreviewTheme(w.previewTheme)
		}
	}
	a.sender.sendWaiting()
	a.autosave.Check(a.core.status.Queues)
	a.layout.update()
	return a, w.display.TakeEffects()
}

func (a *app) View() tea.View {
	c, frame := a.core, a.layout.frame
	view := tea.View{AltScreen: a.window.display.Fullscreen()}
	view.KeyboardEnhancements.ReportAlternateKeys = true
	if a.window.quitting || a.actions.suspended {
		return view
	}
	view.Content = strings.Join(frame.Lines, "\n")
	if view.AltScreen {
		view.MouseMode = tea.MouseModeCellMotion
	}
	// The terminal's own cursor marks the caret, so that an input method opens there.
	if caret := frame.Caret; caret != nil && caret.Y < len(frame.Lines) {
		view.Cursor = tea.NewCursor(caret.X, caret.Y)
	}
	subject := cmp.Or(c.status.State.SessionName, filepath.Base(c.status.Workspace.WorkDir))
	view.WindowTitle = term.OneLine(cmp.Or(c.status.Title, subject+" · Archimedes"))
	if c.busy() && c.settings.Terminal.ShowTerminalProgress {
		view.ProgressBar = tea.NewProgressBar(tea.ProgressBarIndeterminate, 0)
	}
	return view
}

// finish gives the terminal back once Bubble Tea has ended, which may be because drawing failed.
func (a *app) finish(failed bool) Exit {
	w := a.window
	a.autosave.Close()
	w.display.Release()
	exit := Exit{Tour: w.wantsTour}
	if _, err := os.Stat(a.core.State().SessionFile); err == nil {
		exit.SessionFile = a.core.State().SessionFile
	}
	if !failed {
		wanted := a.core.settings.FullscreenExitOutput == "transcript" && !exit.Tour
		w.scrollback.Flush(wanted || !w.display.Fullscreen())
	}
	a.printFarewell(exit)
	return exit
}

// printFarewell leaves behind an unsent draft, and the way back.
func (a *app) printFarewell(exit Exit) {
	opts, d := a.core.opts, a.window.display
	say := func(label, text string) {
		fmt.Fprintf(opts.Out, "\n%s%s\n", d.Fit(d.Screen.Theme.Fg(theme.Dim, label)), term.Plain(text))
	}
	if draft := a.window.composer.Editor.Text(); strings.TrimSpace(draft) != "" && !opts.Transient {
		say("Your unsent draft:", "\n"+draft)
	}
	if external := a.actions.external; external != nil && external.File != "" {
		say("What your editor saved: ", external.File)
	}
	if exit.SessionFile != "" && !exit.Tour && !opts.Transient {
		say("Continue with: ", "archimedes --session "+a.core.State().SessionID)
	}
}
