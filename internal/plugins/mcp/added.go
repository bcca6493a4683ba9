package mcp

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/sys/tasks"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// addedSource stands where other servers have the name of their file.
const addedSource = "an extension"

// addedServers follows the servers that extensions add while the agent runs.
type addedServers struct {
	set *serverSet
	// loaded is closed when the configured servers are members.
	loaded  <-chan struct{}
	changes tasks.Queue
	latest  atomic.Pointer[startup]
}

func followAdded(ctx context.Context, set *serverSet, loaded <-chan struct{}) {
	a := &addedServers{set: set, loaded: loaded}
	plugin.Servers.Listen(ctx, set.root.Bus(), func(all map[string]plugin.JSON) {
		a.changes.Add(func() { a.replace(all) })
	})
	plugin.BeforeRun.On(set.root, func(ctx context.Context, opening *llm.Message) error {
		a.changes.Wait()
		if latest := a.latest.Load(); latest != nil {
			return latest.awaitTools(ctx, opening)
		}
		return nil
	})
}

// replace keeps the connections of those that stay. A configured server outranks an added one with its name.
func (a *addedServers) replace(all map[string]plugin.JSON) {
	<-a.loaded
	r := a.set
	var wanted []*servers.Server
	for _, name := range slices.Sorted(maps.Keys(all)) {
		server, err := servers.ParseShared(name, all[name])
		if err != nil {
			r.root.Notify(protocol.SeverityWarning, "The MCP server "+name+" of an extension is left out: "+err.Error())
			continue
		}
		server.Given, server.Source = true, addedSource
		server.AddSecrets(r.root.Secrets(), r.place)
		wanted = append(wanted, server)
	}
	cached := cache.Locate(r.place.Env, r.place.AgentDir).Read()
	names := append(r.root.ToolNames(), status.ID)

	r.mu.Lock()
	var kept, dropped []member
	for _, m := range r.members {
		same := func(server *servers.Server) bool { return server.Name == m.Name && server.Hash == m.Hash }
		if m.Source != addedSource || slices.ContainsFunc(wanted, same) {
			kept = append(kept, m)
		} else {
			dropped = append(dropped, m)
		}
	}
	known := len(kept)
	for _, server := range wanted {
		if !r.closed && !slices.ContainsFunc(kept, func(m member) bool { return m.Name == server.Name }) {
			kept = append(kept, r.hold(server, cached))
		}
	}
	if r.taken == nil {
		r.taken = names
	}
	r.members = kept
	r.mu.Unlock()

	r.refresh()
	connecting := &startup{root: r.root}
	connecting.connect(kept[known:])
	a.latest.Store(connecting)
	for _, m := range dropped {
		if m.live != nil {
			m.live.Release(&r.holder)
		}
	}
}
