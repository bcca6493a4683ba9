package tui

import (
	"errors"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

const (
	// flashTime is also how long the second press of a quit key may take.
	flashTime     = 2 * time.Second
	doubleEscTime = 500 * time.Millisecond
)

// editorKey offers a key to the completions, the plugins, the application and at last the editor.
func (a *App) editorKey(key keys.Key) {
	armed := a.input.armed
	a.input.armed = ""
	is := func(action keys.Action) bool { return a.keys.Is(key, action) }
	switch {
	case a.offerKey(key):
	case is(keys.HistoryPrevious) || is(keys.HistoryNext):
		a.edit(key)
	case a.plugins.shortcut(is):
	case is(keys.Copy) && a.viewport.Selected() != "" && !a.settings.FullscreenCopyOnSelect:
		a.Copy(a.viewport.Selected())
		a.viewport.Deselect()
	case is(keys.Interrupt):
		a.interrupt(armed)
	case is(keys.Clear):
		a.composer.clear()
		a.guardQuit(keys.Clear, armed)
	case is(keys.Exit) && a.composer.editor.Empty():
		a.guardQuit(keys.Exit, armed)
	case is(keys.Submit):
		a.submit(protocol.AsSteer)
	case is(keys.MessageFollowUp):
		a.submit(protocol.AsFollowUp)
	case is(keys.Tab):
		a.complete(true)
	case is(keys.Undo) || !a.act(is):
		a.edit(key)
	}
}

func (a *App) edit(key keys.Key) {
	if a.composer.editor.Key(a.keys, key) {
		a.viewport.Deselect()
		a.complete(false)
	}
}

// act reports whether the key is one of the application's.
func (a *App) act(is func(keys.Action) bool) bool {
	switch {
	case is(keys.ToolsExpand):
		if a.looks.expanded = !a.looks.expanded; a.looks.expanded && !a.fullscreen() {
			a.transcript.RepeatLastCall()
		}
	case is(keys.ThinkingToggle):
		a.looks.hideThinking = !a.looks.hideThinking
	case is(keys.ThinkingCycle):
		a.cycle(&protocol.CycleThinkingLevel{}, "this model does not think")
	case is(keys.ModelCycleForward), is(keys.ModelCycleBackward):
		a.cycle(&protocol.CycleModel{Backward: is(keys.ModelCycleBackward)}, "there is no other model")
	case is(keys.MessageDequeue):
		a.takeBackQueue()
	case is(keys.MessageCopy) && a.viewport.Selected() != "":
		a.Copy(a.viewport.Selected())
	case is(keys.MessageCopy):
		a.runCommand("copy", "")
	case is(keys.ExternalEditor):
		a.editOutside()
	case is(keys.Suspend) && runtime.GOOS != "windows":
		a.release()
		a.suspended = true
		a.effect(tea.Suspend)
	default:
		for _, command := range a.commands {
			if is(command.Action) {
				command.Run(a, "")
				return true
			}
		}
		return false
	}
	return true
}

func (a *App) cycle(command protocol.Record, impossible string) {
	a.Call(command, func(data any) {
		switch data := data.(type) {
		case protocol.CycledModel:
			a.showFlash(data.Model.String())
		case protocol.CycledLevel:
			a.showFlash("thinking: " + string(data.Level))
		default:
			a.showFlash(impossible)
		}
	})
}

// secondPress reports whether an action's key was also the one before, and recent. If not, it is now.
func (a *App) secondPress(action, armed keys.Action, within time.Duration) bool {
	if armed == action && time.Since(a.input.armedAt) < within {
		return true
	}
	a.input.armed, a.input.armedAt = action, time.Now()
	return false
}

func (a *App) guardQuit(action, armed keys.Action) {
	if a.secondPress(action, armed, flashTime) {
		a.Quit()
		return
	}
	a.showFlash(a.keys.Label(action) + " again to quit")
}

func (a *App) interrupt(armed keys.Action) {
	switch {
	case a.transcript.Shells() > 0:
		a.Call(&protocol.AbortBash{}, nil)
	case a.agent.busy():
		a.takeBackQueue()
		a.Call(&protocol.Abort{}, nil)
	case a.viewport.Scrolled() || a.viewport.Selected() != "":
		a.viewport.Deselect()
		a.viewport.ToEnd()
	case a.composer.editor.Empty() && a.secondPress(keys.Interrupt, armed, doubleEscTime):
		a.runCommand(string(a.settings.DoubleEscapeAction), "")
	}
}

func (a *App) takeBackQueue() {
	a.Call(&protocol.ClearQueue{}, func(data any) {
		queues := data.(protocol.Queues)
		a.composer.putBack(strings.Join(append(queues.Steering, queues.FollowUp...), "\n\n"))
	})
}

// runCommand reports whether the application or a view has a slash command of that name.
func (a *App) runCommand(name, arguments string) bool {
	for _, command := range append(a.plugins.commands(), a.commands...) {
		if command.Name == name {
			command.Run(a, arguments)
			return true
		}
	}
	if name == "share" || name == "bug" || name == "llama" {
		a.Fail(errors.New("/" + name + " works only inside Pi"))
		return true
	}
	return false
}
