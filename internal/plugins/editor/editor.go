// Package editor joins an agent to the VS Code window that started it.
package editor

import (
	"context"

	"archimedes/internal/sys/buffers"
	"archimedes/plugin"
)

// New returns the plugin.
func New(bridge *Bridge) plugin.Plugin {
	return plugin.Plugin{
		ID:          "editor",
		Key:         "editor",
		Description: "Sees VS Code's selection, diagnostics and unsaved files",
		Required:    true, // VS Code's settings switch its parts off
		Setup: func(ctx context.Context, host plugin.Host) error {
			setup(ctx, &editor{bridge, host})
			return nil
		},
		View: startView,
	}
}

// editor is the plugin in one agent.
type editor struct {
	bridge *Bridge
	host   plugin.Host
}

func setup(ctx context.Context, e *editor) {
	info := e.host.Info()
	if info.Copy != "" {
		return // the window shows the original
	}
	e.host.AddTool(e.diagnosticsTool())
	e.watchEdits()
	e.watchUnsaved()
	if info.Depth > 0 {
		return
	}
	e.addCommands()
	if e.bridge.showsStatus {
		e.host.Go(e.showStatus)
	}
	plugin.OpenFiles.Serve(ctx, e.host.Bus(), func(context.Context, plugin.None) (buffers.Editor, bool) {
		return e.bridge, true
	})
	e.link(ctx)
}
