// Package footer draws the status bar: where the agent works, with which model, and what it has used.
package footer

import (
	"context"
	"slices"
	"time"

	"archimedes/internal/term"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// freshFor is how long git's answer is trusted while the person types. They may have been in another window.
const freshFor = 5 * time.Second

var (
	splitThreshold = plugin.Setting[int]{
		Key: "splitThreshold", Default: 150, Help: "Below this many columns, usage takes a line of its own",
	}
	showIcons = plugin.Setting[bool]{Key: "icons", Help: "Show icons, which need a Nerd Font"}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "footer",
		Key:         "footer",
		Description: "Shows the directory, git, the model, usage and context",
		Settings:    plugin.Fields(splitThreshold, showIcons),
		View:        startView,
	}
}

type footer struct {
	terminal view.Terminal
	bar
	// reading is set while git runs, and stale if there has been a reason since to run it again.
	reading, stale bool
	readAt         time.Time
}

func startView(terminal view.Terminal) {
	f := &footer{terminal: terminal, bar: bar{
		splitBelow: splitThreshold.Get(terminal), icons: showIcons.Get(terminal),
	}}
	terminal.OnStatus(func(status view.Status) {
		moved := status.WorkDir != f.status.WorkDir
		f.status = status
		if moved {
			f.repo = repo{}
		}
		f.draw()
		if moved {
			f.readGit()
		}
	})
	terminal.OnScreen(func(screen term.Screen) {
		f.screen = screen
		f.draw()
	})
	terminal.OnEvent(func(event protocol.Record) {
		if mayChangeFiles(event) {
			f.readGit()
		}
	})
	terminal.OnKey(func() {
		if !f.reading && time.Since(f.readAt) > freshFor {
			f.readGit()
		}
	})
}

func mayChangeFiles(event protocol.Record) bool {
	switch event := event.(type) {
	case *protocol.ToolEnd:
		return !slices.Contains([]string{"read", "grep", "find", "ls"}, event.ToolName)
	case *protocol.UIRequest: // a plugin that changes files between runs, as a rewind does, says so
		return event.Method == "notify"
	case *protocol.Response, *protocol.AgentSettled, *protocol.Navigated:
		return true
	}
	return false
}

func (f *footer) draw() {
	if f.screen.Theme != nil {
		f.terminal.SetFooter(f.lines())
	}
}

func (f *footer) readGit() {
	f.stale = f.reading
	if f.reading {
		return
	}
	f.reading = true
	g := reader{dir: f.status.WorkDir, env: f.terminal.Env()}
	f.terminal.Go(func(ctx context.Context) func() {
		found := g.read(ctx)
		return func() {
			f.reading, f.readAt = false, time.Now()
			if g.dir == f.status.WorkDir && found != f.repo {
				f.repo = found
				f.draw()
			}
			if f.stale {
				f.readGit()
			}
		}
	})
}
