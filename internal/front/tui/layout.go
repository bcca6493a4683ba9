package tui

import (
	"cmp"
	"slices"

	"archimedes/internal/front/tui/transcript"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

// minTranscript is the lines that the transcript keeps while widgets and previews can give way.
const minTranscript = 3

// layout shares out the screen among the parts, and holds the frame that results.
type layout struct {
	core        *core
	window      *ownWindow
	frame       term.Frame
	stopSpinner func()
}

func newLayout(w *ownWindow) *layout { return &layout{core: w.core, window: w, stopSpinner: func() {}} }

// update runs after every message, so its cost must follow the screen and not the transcript.
func (l *layout) update() {
	w, views := l.window, l.core.views
	screen, shown := w.screen(), w.shown()
	views.SetScreen(screen)
	look := views.Look()
	w.transcript.SetHeader(views.Header())
	w.transcript.SetLook(look)
	shown.Transcript().SetLook(look)
	l.animate()
	if !w.display.Fullscreen() {
		// The frame keeps off the top row: when it is erased from there, tmux saves a copy in the scrollback.
		screen.Height = max(screen.Height-1, 1)
	}
	l.core.remote.Follow(screen, look.Expanded, views.Ready(), l.core.describeLook, w.composer.Editor.Text)

	dock, previews := l.dock(screen)
	lines, pictures := l.conversation(shown, screen.Height-len(dock.Lines))
	l.frame = term.Frame{Lines: lines}
	l.frame.Add(dock)
	if scene := l.core.remote.Scene(); len(scene.Overlays) > 0 && l.core.Top() == nil { // none may cover our questions
		l.frame = scene.Float(l.frame, screen)
		pictures, previews = nil, nil
	}
	w.display.PlacePictures(append(pictures, lowered(previews, len(lines))...), l.frame.Caret)
}

func lowered(pictures []transcript.Placed, rows int) []transcript.Placed {
	for i := range pictures {
		pictures[i].At.Y += rows
	}
	return pictures
}

// animate wakes the UI for the next step of the spinner or of a call's clock, unless something else does first.
func (l *layout) animate() {
	l.stopSpinner()
	step := l.window.shown().Transcript().Tick()
	if l.core.busy() && l.window.editing() {
		step = term.SpinnerStep
		if working := l.core.remote.Scene().Working; len(working.Frames) > 1 {
			_, step = working.Spinner(0)
		}
	}
	if step > 0 {
		l.stopSpinner = l.core.After(step, func() {})
	}
}

func (l *layout) conversation(shown *transcript.Viewport, room int) ([]string, []transcript.Placed) {
	w := l.window
	if !w.display.Fullscreen() && shown == w.viewport {
		// A call may change until its plugin has claimed it.
		if l.core.views.Ready() && !l.core.remote.Scene().Loading {
			w.scrollback.Collect(room)
		}
		return w.transcript.Tail(w.transcript.Printed, room), nil
	}
	lines := shown.View(room)
	if bar := l.core.settings.FullscreenScrollbar; bar == "always" || bar == "auto" && shown.Scrolled() {
		lines = shown.WithScrollbar(lines)
	}
	return append(lines, make([]string, room-len(lines))...), shown.Pictures()
}

// dock is everything below the transcript. What has the keyboard gets its room first.
func (l *layout) dock(screen term.Screen) (dock term.Frame, previews []transcript.Placed) {
	views := l.core.views
	if views.Replay() != nil { // the footer and the widgets are about another conversation
		dock = l.focus(screen)
		dock.Lines = dock.Lines[:min(len(dock.Lines), screen.Height)]
		return dock, nil
	}
	footer := views.Footer()
	footer = footer[:min(len(footer), screen.Height/5)]
	screen.Height -= len(footer)
	focus := l.focus(screen)

	spare := screen.Height - len(focus.Lines) - minTranscript
	ifRoom := func(lines []string) []string {
		lines = lines[:min(len(lines), max(spare, 0))]
		spare -= len(lines)
		return lines
	}
	queue := ifRoom(l.queue(screen))
	gap := ifRoom([]string{""})
	above := ifRoom(views.Widgets(protocol.AboveEditor))
	below := ifRoom(views.Widgets(protocol.BelowEditor))
	dock.Lines = slices.Concat(gap, above, queue)
	if strip, placed := l.window.composer.Previews(screen); l.window.editing() && len(strip) <= spare {
		previews = lowered(placed, len(dock.Lines))
		dock.Lines = append(dock.Lines, strip...)
	}
	dock.Add(focus)
	dock.Lines = append(append(dock.Lines, below...), footer...)
	dock.Lines = dock.Lines[:min(len(dock.Lines), screen.Height+len(footer))]
	return dock, previews
}

// focus draws what has the keyboard.
func (l *layout) focus(screen term.Screen) term.Frame {
	if dialog := l.core.Top(); dialog != nil {
		if screen.Height > 16 {
			screen.Height -= minTranscript
		}
		return dialog.View(screen)
	}
	if l.window.finder != nil {
		return l.window.finder.view(l.core.keys, screen)
	}
	switch scene := l.core.remote.Scene(); {
	case scene.Dialog != nil:
		return scene.Dialog.Frame(screen)
	case scene.Editor != nil:
		var frame term.Frame
		status := cmp.Or(l.activity(screen.Theme), screen.Theme.Fg(theme.Accent, l.window.flash))
		if term.Width(status) > 0 {
			frame.Lines = []string{" " + status}
			screen.Height--
		}
		frame.Add(scene.Editor.Frame(screen))
		return frame
	}
	frame := l.editor(screen)
	frame.Lines = append(frame.Lines, l.window.composer.Completion.View(screen, screen.Height-len(frame.Lines))...)
	return frame
}
