package engine

import (
	"archimedes/internal/agent/runner"
	"archimedes/plugin"
	"archimedes/protocol"
)

// serveRuns serves the commands that steer our own runner.
func serveRuns(e *Engine, runs *runner.Runner) {
	r := e.router
	serveQueues(e, runs)
	abort := func() {
		plugin.Aborts.Publish(e.Bus(), e.place.name)
		runs.Abort()
	}
	perform(r, func(*Load, *protocol.Abort) error {
		abort()
		return nil
	})
	answer(r, func(*Load, *protocol.Stop) protocol.QueuedMessages {
		abort() // from here on the run takes nothing from the queues
		return runs.TakeQueue()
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
		begin := runs.Compact
		if compact.KeepRunning {
			begin = runs.CompactSoon
		}
		begin(compact.CustomInstructions, func(result *protocol.Compaction, err error) { c.reply(result, err) })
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
