package host

import (
	"context"
	"slices"
	"sync"

	"archimedes/internal/agent/toolbox"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// registry implements plugin.Registry. What is for the model goes to the toolbox.
type registry struct {
	scope
	all *Plugins

	mu sync.Mutex
	// commands only grows or is replaced, so it can be read unlocked.
	commands []plugin.Command
	actions  map[string]action
}

type action = func(context.Context, jsonx.Value) (any, error)

func (r *registry) AddTool(t tool.Tool) {
	r.Tools.Change(r.owner.Order, func(a *toolbox.Addition) { a.Tools = toolbox.Put(slices.Clone(a.Tools), t) })
}

func (r *registry) SetTools(tools []tool.Tool) {
	r.Tools.Change(r.owner.Order, func(a *toolbox.Addition) { a.Tools = tools })
}

func (r *registry) AddVariant(variant tool.Variant) {
	if at := toolbox.Index(r.Tools.Builtin, variant.Tool); at >= 0 {
		r.AddTool(variant.Extend(r.Tools.Builtin[at]))
	}
	r.Tools.Change(r.owner.Order, func(a *toolbox.Addition) { a.Variants = append(a.Variants, variant) })
}

func (r *registry) SetInstructions(text string) {
	r.Tools.Change(r.owner.Order, func(a *toolbox.Addition) { a.Instructions = text })
}

func (r *registry) Excludes(names ...string) bool { return r.Tools.Choice.Excludes(names...) }

func (r *registry) Offers(name string) bool {
	return !slices.Contains(r.Undeclared(), name) && toolbox.Index(r.Tools.Active(), name) >= 0
}

func (r *registry) ToolNames() []string { return toolbox.Names(r.Tools.Known()) }

func (r *registry) AddCommand(command plugin.Command) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commands = append(r.commands, command)
}

func (r *registry) SetCommands(commands []plugin.Command) {
	if r.Tasks.Context().Err() != nil {
		return
	}
	r.mu.Lock()
	r.commands = slices.Clip(commands)
	r.mu.Unlock()
	r.Events.Emit(&protocol.CommandsChanged{})
	r.all.AnnounceCommands(r.Events.Emit)
}

func (r *registry) commandList() []plugin.Command {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.commands
}

func (r *registry) AddAction(name string, act action) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.actions == nil {
		r.actions = map[string]action{}
	}
	r.actions[name] = act
}

func (r *registry) action(name string) action {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.actions[name]
}
