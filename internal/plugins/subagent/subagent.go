// Package subagent lets an agent delegate to others, and the person watch, steer and stop them.
package subagent

import (
	"context"
	"slices"
	"sync/atomic"

	"archimedes/internal/plugins/subagent/manager"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/view"
	"archimedes/internal/worker"
	"archimedes/plugin"
	"archimedes/protocol"
)

var (
	maxDelegationDepth = plugin.Setting[int]{
		Key: "maxDelegationDepth", Default: 5, Max: 100,
		Help: "The deepest subagent that may delegate; 0 leaves it to the main agent",
	}
	depthGrantCeiling = plugin.Setting[int]{
		Key: "depthGrantCeiling", Default: 10, Max: 100, Help: "The highest such cap that you can be asked to grant",
	}
	maxRunning = plugin.Setting[int]{
		Key: "maxRunning", Default: 8, Min: 1, Max: 10_000, Help: "Subagents that work at once; the rest queue",
	}
	maxSubagents = plugin.Setting[int]{
		Key: "maxSubagents", Default: 100, Min: 1, Help: "Subagents that may start before you are asked",
	}
	maxDollars = plugin.Setting[int]{
		Key: "maxDollars", Default: 20, Help: "Dollars that subagents may spend before you are asked; 0 is no cap",
	}
)

// New returns the plugin. Its workers must run the same program.
func New(program worker.Program) plugin.Plugin {
	return plugin.Plugin{
		ID:          status.ID,
		Key:         "subagent",
		Description: "Delegates work to a fleet of other agents",
		Settings: plugin.Fields(
			status.Inspector, status.Widget, status.WidgetRows,
			maxDelegationDepth, depthGrantCeiling, maxRunning, maxSubagents, maxDollars, workersSetting,
		),
		Declares: slices.Concat(status.Declarations, manager.Declarations),
		Capabilities: plugin.Capabilities{Transcripts: &plugin.Transcripts{
			Feeds:   status.Feeds,
			Watch:   func(n int) *protocol.PluginAction { return status.Watch.Command(status.OrderFor(n)) },
			Unwatch: func(n int) *protocol.PluginAction { return status.Unwatch.Command(status.OrderFor(n)) },
		}},
		Setup: func(ctx context.Context, host plugin.Host) error { return setup(ctx, host, program) },
		View:  view.Start,
	}
}

// current holds the fleet of the session that the root agent is in.
type current struct{ atomic.Pointer[fleet] }

// caller is an agent that has the fleet's tools: the root, or a subagent. Its fields do not change.
type caller struct {
	fleet *fleet
	host  plugin.Host
	// self and its driver are nil at the root.
	self     *run
	driver   *driver
	notifier *notifier
}

func setup(ctx context.Context, host plugin.Host, program worker.Program) error {
	shared, info := plugin.Shared[current](host.Bus()), host.Info()
	if info.Depth == 0 {
		shared.Store(openFleet(ctx, host, program))
	}
	c := &caller{fleet: shared.Load(), host: host}
	c.notifier = &notifier{caller: c}
	if info.Depth == 0 {
		controller{c}.serveClients()
		manager.Serve(host, func() {
			c.fleet.catalog.load()
			host.AddTool(delegator{c}.tool())
		})
		catchUp{c}.hook()
	} else {
		if c.fleet != nil {
			c.driver = c.fleet.runs.driverAt(info.Agent)
		}
		if c.driver == nil {
			return nil // another plugin's child
		}
		c.self = c.driver.run
	}
	host.AddTool(delegator{c}.tool())
	host.AddTool(controller{c}.tool())
	plugin.Append(plugin.Brief, host, c.brief)
	if c.self != nil {
		host.AddTool(depthLimit{c}.grantTool())
		host.AddTool(depthLimit{c}.exceptionTool())
		plugin.BeforeCall.On(host, c.fleet.budget.guard)
	}
	return nil
}

// slot is nil at the root.
func (c *caller) slot() *slot {
	if c.driver == nil {
		return nil
	}
	return c.driver.slot
}

// howToHear tells the agent how it gets the results of runs that it does not wait for.
func (c *caller) howToHear(notified bool) string {
	const fetch = "Get each result with " + controlName
	switch {
	case c.self == nil && !c.host.Info().Attended, c.self != nil && !notified:
		return fetch + " before you finish: what is still running then is stopped."
	case notified:
		return "You will be sent the results. Do not poll."
	}
	return fetch + "."
}
