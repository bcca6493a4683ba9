// Package view draws the changed files in a terminal: a line above the editor, and a dialog to review them in.
package view

import (
	"strconv"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/list"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// all chooses every file.
var all changes.Choice

type display struct {
	terminal view.Terminal
	screen   term.Screen
	state    changes.State
	running  bool

	// overlay is nil while the dialog is closed.
	overlay view.Overlay
	files   list.List[changes.File]
	// preview may be that of another file, until the selected one's arrives. The dialog shows page lines from top.
	preview   changes.Preview
	top, page int
}

// Show is the plugin's View.
func Show(terminal view.Terminal) {
	v := &display{terminal: terminal}
	v.files.Describe = describe
	terminal.OnScreen(func(screen term.Screen) {
		v.screen = screen
		v.draw()
	})
	terminal.OnStatus(func(status view.Status) {
		if v.running != status.Running {
			v.running = status.Running
			v.draw()
		}
	})
	changes.Published.Watch(terminal, v.take)
	terminal.OnEvent(func(event protocol.Record) {
		if _, ok := event.(*protocol.Response); ok && len(v.state.Files) > 0 {
			changes.List.Send(terminal, all) // the person's shell command may have changed them
		}
	})
	offerPrompts(terminal)
	terminal.AddCommand("changes", "Review the files that the agent changed", v.open)
}

func (v *display) take(state changes.State) {
	selected, _ := v.files.Selected()
	v.state = state
	v.files.SetItems(state.Files)
	v.files.Select(func(file changes.File) bool { return file.ID == selected.ID })
	switch {
	case len(state.Files) == 0:
		v.close()
	case state.Preview != nil:
		if state.Preview.ID != v.preview.ID {
			v.top = 0
		}
		v.preview = *state.Preview
	case v.overlay != nil:
		v.actOnSelected(changes.Diff.Send)
	}
	v.draw()
}

func (v *display) open(string) {
	if len(v.state.Files) == 0 {
		changes.Tell.Send(v.terminal, all) // only the plugin knows whether a command or a job is changing any
		return
	}
	// The files may have been edited since they were listed. The new list brings a preview after it.
	changes.List.Send(v.terminal, all)
	v.files.MoveTo(0)
	v.overlay, v.preview = v.terminal.OpenOverlay(v.key), changes.Preview{}
	v.draw()
}

func (v *display) close() {
	if v.overlay != nil {
		v.overlay.Close()
		v.overlay = nil
	}
}

func (v *display) key(key keys.Key) {
	if v.overlay == nil {
		return
	}
	switch key.Name {
	case "escape", "ctrl+c", "q":
		v.close()
	case "up", "k":
		v.move(v.files.Len() - 1)
	case "down", "j":
		v.move(1)
	case "pageup":
		v.top -= v.page
	case "pagedown", "space":
		v.top += v.page
	case "a":
		v.actOnSelected(changes.Accept.Send)
	case "r":
		v.actOnSelected(changes.Revert.Send)
	case "shift+a":
		changes.Accept.Send(v.terminal, all)
	case "shift+r":
		changes.Revert.Send(v.terminal, all)
	case "u":
		changes.Undo.Send(v.terminal, all)
	case "shift+u":
		changes.Redo.Send(v.terminal, all)
	}
	v.draw()
}

func (v *display) move(rows int) {
	v.files.MoveTo((v.files.Cursor() + rows) % v.files.Len())
	v.actOnSelected(changes.Diff.Send)
}

func (v *display) actOnSelected(send func(view.Terminal, changes.Choice)) {
	if file, ok := v.files.Selected(); ok {
		send(v.terminal, changes.Choice{File: strconv.Itoa(file.ID)})
	}
}

func (v *display) draw() {
	switch {
	case v.screen.Theme == nil:
	case v.overlay != nil:
		v.terminal.SetWidget(protocol.AboveEditor, nil)
		v.overlay.Draw(v.dialog())
	case len(v.state.Files) > 0:
		v.terminal.SetWidget(protocol.AboveEditor, []string{widget(v.state, v.screen)})
	default:
		v.terminal.SetWidget(protocol.AboveEditor, nil)
	}
}
