// Package print runs prompts to their end, and writes either the last answer or every event.
package print

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"archimedes/internal/front/slash"
	"archimedes/internal/term"
	"archimedes/llm"
	"archimedes/protocol"
)

// Runner is a client with nobody at it.
type Runner struct {
	Conn   protocol.Conn
	Out    io.Writer
	Errors io.Writer
	// Events writes each event as a line of JSON, in place of the answer.
	Events bool
	// Terminal says that Out would obey escape sequences.
	Terminal bool

	reply    *llm.Message
	commands []protocol.SlashCommand
	// finished is set when the prompt in hand has settled, or needed no run. A command that starts a run may be
	// answered only after that.
	finished, answered bool
	err                error
}

// Run sends the prompts one after another, and stops at the first that fails.
func (r *Runner) Run(prompts []*protocol.Prompt) error {
	defer r.Conn.Close()
	for _, prompt := range prompts {
		if err := r.checkCommand(prompt.Message); err != nil {
			return err
		}
		if err := r.send(prompt); err != nil {
			return err
		}
		if r.reply != nil && r.reply.Failed() {
			return errors.New(cmp.Or(r.reply.ErrorMessage, string(r.reply.StopReason)))
		}
	}
	return r.answer()
}

func (r *Runner) checkCommand(text string) error {
	if !slash.Meant(text) {
		return nil
	}
	if err := r.send(&protocol.GetCommands{}); err != nil {
		return err
	}
	return slash.Check(text, r.commands)
}

func (r *Runner) send(command protocol.Record) error {
	r.finished, r.answered, r.reply = false, false, nil
	r.Conn.Send(command.Type(), command)
	for (!r.finished || !r.answered) && r.err == nil {
		records := r.Conn.Receive()
		if records == nil {
			return errors.New("stopped")
		}
		r.take(records)
	}
	return r.err
}

func (r *Runner) take(records []protocol.Record) {
	var lines []byte
	for _, record := range records {
		if r.note(record) && r.Events && r.err == nil {
			lines, r.err = protocol.AppendLine(lines, record)
		}
	}
	if len(lines) > 0 {
		_, err := r.Out.Write(lines)
		r.err = cmp.Or(r.err, err)
	}
}

// note follows the run, and reports whether the record belongs in the stream of events.
func (r *Runner) note(record protocol.Record) bool {
	switch record := record.(type) {
	case *protocol.Response:
		if r.answered = true; !record.Success {
			r.err = errors.New(record.Error)
		}
		if list, ok := record.Data.(protocol.SlashCommands); ok {
			r.commands, r.finished = list.Commands, true
		}
		r.finished = r.finished || record.Data == protocol.Accepted{Disposition: protocol.Handled}
		return false
	case *protocol.Warning:
		term.Complain(r.Errors, record.Message)
		return false
	case *protocol.PluginError:
		term.Complain(r.Errors, record.Path+": "+record.Error)
		return false
	case *protocol.UIRequest:
		if record.Method == "notify" {
			term.Complain(r.Errors, *record.Message)
		}
		return false
	case *protocol.MessageEnd:
		if record.Message.Role == llm.RoleAssistant {
			r.reply = record.Message
		}
	case *protocol.AgentSettled:
		r.finished = true
	case *protocol.RetryStart:
		r.explain(fmt.Sprintf("%s; retry %d of %d in %s", record.ErrorMessage, record.Attempt, record.MaxAttempts,
			time.Duration(record.DelayMs)*time.Millisecond))
	case *protocol.CompactionEnd:
		r.explain(record.ErrorMessage)
	}
	return true
}

// explain tells what a reader of the events would see for themselves.
func (r *Runner) explain(message string) {
	if !r.Events && message != "" {
		term.Complain(r.Errors, message)
	}
}

func (r *Runner) answer() error {
	if r.reply == nil {
		return nil
	}
	if text := r.reply.Content.Text(); !r.Events && text != "" {
		if r.Terminal {
			text = term.Plain(text)
		}
		if _, err := fmt.Fprintln(r.Out, text); err != nil {
			return err
		}
	}
	if r.reply.StopReason == llm.StopLength {
		return errors.New("the answer was cut off at the model's output limit")
	}
	return nil
}
