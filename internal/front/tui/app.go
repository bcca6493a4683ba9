package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"

	"archimedes/internal/front/tui/composer"
	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/front/tui/display"
	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

const viewPatience = 20 * time.Millisecond

// app passes each job and event to the part that it is for, and then lays out a frame and paints it.
type app struct {
	core     *core
	window   *ownWindow
	sender   *sender
	actions  *actions
	input    *input
	layout   *layout
	autosave *composer.Autosave
	frames   frameRate
	// laidOut says that nothing has happened since the frame was.
	laidOut bool
}

func newApp(ctx context.Context, quit context.CancelCauseFunc, opts Options) *app {
	w := newOwnWindow(ctx, quit, opts)
	a := &app{core: w.core, window: w, layout: newLayout(w)}
	a.sender = &sender{core: w.core, window: w, waiting: opts.Prompts}
	a.actions = &actions{core: w.core, window: w, sender: a.sender}
	a.input = &input{core: w.core, window: w, actions: a.actions}
	w.core.remote.OnOrder = a.obey
	w.display.Listener = display.Listener{Event: a.onEvent, Failed: quit}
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
	if !a.window.display.Fullscreen() {
		a.window.display.Write("\n") // off the top row, for the reason that layout gives
	}
	if c.keepsFiles() {
		a.autosave = composer.StartAutosave(a.window.composer, c.Queue, c.opts.OwnDrafts, c.warn)
	}
}

// serve has the terminal until ctx ends. A panic ends it too, so that the terminal and the draft are given back.
func (a *app) serve(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errPanic, cause, debug.Stack())
		}
	}()
	if err := a.takeTerminal(ctx); err != nil {
		return err
	}
	// The first frame waits a moment for the views, so that it has its footer and nothing moves afterwards.
	impatient := false
	a.core.After(viewPatience, func() { impatient = true })
	afterFirstFrame := sync.OnceFunc(func() {
		impatient = true
		a.core.views.Shown()
		a.window.composer.History.Load()
	})
	a.core.Post(func() {})
	a.core.Serve(ctx, func(batch jobs.Batch) {
		for _, job := range batch {
			if ctx.Err() != nil {
				return
			}
			a.mark()
			a.laidOut = false
			job()
		}
		if impatient || a.core.views.Ready() {
			a.settle()
			a.paint()
			afterFirstFrame()
		}
	})
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

var errPanic = errors.New("internal error")

func (a *app) mark() {
	if a.core.client.Pending() == 0 {
		a.window.transcript.Mark() // no move to another branch is under way
	}
}

// onEvent settles after each, since a key acts on the screen as the last has left it.
func (a *app) onEvent(event uv.Event) {
	w := a.window
	switch event := event.(type) {
	case uv.KeyPressEvent:
		a.input.onKey(keyOf(event))
	case uv.PasteEvent:
		a.input.onPaste(event.Content)
	case uv.MouseEvent:
		a.input.onMouse(event)
	case uv.WindowSizeEvent:
		w.display.Resized()
		w.viewport.Deselect()
	case uv.ModeReportEvent:
		w.display.LearnMode(event)
		return
	default:
		if learned := w.display.LearnColors(event); learned {
			w.PreviewTheme(w.previewTheme)
		}
		return
	}
	a.settle()
}

func (a *app) settle() {
	if !a.laidOut {
		a.sender.sendWaiting()
		a.sender.checkDraft()
		a.autosave.Check(a.core.status.Queued)
		a.layout.update()
		a.laidOut = true
	}
}

func (a *app) paint() {
	c, w := a.core, a.window
	if !a.frames.allow(c.Queue) {
		return
	}
	subject := cmp.Or(c.status.State.SessionName, filepath.Base(c.status.Workspace.WorkDir))
	w.display.Paint(w.scrollback.TakeDue(), a.layout.frame, display.Modes{
		Title:    term.OneLine(cmp.Or(c.status.Title, subject+" · Archimedes")),
		Progress: c.busy() && c.settings.Terminal.ShowTerminalProgress,
	})
}

// finish gives the terminal back, also after drawing has failed.
func (a *app) finish(failed bool) Exit {
	w := a.window
	a.autosave.Close()
	w.composer.History.Close()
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
