// Package rewind records what the agent does to files, so that a person can review it, revert it, or take the files
// along when they move in the session's tree.
package rewind

import (
	"context"
	"sync/atomic"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/view"
	"archimedes/plugin"
	"archimedes/protocol"
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          changes.ID,
		Key:         "rewind",
		Description: "Lists the files that the agent changed, and puts them back",
		Declares:    changes.Declarations,
		Setup:       setup,
		View:        view.Show,
	}
}

// rootRecorder is shared with the root agent's descendants.
type rootRecorder struct{ atomic.Pointer[recorder] }

func setup(_ context.Context, host plugin.Host) error {
	root := plugin.Shared[rootRecorder](host.Bus())
	if host.Info().Depth == 0 {
		log := newChangeLog(host)
		r := newRecorder(log)
		l := &listing{changeLog: log}
		r.takeOverFrom(root.Load())
		root.Store(r)
		host.Go(l.keepPublished)
		n := &navigator{changeLog: log, flush: r.flush}
		plugin.Append(plugin.BeforeRun, host, n.beforeRun)
		plugin.Append(plugin.Brief, host, log.brief)
		plugin.BeforeNavigate.On(host, n.beforeNavigate)
		plugin.On(host, func(*protocol.Navigated) { n.markRewind() })
		plugin.On(host, func(*protocol.AgentSettled) { r.flush(context.Background()) })
		commands{log, r.flush}.register(l)
		n.offerPrompts()
	}
	// A child's changes go on the root's branch, unless it makes them in a copy of the project.
	if r := root.Load(); r != nil && host.Info().Copy == "" {
		calls := &callRecorder{recorder: r}
		plugin.BeforeCall.On(host, calls.beforeCall)
		plugin.AfterCall.Amend(host, calls.afterCall)
		plugin.BeforeCommand.Amend(host, calls.watchCommand)
	}
	return nil
}
