// Package views runs the terminal halves of the plugins, and holds what they put on display. It needs no transcript or
// editor of ours, so it also serves inside another program's terminal UI.
package views

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"archimedes/client"
	"archimedes/internal/front/slash"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// Surface is the transcript, the editor and the terminal that views and dialogs write to. Its methods never wait.
type Surface interface {
	Note(severity protocol.Severity, message string)
	// The others are those of view.Terminal.
	Signal(sequence string)
	Insert(text string)
	Attach(image llm.Block, replacing string)
}

// Options are the parts of the application that views reach.
type Options struct {
	App     ui.App
	Surface Surface
	Dialogs *ui.Stack
	// Agent has what the plugins in the engine have published.
	Agent *client.Status
	// Folding is shared with the overlays that show a conversation.
	Folding *transcript.Folding
	// Warn shows a problem, unless it has just done so.
	Warn func(...error)
	// Remote is what Pi's extensions draw.
	Remote *remote.Layer
	// TextsChanged says that Texts has another answer now.
	TextsChanged func()
}

// Host belongs to the UI's goroutine.
type Host struct {
	opts  Options
	views []*terminal
	stop  context.CancelFunc
	// shown is closed once the first frame is out.
	shown chan struct{}
	// screen and status are what the views were last told.
	screen term.Screen
	status view.Status

	// Style is for others to read.
	Style Style
}

// Style is what the views have made of the application's own parts.
type Style struct {
	Header   []string
	Border   term.Border
	Thinking view.ThinkingStyle
	// Edition counts the changes of the tools' renderers.
	Edition int
}

// NewHost has no view until Restart.
func NewHost(opts Options) *Host {
	return &Host{opts: opts, stop: func() {}, shown: make(chan struct{})}
}

// Shown says, once, that the first frame is out. The views' slow work waits for that.
func (h *Host) Shown() { close(h.shown) }

// Restart replaces the views by new ones, with the settings as they are now. They end with ctx.
func (h *Host) Restart(ctx context.Context, screen term.Screen, status view.Status) {
	h.stop()
	for _, old := range h.views {
		h.opts.Dialogs.Close(old.overlay)
	}
	ctx, h.stop = context.WithCancel(ctx)
	h.views = nil
	h.screen, h.status = screen, status
	h.Style = Style{
		Border: term.Ruled(), Edition: h.Style.Edition + 1,
		Thinking: view.ThinkingStyle{Label: "Thinking...", LabelColor: theme.RGB{255, 215, 0}},
	}
	enabled, _ := h.opts.App.Home().Plugins.Enabled(h.opts.App.Settings()) // the engine reports their problems
	for _, configured := range enabled {
		if configured.View != nil {
			h.views = append(h.views, startView(ctx, h, configured))
		}
	}
}

// Ready reports whether all that the views register at their start is in place.
func (h *Host) Ready() bool {
	return !slices.ContainsFunc(h.views, func(v *terminal) bool { return !v.ready })
}

// tell runs a job on every view's own goroutine.
func (h *Host) tell(job func(*listeners)) {
	for _, v := range h.views {
		v.queue.Post(func() { job(&v.listeners) })
	}
}

// SetScreen tells the views, if it has changed.
func (h *Host) SetScreen(screen term.Screen) {
	if screen != h.screen {
		h.screen = screen
		h.tell(func(l *listeners) { l.setScreen(screen) })
	}
}

// SetStatus tells the views, if it has changed.
func (h *Host) SetStatus(status view.Status) {
	if !reflect.DeepEqual(status, h.status) {
		h.status = status
		h.tell(func(l *listeners) { l.setStatus(status) })
	}
}

// TellEvent passes on a record of the agent's.
func (h *Host) TellEvent(event protocol.Record) {
	h.tell(func(l *listeners) { notify(l.events, event) })
}

// TellKey says that the person has pressed some key.
func (h *Host) TellKey() { h.tell(func(l *listeners) { notify(l.keys, struct{}{}) }) }

// TellPaste passes on text that is in the editor by now.
func (h *Host) TellPaste(text string) { h.tell(func(l *listeners) { notify(l.pastes, text) }) }

// Header returns the lines at the start of the transcript.
func (h *Host) Header() []string {
	if header := h.opts.Remote.Scene().Header; header != nil {
		return header.Lines
	}
	return h.Style.Header
}

// Footer returns the lines at the bottom of the screen.
func (h *Host) Footer() (lines []string) {
	if footer := h.opts.Remote.Scene().Footer; footer != nil {
		return footer.Lines
	}
	for _, v := range h.views {
		lines = append(lines, v.footer...)
	}
	return lines
}

