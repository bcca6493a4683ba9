package tui

import (
	"os"
	"runtime"
	"time"

	"archimedes/internal/front/tui/composer"
	"archimedes/internal/front/tui/display"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/term/keys"
	"archimedes/protocol"
)

const (
	doubleEscTime = 500 * time.Millisecond
	// interruptLag covers an interrupt that reaches us only after the news that it has ended the editor.
	interruptLag = time.Second
)

// actions is what keys do while the editor has the keyboard.
type actions struct {
	core   *core
	window *ownWindow
	sender *sender

	// armed is the action whose key was the last pressed, at armedAt.
	armed   keys.Action
	armedAt time.Time
	// external is the last edit in the user's own editor, if there was one.
	external *composer.External
}

// key offers a key to the completions, the plugins, the application and at last the editor.
func (a *actions) key(key keys.Key) {
	armed := a.armed
	a.armed = ""
	w := a.window
	if taken := w.composer.Completion.Key(key, func() { a.sender.submit(protocol.AsSteer) }); taken {
		return
	}
	is := func(action keys.Action) bool { return a.core.keys.Is(key, action) }
	taken := !is(keys.HistoryPrevious) && !is(keys.HistoryNext) &&
		(a.core.views.Shortcut(key) || a.editorAction(is, armed) || !is(keys.Undo) && a.appAction(is))
	if taken {
		return
	}
	if edited := w.composer.Editor.Key(a.core.keys, key); edited {
		w.viewport.Deselect()
		w.composer.Completion.Update(false)
	}
}

// editorAction reports whether the key sends, clears or leaves the draft.
func (a *actions) editorAction(is func(keys.Action) bool, armed keys.Action) bool {
	w := a.window
	switch {
	case is(keys.Copy) && w.viewport.Selected() != "" && !a.core.settings.FullscreenCopyOnSelect:
		a.core.Copy(w.viewport.Selected())
		w.viewport.Deselect()
	case is(keys.Interrupt):
		a.interrupt(armed)
	case is(keys.Clear):
		w.composer.Clear()
		a.guardQuit(keys.Clear, armed)
	case is(keys.Exit) && w.composer.Editor.Empty():
		a.guardQuit(keys.Exit, armed)
	case is(keys.Submit):
		a.sender.submit(protocol.AsSteer)
	case is(keys.MessageFollowUp):
		a.sender.submit(protocol.AsFollowUp)
	case is(keys.Tab):
		w.composer.Completion.Update(true)
	default:
		return false
	}
	return true
}

// appAction reports whether the key is another of the application's.
func (a *actions) appAction(is func(keys.Action) bool) bool {
	c, w := a.core, a.window
	switch {
	case is(keys.ToolsExpand):
		c.folding.Expanded = !c.folding.Expanded
		if c.folding.Expanded && !w.display.Fullscreen() {
			w.transcript.RepeatLastCall()
		}
	case is(keys.ThinkingToggle):
		c.folding.HideThinking = !c.folding.HideThinking
	case is(keys.ThinkingCycle):
		a.cycleThinking()
	case is(keys.ModelCycleForward), is(keys.ModelCycleBackward):
		a.cycleModel(is(keys.ModelCycleBackward))
	case is(keys.MessageDequeue):
		a.sender.takeBack(&protocol.TakeQueue{})
	case is(keys.MessageCopy) && w.viewport.Selected() != "":
		a.core.Copy(w.viewport.Selected())
	case is(keys.MessageCopy):
		c.runCommand("copy", "")
	case is(keys.HistorySearch):
		w.composer.History.Search()
	case is(keys.ExternalEditor):
		a.editOutside()
	case is(keys.Suspend) && runtime.GOOS != "windows":
		w.display.Lend(display.Suspend)
	default:
		for _, command := range c.builtins {
			if is(command.Action) {
				command.Run(c, "")
				return true
			}
		}
		return false
	}
	return true
}

func (a *actions) cycleThinking() {
	ui.Call(a.core, &protocol.CycleThinkingLevel{}, func(cycled protocol.CycledLevel) {
		if cycled.Level == "" {
			a.window.showFlash("this model does not think")
		} else {
			a.window.showFlash("thinking: " + string(cycled.Level))
		}
	})
}

func (a *actions) cycleModel(backward bool) {
	ui.Call(a.core, &protocol.CycleModel{Backward: backward}, func(cycled protocol.CycledModel) {
		if cycled.Model == nil {
			a.window.showFlash("there is no other model")
		} else {
			a.window.showFlash(cycled.Model.String())
		}
	})
}

// onSecondPress calls do if an action's key was also the one before, and recent. If not, it arms the action.
func (a *actions) onSecondPress(action, armed keys.Action, within time.Duration, do func()) {
	if armed == action && time.Since(a.armedAt) < within {
		do()
	} else {
		a.armed, a.armedAt = action, time.Now()
	}
}

func (a *actions) guardQuit(action, armed keys.Action) {
	a.window.showFlash(a.core.keys.Label(action) + " again to quit")
	a.onSecondPress(action, armed, flashTime, a.window.Quit)
}

func (a *actions) interrupt(armed keys.Action) {
	c, w := a.core, a.window
	switch {
	case w.transcript.Shells() > 0:
		ui.Send(c, &protocol.AbortBash{}, nil)
	case c.busy():
		a.sender.takeBack(&protocol.Stop{})
	case w.viewport.Scrolled() || w.viewport.Selected() != "":
		w.viewport.Deselect()
		w.viewport.ToEnd()
	case w.composer.Editor.Empty():
		a.onSecondPress(keys.Interrupt, armed, doubleEscTime, func() {
			name := c.settings.DoubleEscapeAction
			if ran := c.runCommand(name, ""); !ran && name != "none" {
				c.runCommand("tree", "") // the command's plugin is off
			}
		})
	}
}

// editOutside hands the terminal over to the user's own editor.
func (a *actions) editOutside() {
	c, d := a.core, a.window.display
	external, err := a.window.composer.EditOutside()
	if err != nil {
		c.Fail(err)
		return
	}
	a.external = external
	external.Command.Stdin, external.Command.Stdout, external.Command.Stderr = c.opts.In, c.opts.Out, os.Stderr
	c.opts.HandedOver.Add(1)
	d.Lend(func() { err = external.Command.Run() })
	time.AfterFunc(interruptLag, func() { c.opts.HandedOver.Add(-1) })
	if err := external.Finish(err); err != nil {
		c.Fail(err)
	}
}
