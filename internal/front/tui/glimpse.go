package tui

import (
	"context"

	"archimedes/internal/front/tui/display"
	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/store/session"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// Glimpse is the end of a large session, on the screen while the rest is read. What is typed meanwhile waits in its
// queue for the application, which takes that and the terminal over.
type Glimpse struct {
	queue   *jobs.Queue
	display *display.Display
}

// ShowGlimpse returns nil in the regular mode, whose lines could not be taken back. Options.Conn is not used.
func ShowGlimpse(opts Options, ending []*session.Entry) *Glimpse {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	w := newOwnWindow(ctx, func(error) {}, opts)
	w.display.Listener.Failed = func(error) {}       // the application finds that out too
	_ = w.core.load(opts.Home, protocol.Workspace{}) // the application reports what is wrong
	w.configure()
	if !w.display.Fullscreen() || w.display.Acquire() != nil {
		return nil
	}
	const dockLines = 6 // about those of the editor and the footer, so that the conversation stays in place
	screen := w.screen()
	w.core.views.SetScreen(screen)
	w.transcript.SetLook(w.core.views.Look())
	w.transcript.Apply(&protocol.BranchLoaded{Entries: ending})
	lines := w.viewport.View(max(screen.Height-dockLines, 1))
	lines = append(lines, "", screen.Theme.Fg(theme.Dim, " Opening the session…"))
	w.display.Paint(nil, term.Frame{Lines: lines[:min(len(lines), screen.Height)]}, display.Modes{})
	return &Glimpse{w.core.Queue, w.display}
}

// takeTerminal takes it from the glimpse, if there is one, with what has been typed.
func (a *app) takeTerminal(ctx context.Context) error {
	g := a.core.opts.Glimpse
	if g == nil {
		return a.window.display.Acquire()
	}
	a.window.display.TakeOver(g.display)
	go g.queue.Serve(ctx, func(heard jobs.Batch) { a.core.Post(heard.Run) })
	return nil
}

// Close gives the terminal back if no application will take it over. g may be nil.
func (g *Glimpse) Close() {
	if g != nil {
		g.display.Release()
	}
}
