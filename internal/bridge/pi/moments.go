package pi

import (
	"context"

	"archimedes/internal/sys/calls"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Input is what the person typed. Handled keeps it from the model.
type Input struct {
	Text    string            `json:"text"`
	As      protocol.Delivery `json:"as,omitzero"`
	Handled bool              `json:"handled,omitzero"`
}

// Continuation is plugin.Continuation.
type Continuation struct {
	Messages []*llm.Message `json:"messages"`
	Resume   bool           `json:"resume"`
}

// Compaction has the person's instructions before it is made, and its summary after.
type Compaction struct {
	Reason    protocol.CompactionReason `json:"reason"`
	Text      string                    `json:"text"`
	WillRetry bool                      `json:"willRetry,omitzero"`
}

// serveMoments serves the hooks that the adapter calls only if guest.Offer names them.
func (c *child) serveMoments(t calls.Table) {
	calls.Handle(t, "input", func(ctx context.Context, input Input) (Input, error) {
		typed := c.guest.Input(ctx, input.As, plugin.Typed{Text: input.Text})
		return Input{Text: typed.Text, Handled: typed.Handled}, nil
	})
	calls.Handle(t, "beforeSettle", func(ctx context.Context, reply *llm.Message) (Continuation, error) {
		return Continuation(c.guest.BeforeSettle(ctx, reply)), nil
	})
	calls.Do(t, "beforeCompact", func(ctx context.Context, about Compaction) error {
		return c.guest.BeforeCompact(ctx, plugin.Compacting{Reason: about.Reason, Instructions: about.Text})
	})
	calls.Do(t, "afterCompact", func(ctx context.Context, made Compaction) error {
		c.guest.AfterCompact(ctx, plugin.Compacted{Reason: made.Reason, Summary: made.Text}, made.WillRetry)
		return nil
	})
}
