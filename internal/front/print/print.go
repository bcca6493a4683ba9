// Package print runs prompts to their end, and writes either the last answer or every event.
package print

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"archimedes/client"
	"archimedes/internal/agent/structured"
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
	// Schema, if set, is what the last answer must fit.
	Schema *structured.Schema

	// latest is the last message that is meant for the person: the model's answer, or a plugin's.
	latest *llm.Message
	// failed says that an error was shown since the last prompt was sent.
	failed atomic.Bool
}

// Run sends the prompts one after another, and stops at the first that fails.
func (r *Runner) Run(prompts []*protocol.Prompt) error {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	agent := client.New(r.Conn, client.Options{Dispatch: func(batch []protocol.Record, deliver func()) {
		if err := r.write(batch); err != nil {
			fail(err)
		}
		deliver()
	}})
	reply, err := r.converse(ctx, agent, prompts)
	agent.Close()
	<-agent.Done()
	if errors.Is(err, client.ErrClosed) {
		err = errors.New("stopped")
	}
	if reply == nil {
		// The last prompt was a command. One such as /review answers by itself, and any other leaves the answer.
		reply = r.latest
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil || reply == nil {
		return err
	}
	return r.answer(reply)
}

func (r *Runner) converse(
	ctx context.Context, agent *client.Client, prompts []*protocol.Prompt,
) (reply *llm.Message, err error) {
	for i, prompt := range prompts {
		if err := slash.Ask(ctx, agent, prompt.Message); err != nil {
			return nil, err
		}
		// A command would take the request for its arguments. It then comes with the first repair.
		if r.Schema != nil && i == len(prompts)-1 && !slash.Meant(prompt.Message) {
			prompt.Message += "\n\n" + r.Schema.Request()
		}
		reply, err = r.send(ctx, agent, prompt)
		if err != nil {
			return nil, err
		}
	}
	if r.Schema == nil {
		return reply, nil
	}
	value, err := r.Schema.Obtain(ctx, agent, reply)
	return &llm.Message{Content: llm.Content{llm.Text(string(value))}}, err
}

// send fails too for a prompt that gets an error and no reply, as from a slash command or a hook, since the engine calls
// that one handled.
func (r *Runner) send(ctx context.Context, agent *client.Client, prompt *protocol.Prompt) (*llm.Message, error) {
	r.failed.Store(false)
	reply, err := agent.Prompt(ctx, prompt)
	if err != nil || reply != nil || !r.failed.Load() {
		return reply, err
	}
	if name, _ := protocol.SplitCommand(prompt.Message); name != "" {
		return nil, errors.New("/" + name + " failed")
	}
	return nil, errors.New("the prompt was not answered")
}

func (r *Runner) write(batch []protocol.Record) (err error) {
	var lines []byte
	for _, record := range batch {
		if r.Report(record) && r.Events && err == nil {
			lines, err = protocol.AppendLine(lines, record)
		}
	}
	if len(lines) == 0 {
		return err
	}
	_, failure := r.Out.Write(lines)
	return cmp.Or(err, failure)
}

// Report tells the person what they should know of a record, and returns whether it belongs in the stream of events.
func (r *Runner) Report(record protocol.Record) bool {
	switch record := record.(type) {
	case *protocol.Response:
		return false
	case *protocol.Warning:
		term.Complain(r.Errors, record.Message)
		return false
	case *protocol.PluginError:
		text, ofCommand := record.Error, record.Event == "command"
		if !ofCommand || !strings.HasPrefix(record.Path, "builtin:") {
			text = record.Path + ": " + text
		}
		term.Complain(r.Errors, text)
		r.failed.CompareAndSwap(false, ofCommand)
		return false
	case *protocol.UIRequest:
		if record.Method == "notify" {
			term.Complain(r.Errors, *record.Message)
			r.failed.CompareAndSwap(false, record.NotifyType == protocol.SeverityError)
		}
		return false
	case *protocol.MessageEnd:
		if m := record.Message; m.Role == llm.RoleAssistant || m.Role == llm.RoleCustom && m.Display {
			r.latest = m
		}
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

func (r *Runner) answer(reply *llm.Message) error {
	if text := reply.Content.Text(); !r.Events && text != "" {
		if r.Terminal {
			text = term.Plain(text)
		}
		if _, err := fmt.Fprintln(r.Out, text); err != nil {
			return err
		}
	}
	if reply.StopReason == llm.StopLength {
		return errors.New("the answer was cut off at the model's output limit")
	}
	return nil
}
