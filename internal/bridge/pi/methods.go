package pi

import (
	"context"
	"errors"
	"reflect"

	"archimedes/internal/bridge/pi/guest"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/tool"
)

// Call is a use of any tool of Pi's.
type Call struct {
	ID       string      `json:"id"`
	Name     string      `json:"name"`
	Args     jsonx.Value `json:"args"`
	ReadOnly bool        `json:"readOnly,omitzero"`
}

// Outcome is a call's result so far.
type Outcome struct {
	tool.Result
	Failed bool `json:"isError"`
	Final  bool `json:"final,omitzero"`
}

func (o Outcome) result() tool.Result {
	o.IsError = o.Failed
	return o.Result
}

// Ended is a call that has run.
type Ended struct {
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
}

// Amended has an outcome if the plugins have changed it.
type Amended struct {
	Outcome *Outcome `json:"outcome,omitzero"`
}

// Drawing asks for the lines of a call. It runs until its outcome is final.
type Drawing struct {
	Call     Call    `json:"call"`
	Outcome  Outcome `json:"outcome"`
	Expanded bool    `json:"expanded"`
	Width    int     `json:"width"`
}

// Output is a piece of what a command of Pi's prints, after what was held back of the piece before.
type Output struct {
	Text  string `json:"text"`
	Final bool   `json:"final"`
}

// Masked is an Output without its secrets. Held is an end that may be the start of one.
type Masked struct {
	Text string `json:"text"`
	Held string `json:"held"`
}

// Methods are what the adapter may call, for their signatures.
func Methods() calls.Table { return new(child).methods() }

func (c *child) methods() calls.Table {
	t := calls.Table{}
	calls.Do(t, "begin", func(context.Context, calls.None) error {
		c.begin()
		return nil
	})
	calls.Do(t, "command", func(_ context.Context, command Command) error {
		defer c.offer()
		return c.guest.Command(command.Name, command.Arguments)
	})
	calls.Handle(t, "beforeRun", func(ctx context.Context, prompt *llm.Message) ([]*llm.Message, error) {
		defer c.offer()
		return c.guest.BeforeRun(ctx, prompt), nil
	})
	calls.Handle(t, "mayNavigate", func(ctx context.Context, entryID string) (bool, error) {
		err := c.guest.BeforeNavigate(ctx, entryID)
		if errors.Is(err, plugin.ErrDismissed) {
			return false, nil
		}
		return true, err
	})
	c.serveMoments(t)

	calls.Handle(t, "prepare", func(_ context.Context, call Call) (jsonx.Value, error) {
		return c.guest.Calls.Prepare(call.Name, call.Args)
	})
	calls.Handle(t, "vet", func(ctx context.Context, call Call) (guest.Vetted, error) {
		return c.guest.Calls.Vet(ctx, tool.Call{ID: call.ID, Name: call.Name, Args: call.Args}, call.ReadOnly)
	})
	calls.Handle(t, "dryRun", func(ctx context.Context, call Call) (jsonx.Value, error) {
		return c.guest.Calls.DryRun(ctx, call.Name, call.Args)
	})
	calls.Stream(t, "run", c.run)
	calls.Handle(t, "amend", c.amend)
	calls.Do(t, "loadSecrets", func(ctx context.Context, command string) error {
		c.guest.Secrets().LoadFor(ctx, command)
		return nil
	})
	calls.Handle(t, "mask", c.mask)
	calls.Handle(t, "draw", func(ctx context.Context, d Drawing) ([]string, error) { return c.terminal.draw(ctx, d) })
	return t
}

func (c *child) run(ctx context.Context, call Call, send func(Outcome) error) error {
	progress := func(partial tool.Result) { _ = send(Outcome{Result: partial}) } // it never fails
	result := c.guest.Calls.Run(ctx, tool.Call{ID: call.ID, Name: call.Name, Args: call.Args, Progress: progress})
	c.offer() // a tool may bring others
	return send(Outcome{Result: result, Failed: result.IsError, Final: true})
}

func (c *child) amend(ctx context.Context, ended Ended) (Amended, error) {
	before := ended.Outcome.result()
	if after := c.guest.Calls.Amend(ctx, ended.ID, before); !reflect.DeepEqual(before, after) {
		return Amended{&Outcome{Result: after, Failed: after.IsError}}, nil
	}
	return Amended{}, nil
}

func (c *child) mask(_ context.Context, output Output) (Masked, error) {
	stream := secret.Stream{Set: c.guest.Secrets()}
	text := stream.Next(output.Text)
	if output.Final {
		text += stream.Rest()
	}
	return Masked{text, stream.Held()}, nil
}
