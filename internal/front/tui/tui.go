// Package tui is the terminal application: a client of the protocol.
//
// One goroutine owns all its state. Everything else (the engine's events, plugins' views, timers, slow work) reaches
// it as a job in one queue.
//
// A core has the client, the preferences, the dialogs and the plugins' views. Run adds a window of our own, with the
// transcript, the composer and the display; a Guest adds a stand-in for another program's.
package tui

import (
	"context"
	"os"
	"sync/atomic"

	"archimedes/internal/front/tui/ui"
	"archimedes/protocol"
)

// Options are what the application starts with.
type Options struct {
	// Conn is attended, and its engine has started.
	Conn    protocol.Conn
	Home    ui.Home
	In, Out *os.File
	Version string
	// HandedOver is above zero while another program has the terminal, and so any Ctrl+C is meant for that.
	HandedOver *atomic.Int32

	// Glimpse, if set, has the terminal already.
	Glimpse *Glimpse

	// Prompts are sent as soon as no dialog is open.
	Prompts []*protocol.Prompt
	// Resume opens the list of sessions.
	Resume bool
	// Theme and Mode outrank the settings.
	Theme, Mode string
	// Verbose outranks quietStartup.
	Verbose bool
	// Warnings were given before the application started.
	Warnings []string
	// Transient says that the session will not outlive the application.
	Transient bool
	// OwnDrafts says that of the unsent drafts only those of this session come back.
	OwnDrafts bool
}

// Exit is how the application ended.
type Exit struct {
	// Tour says that the person asked for the tour.
	Tour bool
	// SessionFile is the session that was open, or "" if it has no file.
	SessionFile string
}

// Run returns when the person quits or ctx ends, with the terminal as it was found.
func Run(ctx context.Context, opts Options) (Exit, error) {
	defer opts.Conn.Close()
	work, stop := context.WithCancel(ctx)
	defer stop()
	shown, quit := context.WithCancelCause(context.WithoutCancel(ctx))
	defer quit(nil)
	context.AfterFunc(work, func() { quit(nil) })

	a := newApp(work, quit, opts)
	a.start()
	err := a.serve(shown)
	return a.finish(err != nil), err
}
