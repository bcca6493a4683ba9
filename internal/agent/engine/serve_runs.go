package engine

import (
	"fmt"

	"archimedes/internal/agent/runner"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// serveRuns serves the commands that steer our own runner.
func serveRuns(e *Engine, runs *runner.Runner) {
	r := e.router
	queue := func(l *Load, text string, images llm.Content, delivery protocol.Delivery) (protocol.Accepted, error) {
		name, _ := protocol.SplitCommand(text)
		if e.role.Command(l.Plugins, name) != nil {
			return protocol.Accepted{}, fmt.Errorf("/%s cannot be queued: send it as a prompt", name)
		}
		message, err := compose(l, text, images)
		if err != nil {
			return protocol.Accepted{}, err
		}
		runs.Queue(message, delivery)
		return protocol.Accepted{Disposition: protocol.Queued}, nil
	}
	e.screenInput(handle(r, func(l *Load, c *protocol.Steer) (protocol.Accepted, error) {
		return queue(l, c.Message, c.Images, protocol.AsSteer)
	}))
	e.screenInput(handle(r, func(l *Load, c *protocol.FollowUp) (protocol.Accepted, error) {
		return queue(l, c.Message, c.Images, protocol.AsFollowUp)
	}))
	answer(r, func(*Load, *protocol.ClearQueue) protocol.Queues { return runs.ClearQueues() })
	handle(r, func(_ *Load, c *protocol.Unqueue) (protocol.Unqueued, error) {
		content, err := runs.Unqueue(c.Message, c.Queue)
		return protocol.Unqueued{Content: content}, err
	})
	perform(r, func(*Load, *protocol.Abort) error {
		plugin.Aborts.Publish(e.Bus(), e.place.name)
		runs.Abort()
		return nil
	})
	perform(r, func(*Load, *protocol.AbortRetry) error {
		runs.AbortRetry()
		return nil
	})
	handleLater(r, func(_ *Load, _ *protocol.WaitForIdle, c call) { runs.WhenIdle(func() { c.reply(nil, nil) }) })
	handleLater(r, func(l *Load, compact *protocol.Compact, c call) {
		if err := l.Models.Ready(); err != nil {
			c.reply(nil, err)
			return
		}
		runs.Compact(compact.CustomInstructions, func(result *protocol.Compaction, err error) { c.reply(result, err) })
	}).needsPlugins = true
	handleLater(r, func(l *Load, move *protocol.NavigateTree, c call) {
		target, err := l.Journal.Session.Entry(move.EntryID)
		if err == nil && move.Summarize {
			err = l.Models.Ready()
		}
		if err != nil {
			c.reply(nil, err)
			return
		}
		runs.Navigate(target, move, func(switched protocol.Switched, err error) { c.reply(switched, err) })
	}).needsPlugins = true

	sh := &userShell{record: runs.Record}
	handleLater(r, sh.start)
	perform(r, sh.abort)
}
