// Package subagent lets an agent delegate to others, and the person watch, steer and stop them.
package subagent

import (
	"context"
	"slices"
	"sync/atomic"

	"archimedes/internal/plugins/subagent/manager"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/plugins/subagent/view"
	"archimedes/plugin"
	"archimedes/protocol"
)

var (
	maxDelegationDepth = plugin.Setting[int]{
		Key: "maxDelegationDepth", Default: 5, Max: 100,
		Help: "The deepest subagent that may delegate; 0 leaves it to the root",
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

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          status.ID,
		Key:         "subagent",
		Description: "Delegates work to a fleet of other agents",
		Settings: plugin.Fields(
			status.Inspector, status.Widget, status.WidgetRows,
			maxDelegationDepth, depthGrantCeiling, maxRunning, maxSubagents, maxDollars,
		),
		Declares: slices.Concat(status.Declarations, manager.Declarations),
		Capabilities: plugin.Capabilities{Transcripts: &plugin.Transcripts{
			Feeds:   status.Feeds,
			Watch:   func(n int) *protocol.PluginAction { return status.Watch.Command(status.OrderFor(n)) },
			Unwatch: func(n int) *protocol.PluginAction { return status.Unwatch.Command(status.OrderFor(n)) },
		}},
		Setup: setup,
		View:  view.Start,
	}
}

// current holds the fleet of the session that the root agent is in.
type current struct{ atomic.Pointer[fleet] }

// member is the plugin in one agent of a fleet.
type member struct {
	*fleet
	host plugin.Host
	// self and its stint are nil at the root.
	self  *run
	stint *stint
	// due holds the ended runs of which the agent is about to be told. The fleet's mu guards it.
	due []*run
}

func setup(ctx context.Context, host plugin.Host) error {
	shared, info := plugin.Shared[current](host.Bus()), host.Info()
	m := &member{host: host}
	if info.Depth == 0 {
		m.fleet = openFleet(ctx, m)
		shared.Store(m.fleet)
		m.serveClients()
		manager.Serve(host, func() { m.loadAgents(); host.AddTool(m.delegateTool()) })
		m.watchOverRuns()
	} else {
		m.fleet = shared.Load()
		if m.fleet == nil || !m.join(info.Agent) {
			return nil // another plugin's child
		}
	}
	host.AddTool(m.delegateTool())
	host.AddTool(m.controlTool())
	if m.self != nil {
		host.AddTool(m.grantTool())
		host.AddTool(m.exceptionTool())
		plugin.BeforeCall.On(host, m.guardBudget)
	}
	return nil
}

// join ties a child's plugin to the run that started it.
func (m *member) join(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.self = m.byPath[path]
	if m.self != nil {
		m.stint = m.self.stint
	}
	return m.self != nil
}
