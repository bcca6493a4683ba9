package tui

import (
	"slices"
	"strings"

	"archimedes/internal/front/slash"
	"archimedes/protocol"
)

// submit sends the draft: as a shell command, a slash command, or a prompt that waits its turn if it must.
func (a *App) submit(delivery protocol.Delivery) {
	c := &a.composer
	// A backslash before Enter is the newline of terminals that cannot tell Shift+Enter from Enter.
	if before := c.editor.BeforeCaret(); strings.HasSuffix(before, `\`) && delivery == protocol.AsSteer {
		c.editor.ReplaceBeforeCaret(1, "\n")
		return
	}
	text := strings.TrimRight(c.editor.Text(), " \t\n")
	if strings.Trim(text, "! \t\n") == "" {
		return
	}
	c.remember(text)
	c.clear()
	a.viewport.Deselect()
	a.viewport.ToEnd()

	if script, isShell := strings.CutPrefix(text, "!"); isShell {
		script, private := strings.CutPrefix(script, "!")
		a.runShell(protocol.Bash{Command: strings.TrimSpace(script), ExcludeFromContext: private})
		return
	}
	if name, arguments := protocol.SplitCommand(text); name == "" || !a.runCommand(name, arguments) {
		a.prompt(&protocol.Prompt{Message: text, Images: c.imagesIn(text), StreamingBehavior: delivery})
	}
}

// prompt gives the text back if it is a mistyped command, or the engine does not take it.
func (a *App) prompt(prompt *protocol.Prompt) {
	giveBack := func(_ any, err error) {
		if err != nil {
			a.Fail(err)
			a.composer.putBack(prompt.Message)
		}
	}
	if slash.Check(prompt.Message, a.agent.commands) == nil {
		a.link.call(prompt, giveBack)
		return
	}
	// The list in hand may be from before the plugins had loaded.
	fetch(a, &protocol.GetCommands{}, func(list protocol.SlashCommands) {
		var own []string
		for _, command := range slices.Concat(a.commands, a.plugins.commands()) {
			own = append(own, command.Name)
		}
		if err := slash.Check(prompt.Message, list.Commands, own...); err != nil {
			giveBack(nil, err)
		} else {
			a.link.call(prompt, giveBack)
		}
	})
}

// sendWaitingPrompts sends those of the command line, once the questions of the start are answered.
func (a *App) sendWaitingPrompts() {
	if len(a.opts.Prompts) == 0 || len(a.dialogs) > 0 || len(a.link.waiting) > 0 {
		return
	}
	for _, prompt := range a.opts.Prompts {
		prompt.StreamingBehavior = protocol.AsFollowUp
		a.prompt(prompt)
	}
	a.opts.Prompts = nil
}

func (a *App) runShell(command protocol.Bash) {
	var id string
	id = a.link.call(&command, func(data any, err error) {
		result, _ := data.(protocol.BashResult)
		if err != nil {
			result.Output = err.Error()
		}
		a.transcript.EndShell(id, result)
		a.plugins.tell(&protocol.Response{Command: command.Type(), Success: err == nil, Data: data})
		a.catchUp(newState, 0, nil)
	})
	a.transcript.StartShell(id, command)
}
