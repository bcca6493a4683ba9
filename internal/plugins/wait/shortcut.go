package wait

import (
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

const (
	backgroundKey keys.Action = "archimedes.wait.background"
	// hintDelay keeps the hint from flickering with each short command.
	hintDelay = 10 * time.Second
)

// shortcut has the key that moves a command to the background. While none runs, the key is the editor's.
type shortcut struct {
	terminal view.Terminal
	screen   term.Screen
	// label is "" if the user has left the action without a key.
	label            string
	running, hinting bool
	cancelHint       func()
}

func startShortcut(terminal view.Terminal) {
	s := &shortcut{terminal: terminal, cancelHint: func() {}}
	s.bind()
	terminal.OnScreen(func(screen term.Screen) {
		s.screen = screen
		s.draw()
	})
	terminal.OnStatus(func(status view.Status) { s.label = status.Keys[backgroundKey] })
	published.Watch(terminal, func(state State) { s.follow(len(state.Foreground) > 0) })
}

func (s *shortcut) follow(running bool) {
	if running == s.running {
		return
	}
	s.running, s.hinting = running, false
	s.bind()
	s.draw()
	s.cancelHint()
	if running {
		s.cancelHint = s.terminal.After(hintDelay, func() {
			s.hinting = true
			s.draw()
		})
	}
}

func (s *shortcut) bind() {
	var do func()
	if s.running {
		do = func() { backgroundAction.Send(s.terminal, plugin.None{}) }
	}
	s.terminal.AddShortcut(keys.Binding{
		Action: backgroundKey, Keys: []string{"ctrl+b"}, Help: "Move the running command to the background",
	}, do)
}

func (s *shortcut) draw() {
	var lines []string
	if s.hinting && s.label != "" {
		lines = []string{" " + s.screen.Theme.Fg(theme.Dim, s.label+" moves the command to the background")}
	}
	s.terminal.SetWidget(protocol.AboveEditor, lines)
}
