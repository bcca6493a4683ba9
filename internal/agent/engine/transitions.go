package engine

import (
	"context"
	"time"

	"archimedes/internal/agent/hooks"
	"archimedes/plugin"
)

// endLimit is what the handlers of plugin.SessionEnd have together.
const endLimit = 10 * time.Second

// start runs the handlers of plugin.SessionStart in the background, and then calls done.
func (l *Load) start(why plugin.Transition, done func(*Load)) {
	finish := func() {
		done(l)
		close(l.Started)
	}
	if !l.Hooks.Has(plugin.SessionStart.Name) {
		finish()
		return
	}
	l.Tasks.Go(func(ctx context.Context) {
		_ = hooks.Check(ctx, l.Hooks, plugin.SessionStart, why) // clients hear of a failure
		finish()
	})
}

func (l *Load) starting() bool {
	select {
	case <-l.Started:
		return false
	default:
		return true
	}
}

// end runs the handlers of plugin.SessionEnd. They alone run under the router's lock, so their commands are refused.
func (l *Load) end(why plugin.Transition) {
	l.ending.Store(true)
	ctx, cancel := context.WithTimeout(context.Background(), endLimit)
	defer cancel()
	_ = hooks.Check(ctx, l.Hooks, plugin.SessionEnd, why) // clients hear of a failure
}
