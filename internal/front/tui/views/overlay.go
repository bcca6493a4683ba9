package views

import (
	"strings"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// OpenOverlay replaces the view's earlier overlay, if that is still open.
func (v *terminal) OpenOverlay(onKey func(keys.Key)) view.Overlay { return v.open(onKey) }

func (v *terminal) OpenReplay(onKey func(keys.Key)) view.Replay {
	opened := v.open(onKey)
	opened.Clear()
	return opened
}

func (v *terminal) open(onKey func(keys.Key)) *overlay {
	opened := &overlay{runner: v.runner, onKey: onKey}
	v.onUI(func() {
		v.host.opts.Dialogs.Close(v.overlay)
		v.overlay = opened
		v.host.opts.Dialogs.Open(opened)
	})
	return opened
}

// overlay is a plugin's dialog: its keys go to the plugin, and its frame is whatever the plugin last drew.
type overlay struct {
	runner *runner
	onKey  func(keys.Key)
	frame  term.Frame
	// replay is nil unless it shows a conversation.
	replay *transcript.Viewport
}

func (o *overlay) Draw(frame term.Frame) { o.runner.onUI(func() { o.frame = frame }) }

func (o *overlay) Close() { o.runner.onUI(func() { o.runner.host.opts.Dialogs.Close(o) }) }

func (o *overlay) Clear() {
	o.runner.onUI(func() { o.replay = transcript.NewViewport(o.runner.host.NewTranscript()) })
}

func (o *overlay) Show(events []protocol.Record) {
	o.runner.onUI(func() {
		for _, event := range events {
			o.replay.Transcript().Apply(event)
		}
	})
}

func (o *overlay) Key(key keys.Key) {
	if o.replay == nil || !o.replayKey(key) {
		o.runner.queue.Post(func() { o.onKey(key) })
	}
}

// replayKey leaves the plugin every key while it has a caret.
func (o *overlay) replayKey(key keys.Key) bool {
	bound, folding := o.runner.host.opts.App.Keys(), o.runner.host.opts.Folding
	switch {
	case o.frame.Caret != nil || bound.Is(key, keys.Search):
		return false
	case bound.Is(key, keys.SelectUp):
		o.replay.Scroll(-1)
	case bound.Is(key, keys.SelectDown):
		o.replay.Scroll(1)
	case bound.Is(key, keys.ToolsExpand):
		folding.Expanded = !folding.Expanded
	case bound.Is(key, keys.ThinkingToggle):
		folding.HideThinking = !folding.HideThinking
	default:
		return o.replay.Key(bound, key)
	}
	return true
}

// Paste types the text. An editor cleans it, and keeps its line breaks if it has several lines.
func (o *overlay) Paste(text string) { o.Key(keys.Key{Text: strings.Trim(text, "\r\n")}) }

func (o *overlay) View(term.Screen) term.Frame { return o.frame }
