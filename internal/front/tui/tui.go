// Package tui is the terminal application: a client of the protocol, drawn by Bubble Tea.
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

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"archimedes/internal/front/tui/jobs"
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
}

// Exit is how the application ended.
type Exit struct {
	// Tour says that the person asked for the tour.
	Tour bool
	// SessionFile is the session that was open, or "" if it has no file.
	SessionFile string
}

// framesPerSecond is Bubble Tea's highest rate: a key's echo waits for the next frame. Frames without a change cost
// nothing, and the ticker stops when the screen is still.
const framesPerSecond = 120

// Run returns when the person quits or ctx ends, with the terminal as it was found.
func Run(ctx context.Context, opts Options) (Exit, error) {
	defer opts.Conn.Close()
	work, stop := context.WithCancel(ctx)
	defer stop()

	go ansi.StringWidthWc("─") // builds a table of 2 MB now, or the first frame would wait for it
	a := newApp(work, opts)
	a.start()
	program := tea.NewProgram(a, tea.WithInput(&keyboard{File: opts.In}), tea.WithOutput(opts.Out),
		tea.WithEnvironment(opts.Home.Env), tea.WithColorProfile(a.window.display.Profile),
		tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	go func() {
		a.core.Serve(work, func(batch jobs.Batch) { program.Send(batch) })
		program.Send(jobs.Batch{a.window.Quit})
	}()
	_, err := program.Run()
	return a.finish(err != nil), err
}