// Texts returns the views' own status texts.
func (h *Host) Texts() (texts []string) {
	for _, v := range h.views {
		if v.text != "" {
			texts = append(texts, v.text)
		}
	}
	return texts
}

// Widgets returns what the views have drawn for a place, and then the plain widgets of plugins that have no view.
func (h *Host) Widgets(place protocol.Place) (lines []string) {
	for _, v := range h.views {
		lines = append(lines, v.widgets[place]...)
	}
	if scene := h.opts.Remote.Scene(); place == protocol.BelowEditor {
		lines = append(lines, scene.Below...)
	} else {
		lines = append(lines, scene.Above...)
	}
	plain := h.opts.Agent.Widgets
	for _, key := range slices.Sorted(maps.Keys(plain)) {
		hasView := slices.ContainsFunc(h.views, func(v *terminal) bool { return v.plugin.ID == key })
		if hasView || (plain[key].Place == protocol.BelowEditor) != (place == protocol.BelowEditor) {
			continue
		}
		for _, line := range plain[key].Lines {
			lines = append(lines, " "+strings.ReplaceAll(term.Clean(line), "\n", " "))
		}
	}
	return lines
}

// Commands returns the views' slash commands, but for those whose names the engine gives to one of the user's.
func (h *Host) Commands() (commands []ui.Command) {
	for _, v := range h.views {
		commands = append(commands, v.commands...)
	}
	listed := cmp.Or(h.opts.Agent.Commands, new(protocol.SlashCommands)).Commands
	return slices.DeleteFunc(commands, func(own ui.Command) bool {
		engines, found := slash.Find(own.Name, listed)
		return found && engines.SourceInfo.Source != "builtin"
	})
}

// Shortcut reports whether a view has taken the key.
func (h *Host) Shortcut(key keys.Key) bool {
	if h.opts.Remote.Shortcut(key) {
		return true
	}
	for _, v := range h.views {
		for action, do := range v.shortcuts {
			if do != nil && h.opts.App.Keys().Is(key, action) {
				v.queue.Post(do)
				return true
			}
		}
	}
	return false
}

// ShortcutKeys returns the keys that Shortcut would take.
func (h *Host) ShortcutKeys() (names []string) {
	for _, v := range h.views {
		for _, binding := range h.opts.App.Keys().Bindings() {
			if v.shortcuts[binding.Action] != nil {
				names = append(names, binding.Keys...)
			}
		}
	}
	return names
}

// Tools returns those whose calls some view draws.
func (h *Host) Tools() (names []string) {
	for _, v := range h.views {
		names = slices.Concat(names, slices.Sorted(maps.Keys(v.renderers)), v.claim.Tools)
	}
	return names
}

// Extended returns those of the Tools to whose calls a view only adds lines.
func (h *Host) Extended() (names []string) {
	return slices.DeleteFunc(h.Tools(), func(name string) bool { return !h.Extends(name) })
}

// Extends reports whether a tool is among the Extended.
func (h *Host) Extends(name string) bool {
	for _, v := range h.views {
		if v.renderers[name] != nil {
			return slices.Contains(v.extended, name)
		}
	}
	return false
}

// ToolTitle returns "" unless a view has given the tool a title.
func (h *Host) ToolTitle(name string) (title string) {
	for _, v := range h.views {
		title = cmp.Or(title, v.titles[name])
	}
	return title
}

// RenderTool draws a call's result, and reports false if no view does. See transcript.Helpers.
func (h *Host) RenderTool(call view.ToolView, screen term.Screen, done func([]string)) bool {
	for _, v := range h.views {
		if draw := v.renderers[call.Name]; draw != nil {
			v.render(func() []string { return draw(call, screen) }, done)
			return true
		}
	}
	return false
}

// RenderClaimed is RenderTool for a whole call, with its heading.
func (h *Host) RenderClaimed(call view.ToolView, screen term.Screen, done func([]string)) bool {
	subject := remote.Subject{Width: screen.Width, Expanded: call.Expanded, Call: &remote.Call{
		ID: call.ID, Name: call.Name, Args: call.Args, Result: call.Result, Running: call.Running, Failed: call.Failed,
	}}
	if h.opts.Remote.Render(subject, done) {
		return true
	}
	for _, v := range h.views {
		if draw := v.drawClaim; v.claim.Covers(call) {
			v.render(func() []string { return draw(call, screen) }, done)
			return true
		}
	}
	return false
}
