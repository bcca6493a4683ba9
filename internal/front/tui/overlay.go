package tui

import (
	"slices"
	"strings"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/plugin"
	"archimedes/protocol"
)

// OpenOverlay replaces the view's earlier overlay, if that is still open.
func (v *view) OpenOverlay(onKey func(keys.Key)) plugin.Overlay { return v.open(onKey) }

func (v *view) OpenReplay(onKey func(keys.Key)) plugin.Replay {
	opened := v.open(onKey)
	opened.Clear()
	return opened
}

func (v *view) open(onKey func(keys.Key)) *overlay {
	opened := &overlay{view: v, onKey: onKey}
	v.onUI(func(a *App) {
		a.Close(v.overlay)
		v.overlay = opened
		a.Open(opened)
	})
	return opened
}

// overlay is a plugin's dialog: its keys go to the plugin, and its frame is whatever the plugin last drew.
type overlay struct {
	view  *view
	onKey func(keys.Key)
	frame term.Frame
	// replay and viewport are nil unless it shows a conversation.
	replay   *transcript.Transcript
	viewport *transcript.Viewport
}

func (o *overlay) Draw(frame term.Frame) { o.view.onUI(func(*App) { o.frame = frame }) }

func (o *overlay) Close() { o.view.onUI(func(a *App) { a.Close(o) }) }

func (o *overlay) Clear() {
	o.view.onUI(func(a *App) {
		o.replay = a.newTranscript()
		o.viewport = transcript.NewViewport(o.replay)
	})
}

func (o *overlay) Show(events []protocol.Record) {
	o.view.onUI(func(*App) {
		for _, event := range events {
			o.replay.Apply(event)
		}
	})
}

func (o *overlay) Key(key keys.Key) {
	if o.replay == nil || !o.replayKey(o.view.app, key) {
		o.view.post(func() { o.onKey(key) })
	}
}

// replayKey leaves the plugin every key while it has a caret.
func (o *overlay) replayKey(a *App, key keys.Key) bool {
	switch is := func(action keys.Action) bool { return a.keys.Is(key, action) }; {
	case o.frame.Caret != nil || is(keys.Search):
		return false
	case is(keys.SelectUp):
		o.viewport.Scroll(-1)
	case is(keys.SelectDown):
		o.viewport.Scroll(1)
	case is(keys.ToolsExpand):
		a.looks.expanded = !a.looks.expanded
	case is(keys.ThinkingToggle):
		a.looks.hideThinking = !a.looks.hideThinking
	default:
		return a.scrollKey(key)
	}
	return true
}

// Paste types the text. An editor cleans it, and keeps its line breaks if it has several lines.
func (o *overlay) Paste(text string) { o.Key(keys.Key{Text: strings.Trim(text, "\r\n")}) }

func (o *overlay) View(term.Screen) term.Frame { return o.frame }

// stage returns the conversation on display, which is the agent's own unless a replay is open.
func (a *App) stage() (*transcript.Transcript, *transcript.Viewport) {
	for _, dialog := range slices.Backward(a.dialogs) {
		if o, ok := dialog.(*overlay); ok && o.replay != nil {
			return o.replay, o.viewport
		}
	}
	return a.transcript, a.viewport
}
