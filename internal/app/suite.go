package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/bridge/extensions"
	"archimedes/internal/mcp/client"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/plugins/ask"
	"archimedes/internal/plugins/brief"
	"archimedes/internal/plugins/btw"
	"archimedes/internal/plugins/core"
	"archimedes/internal/plugins/diff"
	"archimedes/internal/plugins/editor"
	"archimedes/internal/plugins/footer"
	"archimedes/internal/plugins/hooks"
	"archimedes/internal/plugins/imagepaste"
	"archimedes/internal/plugins/lsp"
	"archimedes/internal/plugins/mcp"
	"archimedes/internal/plugins/notify"
	"archimedes/internal/plugins/permission"
	"archimedes/internal/plugins/review"
	"archimedes/internal/plugins/rewind"
	"archimedes/internal/plugins/sessionname"
	"archimedes/internal/plugins/subagent"
	"archimedes/internal/plugins/sudo"
	"archimedes/internal/plugins/todo"
	"archimedes/internal/plugins/wait"
	"archimedes/internal/plugins/webfetch"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

// Suite says how the plugins of one tree of agents start.
type Suite struct {
	// Added are the program's own plugins.
	Added []plugin.Plugin
	// Permission is the gate's mode, and GateSettings outrank its settings.
	Permission   permission.Mode
	GateSettings map[string]jsonx.Value
	// Editor is nil outside VS Code.
	Editor *editor.Bridge
	// Extensions defaults to a host for a program without a terminal.
	Extensions *extensions.Host
	// Servers are MCP servers beside those that are configured.
	Servers []*servers.Server
}

// Manifest is every plugin, in the order in which they are set up and asked. A plugin may keep state for its tree of
// agents, so each tree needs a manifest of its own.
func (a *App) Manifest(suite Suite) manifest.List {
	gate := permission.New(suite.Permission)
	gate.Imposed = suite.GateSettings
	all := slices.Concat(
		manifest.List{core.New(Version), cmp.Or(suite.Extensions, extensions.New(extensions.Options{})).Plugin()},
		manifest.List{footer.New(), diff.New(), imagepaste.New(), notify.New(), sessionname.New()},
		manifest.List{brief.New()}, // its facts open what the others add
		suite.Added,                // ahead of our guards, which then judge what is really done
		manifest.List{
			sudo.New(), // it and wait refuse before the gate asks
			wait.New(),
			gate,
			todo.New(),
			ask.New(),
			btw.New(),
			subagent.New(a.Program()),
			webfetch.New(),
			review.New(),
		},
	)
	if suite.Editor != nil {
		all = append(all, editor.New(suite.Editor)) // what it flushes for the person is not the agent's change
	}
	return append(all,
		mcp.New(a.MCP(), suite.Servers...), // after all that have tools, so that it knows which names are taken
		rewind.New(),                       // so that it sees the files after every guard has let a call through
		hooks.New(),                        // the last to rewrite a call, and to run once rewind has recorded it
		lsp.New(),                          // so that it sees a file as the user's formatter has left it
	)
}

// AllPlugins is a manifest to read declarations from, and not to run.
func AllPlugins(added []plugin.Plugin) manifest.List {
	return (&App{mcp: new(client.Pool)}).Manifest(Suite{Added: added, Editor: new(editor.Bridge)})
}

// CheckAdded refuses a program's plugins if one has no id, or shares it with another.
func CheckAdded(added []plugin.Plugin) error {
	if len(added) == 0 {
		return nil
	}
	taken := map[string]bool{}
	for _, p := range AllPlugins(added) {
		switch {
		case p.ID == "":
			return errors.New("a plugin has no ID")
		case taken[p.ID]:
			return fmt.Errorf("two plugins have the ID %q", p.ID)
		}
		taken[p.ID] = true
	}
	return nil
}
