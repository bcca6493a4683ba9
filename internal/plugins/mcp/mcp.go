// Package mcp gives the model the tools of MCP servers, and the person their prompts and /mcp.
package mcp

import (
	"context"
	"slices"
	"sync/atomic"

	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/plugins/mcp/setup"
	"archimedes/internal/plugins/mcp/status"
	"archimedes/internal/plugins/mcp/view"
	"archimedes/plugin"
)

var (
	directTools = plugin.Setting[bool]{
		Key: "directTools", Default: true,
		Help: "Always show each server's tools to the model, so that it need not search",
	}
	toolPrefix = plugin.Setting[string]{
		Key: "toolPrefix", Default: servers.Prefixes()[0], Choices: servers.Prefixes(),
		Help: "What a tool's name starts with",
	}
	idleTimeout = plugin.Setting[int]{
		Key: "idleTimeout", Default: 10, Max: 525_600, Help: "Minutes until an unused connection closes; 0 is never",
	}
	autoAuth    = plugin.Setting[bool]{Key: "autoAuth", Help: "Start a sign-in when a call needs one"}
	warnOnLarge = plugin.Setting[bool]{
		Key: "warnOnLargeDirectTools", Default: true, Help: "Say so when direct tools make each request much larger",
	}
)

// New returns the plugin. Its agents share the pool's connections. A given server replaces its namesake.
func New(pool *client.Pool, given ...*servers.Server) plugin.Plugin {
	return plugin.Plugin{
		ID: status.ID, Key: "mcp", Description: "Tools, prompts and resources of MCP servers",
		Settings: plugin.Fields(directTools, toolPrefix, idleTimeout, autoAuth, warnOnLarge),
		Declares: slices.Concat(status.Declarations, setup.Declarations),
		Setup: func(ctx context.Context, host plugin.Host) error {
			shared := plugin.Shared[atomic.Pointer[serverSet]](host.Bus())
			if host.Info().Depth == 0 {
				shared.Store(newServerSet(ctx, host, pool, given))
				setup.Offer(host)
			}
			if r := shared.Load(); r != nil {
				r.join(ctx, host)
			}
			return nil
		},
		View: view.Start,
	}
}
