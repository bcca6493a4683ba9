// Package rewind records what the agent does to files, so that a person can review it, revert it, or take the files
// along when they move in the session's tree.
package rewind

import (
	"context"

	"archimedes/internal/plugin"
	"archimedes/internal/plugins/rewind/view"
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "rewind",
		Key:         "rewind",
		Description: "Lists the files that the agent changed, and puts them back",
		Setup:       setup,
		View:        view.Show,
	}
}

func setup(_ context.Context, host plugin.Host) error {
	root := plugin.Shared[rootKeeper](host.Bus())
	if host.Info().Depth == 0 {
		k := newKeeper(host)
		root.Store(k)
		host.Go(k.keepPublished)
		host.BeforeRun(k.beforeRun)
		host.BeforeNavigate(k.beforeNavigate)
		plugin.On(host, k.navigated)
		k.offerCommands()
	}
	// A child's changes go on the root's branch, unless it makes them in a copy of the project.
	if k := root.Load(); k != nil && host.Info().Copy == "" {
		r := &recorder{keeper: k, agent: host}
		host.BeforeCall(r.beforeCall)
		host.AfterCall(r.afterCall)
	}
	return nil
}
