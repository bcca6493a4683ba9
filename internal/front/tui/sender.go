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
	// editsFollowUp says that the draft was taken back from the follow-ups, to which it then returns.
	editsFollowUp bool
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
	if s.editsFollowUp {
		delivery, s.editsFollowUp = protocol.AsFollowUp, false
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

// takeBack puts the queued messages that a command yields into the editor, where their images' markers still hold.
func (s *sender) takeBack(command protocol.Command[protocol.QueuedMessages]) {
	ui.Call(s.core, command, func(queued protocol.QueuedMessages) {
		var texts []string
		for _, message := range queued.Messages {
			texts = append(texts, message.Text)
		}
		// Steering comes first, so these are all follow-ups.
		if len(texts) > 0 && queued.Messages[0].Queue == protocol.AsFollowUp && s.window.composer.Editor.Empty() {
			s.editsFollowUp = true
		}
		s.window.composer.PutBack(strings.Join(texts, "\n\n"))
	})
}

// checkDraft follows every update. A draft that has been emptied, or has outlasted the run, is no follow-up any more.
func (s *sender) checkDraft() {
	s.editsFollowUp = s.editsFollowUp && s.core.busy() && !s.window.composer.Editor.Empty()
}
