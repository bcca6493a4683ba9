package engine

import (
	"fmt"

	"archimedes/internal/agent/runner"
	"archimedes/llm"
	"archimedes/protocol"
)

// serveQueues serves the commands that change what waits for the model.
func serveQueues(e *Engine, runs *runner.Runner) {
	r := e.router
	queueable := func(l *Load, c call, kept llm.Content) (runner.Input, error) {
		typed, _, _ := inputOf(c.command)
		name, _ := protocol.SplitCommand(typed.Text)
		if e.role.Command(l.Plugins, name) != nil {
			return runner.Input{}, fmt.Errorf("/%s cannot be queued: send it as a prompt", name)
		}
		return compose(l, c, kept)
	}
	queue := func(l *Load, c call, delivery protocol.Delivery) {
		input, err := queueable(l, c, nil)
		if err == nil {
			runs.Queue(input, delivery)
		}
		c.reply(protocol.Accepted{Disposition: protocol.Queued}, err)
	}
	e.screenInput(handleLater(r, func(l *Load, _ *protocol.Steer, c call) { queue(l, c, protocol.AsSteer) }))
	e.screenInput(handleLater(r, func(l *Load, _ *protocol.FollowUp, c call) { queue(l, c, protocol.AsFollowUp) }))
	e.screenInput(handleLater(r, func(l *Load, edit *protocol.EditQueued, c call) {
		c.reply(nil, runs.EditQueued(edit.Queue, edit.ID, func(old runner.Input) (runner.Input, error) {
			return queueable(l, c, old.Images)
		}))
	}))
	answer(r, func(*Load, *protocol.ClearQueue) protocol.Queues { return runs.ClearQueues() })
	answer(r, func(*Load, *protocol.TakeQueue) protocol.QueuedMessages { return runs.TakeQueue() })
	handle(r, func(_ *Load, which *protocol.Unqueue) (protocol.Unqueued, error) {
		input, err := runs.Unqueue(which)
		return protocol.Unqueued{Content: append(llm.Content{llm.Text(input.Text)}, input.Images...)}, err
	})
}
