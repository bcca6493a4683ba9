// Package view is MCP in a terminal: the management panel, the setup panel, and the calls of tools.
package view

import (
	"maps"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/mcp/setup"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// display is the plugin in one terminal.
type display struct {
	terminal view.Terminal
	keys     *keys.Map
	screen   term.Screen
	agent    view.Status
	// state has nil Servers until the plugin has published it.
	state status.State
	// dialog and overlay are nil while nothing is open.
	dialog  dialog
	overlay view.Overlay
	// jobs are the panel's actions that have yet to be answered. They outlast it.
	jobs   []job
	born   time.Time
	untick func()
}

// dialog is what the overlay shows.
type dialog interface {
	key(keys.Key)
	// sheet gets the room inside the box.
	sheet(term.Screen) sheet
}

// job is an action, with the words for it while it is under way.
type job struct{ action, server, doing string }

// Start sets the view up.
func Start(terminal view.Terminal) {
	v := &display{terminal: terminal, keys: keys.Default(false), born: time.Now(), untick: func() {}}
	v.claimCalls()
	terminal.OnScreen(func(screen term.Screen) { v.screen = screen; v.draw() })
	terminal.OnStatus(func(agent view.Status) { v.agent = agent })
	status.Published.Watch(terminal, v.takeState)
	status.Outcomes.Watch(terminal, v.takeNews)
	setup.Outcomes.Watch(terminal, v.takeSetupNews)
	terminal.AddCommand("mcp",
		"[setup|status|tools|prompts|reconnect|enable|disable|auth|logout] · Manage MCP servers", v.command)
}

func (v *display) claimCalls() {
	claim := view.Claim{
		Tools: append(slices.Collect(maps.Keys(v.state.Direct)), status.ID), Details: []string{"server", "tool"},
	}
	v.terminal.ClaimCalls(claim, func(call view.ToolView, screen term.Screen) []string {
		return drawCall(call, v.state.Direct, v.agent.Keys[keys.ToolsExpand], screen)
	})
}

func (v *display) command(arguments string) {
	verb, name, _ := strings.Cut(strings.TrimSpace(arguments), " ")
	verb = strings.ToLower(verb)
	name = strings.TrimSpace(name)
	switch {
	case name == "" && (verb == "" || verb == "panel"):
		v.openPanel()
	case name == "" && verb == "setup":
		v.openSetup()
	default:
		// The loader opens first, so that the form which follows lies above it.
		if (verb == "auth" || verb == "login") && v.server(name).SignsIn {
			v.open(&loader{display: v, name: name})
		}
		status.Command.Send(v.terminal, arguments)
	}
	v.draw()
}

func (v *display) server(name string) status.Server {
	if at := slices.IndexFunc(v.state.Servers, func(s status.Server) bool { return s.Name == name }); at >= 0 {
		return v.state.Servers[at]
	}
	return status.Server{}
}

func (v *display) takeState(state status.State) {
	before := v.state
	v.state = state
	if !maps.Equal(before.Direct, state.Direct) {
		v.claimCalls()
	}
	if p, ok := v.dialog.(*panel); ok {
		p.follow(before)
	}
	v.draw()
}

func (v *display) takeSetupNews(news setup.News) {
	if w, ok := v.dialog.(*wizard); ok {
		w.take(news)
	} else {
		v.notify(notice{news.Message, news.Failed})
	}
	v.draw()
}

func (v *display) takeNews(news status.News) {
	defer v.draw()
	at := slices.IndexFunc(v.jobs, func(j job) bool { return j.action == news.Action })
	if at >= 0 {
		v.jobs = slices.Delete(v.jobs, at, at+1)
	}
	if p, ok := v.dialog.(*panel); ok {
		p.take(news)
	} else if at >= 0 {
		v.notify(notice{news.Message, news.Failed})
	} else if _, loading := v.dialog.(*loader); loading && news.Action == status.Command.Name {
		v.close()
	}
}

func (v *display) notify(n notice) {
	if n.failed {
		v.terminal.Notify(protocol.SeverityError, n.text)
	} else if n.text != "" {
		v.terminal.Notify(protocol.SeverityInfo, n.text)
	}
}

func (v *display) open(d dialog) {
	v.dialog = d
	if v.overlay != nil {
		return
	}
	v.overlay = v.terminal.OpenOverlay(func(key keys.Key) {
		if v.dialog != nil {
			v.dialog.key(key)
			v.draw()
		}
	})
}

func (v *display) close() {
	v.overlay.Close()
	v.dialog, v.overlay = nil, nil
}

// draw comes again while there is a spinner or an age on screen.
func (v *display) draw() {
	v.untick()
	if v.dialog == nil {
		return
	}
	inner := v.screen.Narrower(term.BoxMargin)
	inner.Height = max(min(inner.Height-outside, maxHeight), minHeight)
	shown, again := v.dialog.sheet(inner), time.Minute
	if shown.spins {
		again = term.SpinnerStep
	}
	v.overlay.Draw(shown.frame(v.screen))
	v.untick = v.terminal.After(again, v.draw)
}

// loader stands for a typed sign-in while its form does not.
type loader struct {
	*display
	name string
}

func (l *loader) key(key keys.Key) {
	if l.keys.Is(key, keys.SelectCancel) {
		status.CancelSignIn.Send(l.terminal, l.name)
		l.close()
	}
}

func (l *loader) sheet(s term.Screen) sheet {
	shown := sheet{title: "MCP", hints: []string{"esc", "cancel"}, spins: true}
	shown.content.Lines = []string{l.progress(signingIn(l.name), s)}
	return shown
}

func signingIn(name string) string { return "Signing in to " + name }
