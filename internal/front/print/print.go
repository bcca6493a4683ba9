// Package print runs prompts to their end, and writes either the last answer or every event.
package print

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"archimedes/client"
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
	reply, err := converse(ctx, agent, prompts)
	agent.Close()
	<-agent.Done()
	if errors.Is(err, client.ErrClosed) {
		err = errors.New("stopped")
	}
	if err := cmp.Or(context.Cause(ctx), err); err != nil || reply == nil {
		return err
	}
	return r.answer(reply)
}

func converse(ctx context.Context, agent *client.Client, prompts []*protocol.Prompt) (reply *llm.Message, err error) {
	for _, prompt := range prompts {
		if err := slash.Ask(ctx, agent, prompt.Message); err != nil {
			return nil, err
		}
		reply, err = agent.Prompt(ctx, prompt)
		if err != nil {
			return nil, err
		}
	}
	return reply, nil
}

func (r *Runner) write(batch []protocol.Record) (err error) {
	var lines []byte
	for _, record := range batch {
		if r.report(record) && r.Events && err == nil {
			lines, err = protocol.AppendLine(lines, record)
		}
	}
	if len(lines) == 0 {
		return err
	}
	_, failure := r.Out.Write(lines)
	return cmp.Or(err, failure)
}

// report tells the person what they should know of a record, and returns whether it belongs in the stream of events.
func (r *Runner) report(record protocol.Record) bool {
	switch record := record.(type) {
	case *protocol.Response:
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
