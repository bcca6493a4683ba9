// Package editor joins an agent to the VS Code window that started it.
package editor

import (
	"context"

	"archimedes/plugin"
)

// New returns the plugin.
func New(bridge *Bridge) plugin.Plugin {
	return plugin.Plugin{
		ID:          "editor",
		Key:         "editor",
		Description: "Sees VS Code's selection, diagnostics and unsaved files",
		Required:    true, // VS Code's settings switch its parts off
		Setup: func(_ context.Context, host plugin.Host) error {
			setup(&editor{bridge, host})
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

func setup(e *editor) {
	info := e.host.Info()
	if info.Copy != "" {
		return // the window shows the original
	}
	e.host.AddTool(e.diagnosticsTool())
	e.watchEdits()
	if info.Depth > 0 {
		return
	}
	e.addCommands()
	if e.bridge.showsStatus {
		e.host.Go(e.showStatus)
	}
	if e.bridge.terminal != "" {
		e.reportSession()
	}
}
