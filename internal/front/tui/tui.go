// Package tui is the terminal application: a client of the protocol, drawn by Bubble Tea.
//
// One goroutine owns all its state. Everything else (the engine's events, plugins' views, timers, slow work) reaches
// it as a job in one queue.
package tui

import (
	"context"
	"io"
	"os"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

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
	// Lent is above zero while another program has the terminal, and so any Ctrl+C is meant for that.
	Lent *atomic.Int32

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
	if a.start(); !a.fullscreen() {
		a.write("\n") // off the top row, for the reason that layout gives
	}
	a.startKeeper()
	program := tea.NewProgram(a, tea.WithInput(&keyboard{File: opts.In}), tea.WithOutput(opts.Out), tea.WithEnvironment(opts.Home.Env),
		tea.WithColorProfile(a.looks.profile), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	go a.inbox.serve(work, func(batch jobs) { program.Send(batch) })
	go a.link.outbox.serve(work, jobs.run)
	go a.link.listen(work, a.Post)
	go func() {
		<-work.Done()
		program.Send(jobs{a.Quit}) // the inbox is no longer served
	}()

	_, err := program.Run()
	a.keepLast()
	a.release()
	exit := Exit{Tour: a.wantsTour}
	if _, err := os.Stat(a.agent.state.SessionFile); err == nil {
		exit.SessionFile = a.agent.state.SessionFile
	}
	if err == nil { // drawing it may be what failed
		a.printTranscript(exit)
	}
	a.printFarewell(exit)
	return exit, err
}

// write sends the terminal a sequence that draws nothing, and so need not wait for a frame.
func (a *App) write(sequence string) { _, _ = io.WriteString(a.opts.Out, sequence) }

// acquire and release set the modes that Bubble Tea does not know of, around each time that it has the terminal.
func (a *App) acquire() tea.Cmd {
	a.write(ansi.SetModeLightDark)
	return a.askColors()
}

func (a *App) release() {
	a.hidePictures()
	a.write(ansi.ResetModeLightDark)
}
