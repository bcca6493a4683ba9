package client

import (
	"cmp"
	"context"

	"archimedes/llm"
	"archimedes/protocol"
)

// Prompt sends a prompt, waits until the agent has settled, and returns the model's last reply. That is nil for a
// slash command that asked the model nothing. A reply that failed or was stopped comes with an *llm.Error.
// If ctx ends first, the agent works on; send protocol.Abort to stop it.
func (c *Client) Prompt(ctx context.Context, prompt *protocol.Prompt) (*llm.Message, error) {
	earlier, _ := c.run()
	var settled <-chan struct{}
	answered := make(chan error, 1)
	Go(c, prompt, func(accepted protocol.Accepted, err error) {
		if accepted.Disposition == protocol.Started {
			_, settled = c.run()
		}
		answered <- err
	})

	var err error
	select {
	case err = <-answered:
	case <-ctx.Done():
		err = ctx.Err()
	}
	switch {
	case err != nil:
	case settled != nil:
		err = c.await(ctx, settled)
	default:
		err = c.Wait(ctx) // its run may follow a compaction, and a slash command may have started one
	}

	reply, _ := c.run()
	switch {
	case err != nil || reply == earlier:
		return nil, err
	case reply.Failed():
		return reply, &llm.Error{Fault: reply.Fault, Message: cmp.Or(reply.ErrorMessage, string(reply.StopReason))}
	}
	return reply, nil
}

// Wait returns once the agent is idle, which may be at once.
func (c *Client) Wait(ctx context.Context) error {
	_, err := Call(ctx, c, &protocol.WaitForIdle{})
	return err
}

func (c *Client) await(ctx context.Context, settled <-chan struct{}) error {
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.done:
	}
	select {
	case <-settled: // among the last records
		return nil
	default:
		return ErrClosed
	}
}

// run returns the latest reply, and a channel that is closed when the agent next settles.
func (c *Client) run() (lastReply *llm.Message, settled <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lastReply, c.settled
}

func (c *Client) trackRun(event protocol.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch event := event.(type) {
	case *protocol.MessageEnd:
		if event.Message.Role == llm.RoleAssistant {
			c.lastReply = event.Message
		}
	case *protocol.AgentSettled:
		close(c.settled)
		c.settled = make(chan struct{})
	}
}
