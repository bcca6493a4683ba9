package tui

import (
	"cmp"
	"errors"
	"strings"

	"archimedes/client"
	"archimedes/internal/front/slash"
	"archimedes/internal/front/tui/ui"
	"archimedes/protocol"
)

// sender moves messages between the editor and the engine.
type sender struct {
	core   *core
	window *ownWindow
	// waiting are the prompts of the command line.
	waiting []*protocol.Prompt
}

// submit sends the draft: as a shell command, a slash command, or a prompt that waits its turn if it must.
func (s *sender) submit(delivery protocol.Delivery) {
	w, draft := s.window, s.window.composer
	// A backslash before Enter is the newline of terminals that cannot tell Shift+Enter from Enter.
	if strings.HasSuffix(draft.Editor.BeforeCaret(), `\`) && delivery == protocol.AsSteer {
		draft.Editor.ReplaceBeforeCaret(1, "\n")
		return
	}
	text := strings.TrimRight(draft.Editor.Text(), " \t\n")
	if strings.Trim(text, "! \t\n") == "" {
		return
	}
	draft.History.Remember(text)
	if s.core.keepsFiles() {
		draft.History.Save(text)
	}
	draft.Clear()
	w.viewport.Deselect()
	w.viewport.ToEnd()

	if script, isShell := strings.CutPrefix(text, "!"); isShell {
		script, private := strings.CutPrefix(script, "!")
		command := protocol.Bash{Command: strings.TrimSpace(script), ExcludeFromContext: private}
		w.transcript.StartShell(client.Go(s.core.client, &command, nil), command)
		return
	}
	name, arguments := protocol.SplitCommand(text)
	ran := s.core.runCommand(name, arguments)
	switch {
	case ran:
	case name == "share" || name == "bug" || name == "llama":
		s.core.Fail(errors.New("/" + name + " works only inside Pi"))
	default:
		s.prompt(&protocol.Prompt{Message: text, Images: draft.ImagesIn(text), StreamingBehavior: delivery})
	}
}

// prompt gives the text back if it is a mistyped command, or the engine does not take it.
func (s *sender) prompt(prompt *protocol.Prompt) {
	c := s.core
	stopWaiting := func() {}
	name, _ := protocol.SplitCommand(prompt.Message)
	if name == "" || c.loading() {
		stopWaiting = c.BeginWait()
	}
	giveBack := func(_ protocol.Accepted, err error) {
		stopWaiting()
		if err != nil {
			c.Fail(err)
			s.window.composer.PutBack(prompt.Message)
		}
	}
	if slash.Check(prompt.Message, c.commands()) == nil {
		client.Go(c.client, prompt, giveBack)
		return
	}
	// The list in hand may be from before the plugins had loaded, and this waits for them.
	client.Go(c.client, &protocol.GetCommands{}, func(list protocol.SlashCommands, err error) {
		var own []string
		for _, command := range c.ownCommands() {
			own = append(own, command.Name)
		}
		if err := cmp.Or(err, slash.Check(prompt.Message, list.Commands, own...)); err != nil {
			giveBack(protocol.Accepted{}, err)
		} else {
			client.Go(c.client, prompt, giveBack)
		}
	})
}

// sendWaiting sends the prompts of the command line, once the questions of the start are answered.
func (s *sender) sendWaiting() {
	if len(s.waiting) == 0 || s.core.Top() != nil || s.core.client.Pending() > 0 {
		return
	}
	for _, prompt := range s.waiting {
		prompt.StreamingBehavior = protocol.AsFollowUp
		s.prompt(prompt)
	}
	s.waiting = nil
}

func (s *sender) takeBackQueue() {
	ui.Call(s.core, &protocol.ClearQueue{}, func(queues protocol.Queues) {
		s.window.composer.PutBack(strings.Join(append(queues.Steering, queues.FollowUp...), "\n\n"))
	})
}
