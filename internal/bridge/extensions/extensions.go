// Package extensions runs Pi's TypeScript extensions, unchanged, in one Node process for a tree of agents.
//
// Pi's own loader and runner load them and chain their handlers. We own the loop, the session and the screen: we send
// the events that have handlers, keep a mirror of the agent up to date for the API's getters, and serve the rest.
// With no extension configured, nothing here runs.
package extensions

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"

	"archimedes/internal/agent/host"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/provider/models"
	"archimedes/plugin"
)

// ID is the plugin's.
const ID = "extensions"

// Options say where the extensions run.
type Options struct {
	// Mode is Pi's word for the front end: "tui", "rpc", "json" or "print". Without one they are told "rpc", and
	// their texts lose their colours.
	Mode  string
	Flags []Flag
	// Binary is the program that an extension gets when it starts Pi again.
	Binary string
	// Stderr, if set, gets what they print.
	Stderr io.Writer
}

// Host is the plugin for one tree of agents. It outlives sessions and reloads.
type Host struct {
	opts Options
	// Quit, if set before the agent starts, ends the program when an extension asks for that.
	Quit func()

	runtime  runtime
	terminal terminal
	// current is nil while the root agent has no extension.
	current atomic.Pointer[binding]
}

// New starts nothing.
func New(opts Options) *Host {
	h := &Host{opts: opts}
	h.runtime.host, h.terminal.runtime = h, &h.runtime
	h.terminal.drawn = make(chan struct{})
	return h
}

// Plugin comes early in the manifest, so that an extension's command wins over a built-in plugin's.
func (h *Host) Plugin() plugin.Plugin {
	return plugin.Plugin{
		ID: ID, Description: "Runs Pi's TypeScript extensions", Required: true,
		Setup: h.setup, View: h.terminal.attach,
	}
}

func (h *Host) setup(ctx context.Context, to plugin.Host) error {
	agent, _ := host.Inside(to)
	if agent.Depth > 0 {
		if root := h.current.Load(); root != nil {
			root.adopt(to)
		}
		return nil
	}
	if len(enabledIn(agent.Workspace)) == 0 {
		if h.current.Swap(nil) != nil {
			h.terminal.show(remote.Scene{})
		}
		h.runtime.stop()
		return nil
	}
	h.current.Store(bind(ctx, h, to))
	code := codeOf(agent.Workspace)
	plugin.TrustedScripts.Serve(ctx, to.Bus(), func(context.Context, plugin.None) ([]string, bool) { return code, true })
	return nil
}

// codeOf returns what the next reload would run outside the sandbox: each extension's file, or the folder that it has
// to itself.
func codeOf(w *workspace.Workspace) (paths []string) {
	for _, extension := range enabledIn(w) {
		source := extension.Source
		folder := filepath.Dir(source.Path)
		if source.Origin == "package" {
			folder = source.BaseDir
		} else if !strings.HasPrefix(filepath.Base(source.Path), "index.") {
			folder = ""
		}
		if toProject, err := filepath.Rel(folder, w.Dir); folder == "" || err == nil && filepath.IsLocal(toProject) {
			folder = source.Path
		}
		paths = append(paths, folder)
	}
	return paths
}

func enabledIn(w *workspace.Workspace) (enabled []Named) {
	for _, extension := range w.Resources().Extensions {
		if extension.Enabled {
			enabled = append(enabled, Named{extension.Name, extension.SourceInfo()})
		}
	}
	return enabled
}

// Preload loads a workspace's extensions ahead of the agent, for a command line that names their flags or models. It
// returns the types of their flags.
func (h *Host) Preload(
	ctx context.Context, w *workspace.Workspace, registry *models.Registry, warn func(string),
) (flags map[string]string, _ error) {
	if len(enabledIn(w)) == 0 {
		return nil, nil
	}
	process, loaded, err := h.runtime.load(ctx, w, false, warn)
	if err != nil {
		return nil, notLoaded(w, err)
	}
	h.runtime.keep(loaded)
	var providers Providers
	err = process.Call(ctx, node.Request{Method: "listModels"}, &providers)
	h.runtime.offerModels(registry, providers)
	return loaded.Flags, err
}

// Close ends the process. An agent that has started does that itself.
func (h *Host) Close() { h.runtime.stop() }

func notLoaded(w *workspace.Workspace, cause error) error {
	var names []string
	for _, extension := range enabledIn(w) {
		names = append(names, extension.Name)
	}
	return fmt.Errorf("these extensions are not loaded: %s; %w", strings.Join(names, ", "), cause)
}

// Serve implements node.Listener, as Ended does.
func (h *Host) Serve(in node.Incoming) {
	if b := h.current.Load(); b != nil {
		b.serve(in)
	} else {
		in.Reply(nil, plugin.ErrGone)
	}
}

// Ended takes the extensions off the screen, and says what follows from their end.
func (h *Host) Ended(cause error) {
	h.terminal.show(remote.Scene{})
	if b := h.current.Load(); b != nil {
		b.lost(cause)
	}
}
