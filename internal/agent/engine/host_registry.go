package engine

import (
	"context"
	"fmt"
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// registry is what a plugin has handed over. Its slices only grow or are replaced, so a copy is safe to read.
type registry struct {
	tools        []tool.Tool
	variants     []tool.Variant
	commands     []plugin.Command
	actions      []action
	instructions string
	loads        []<-chan struct{}

	beforeCall     []func(context.Context, tool.Call) error
	afterCall      []func(context.Context, tool.Call, tool.Result) tool.Result
	beforeRun      []func(context.Context, *llm.Message) []*llm.Message
	beforeNavigate []func(context.Context, string) error
	beforeReload   []func() error
	watchCommand   func(context.Context) shell.Watcher
}

type action struct {
	name string
	act  func(context.Context, jsonx.Value) (any, error)
}

func (h *host) registered() registry {
	h.engine.mu.Lock()
	defer h.engine.mu.Unlock()
	return h.registry
}

// loadedHosts waits for what the plugins are still loading.
func (st *stay) loadedHosts() []*host {
	for _, h := range st.hosts {
		for _, loaded := range h.registered().loads {
			<-loaded
		}
	}
	return st.hosts
}

func (h *host) register(change func(r *registry)) {
	h.engine.mu.Lock()
	defer h.engine.mu.Unlock()
	change(&h.registry)
}

func (h *host) AddTool(t tool.Tool) {
	h.register(func(r *registry) { r.tools = replaceOrAppend(slices.Clone(r.tools), t, toolName) })
}

func (h *host) SetTools(tools []tool.Tool) { h.register(func(r *registry) { r.tools = tools }) }

func (h *host) Excludes(names ...string) bool {
	return matchesAny(h.engine.now().opts.Tools.Exclude, names)
}

func (h *host) Offers(name string) bool {
	now := h.engine.now()
	return !slices.Contains(now.withheld, name) && slices.ContainsFunc(h.engine.activeTools(now), func(t tool.Tool) bool { return t.Name == name })
}

func (h *host) ToolNames() (names []string) {
	for _, t := range h.engine.now().knownTools() {
		names = append(names, t.Name)
	}
	return names
}

func (h *host) AddVariant(variant tool.Variant) {
	if at := slices.IndexFunc(h.stay.builtin, func(t tool.Tool) bool { return t.Name == variant.Tool }); at >= 0 {
		h.AddTool(variant.Extend(h.stay.builtin[at]))
	}
	h.register(func(r *registry) { r.variants = append(r.variants, variant) })
}

func (h *host) AddCommand(command plugin.Command) {
	h.register(func(r *registry) { r.commands = append(r.commands, command) })
}

func (h *host) SetCommands(commands []plugin.Command) {
	_ = h.during(func() error {
		h.registry.commands = slices.Clip(commands)
		h.engine.emit(&protocol.CommandsChanged{})
		h.stay.tasks.Go(func() { h.engine.emit(&protocol.CommandsListed{SlashCommands: h.engine.slashCommands()}) })
		if h.engine.lead != nil {
			h.engine.lead.Changed()
		}
		return nil
	})
}

func (h *host) AddAction(name string, act func(context.Context, jsonx.Value) (any, error)) {
	h.register(func(r *registry) { r.actions = append(r.actions, action{name, act}) })
}

func (h *host) SetInstructions(text string) {
	h.register(func(r *registry) { r.instructions = text })
}

func (h *host) BeforeCall(vet func(context.Context, tool.Call) error) {
	h.register(func(r *registry) { r.beforeCall = append(r.beforeCall, vet) })
}

func (h *host) AfterCall(amend func(context.Context, tool.Call, tool.Result) tool.Result) {
	h.register(func(r *registry) { r.afterCall = append(r.afterCall, amend) })
}

func (h *host) WatchCommands(watch func(context.Context) shell.Watcher) {
	h.register(func(r *registry) { r.watchCommand = watch })
}

func (h *host) BeforeRun(prepare func(context.Context, *llm.Message) []*llm.Message) {
	h.register(func(r *registry) { r.beforeRun = append(r.beforeRun, prepare) })
}

func (h *host) BeforeNavigate(vet func(context.Context, string) error) {
	h.register(func(r *registry) { r.beforeNavigate = append(r.beforeNavigate, vet) })
}

func (h *host) BeforeReload(vet func() error) {
	h.register(func(r *registry) { r.beforeReload = append(r.beforeReload, vet) })
}

func (h *host) OnEvent(eventType string, observe func(protocol.Record)) {
	hub := &h.engine.hub
	mailbox := hub.open(eventType)
	context.AfterFunc(h.stay.ctx, func() { hub.remove(mailbox) })
	h.engine.spawn(h.stay, func() {
		for events := hub.receive(mailbox); events != nil; events = hub.receive(mailbox) {
			for _, event := range events {
				// A plugin that fails on the report of its own failure would never stop.
				if _, failure := event.(*protocol.PluginError); !failure && h.stay.ctx.Err() == nil {
					h.attempt(event.Type(), func() error { observe(event); return nil })
				}
			}
		}
	})
}

func (e *Engine) findCommand(name string) (*host, func(context.Context, string) error) {
	if name == "" || e.lineage.depth > 0 {
		return nil, nil // a model writes a child's prompts, and commands are the person's
	}
	for _, h := range e.now().loadedHosts() {
		for _, command := range h.registered().commands {
			if command.Name == name {
				return h, command.Run
			}
		}
	}
	return nil, nil
}

func (e *Engine) pluginAction(command *protocol.PluginAction, respond responder) {
	for _, h := range e.now().loadedHosts() {
		for _, a := range h.registered().actions {
			if h.plugin.ID != command.Plugin || a.name != command.Action {
				continue
			}
			e.spawn(h.stay, func() {
				var data any
				err := h.call("action", func() (err error) {
					data, err = a.act(h.stay.ctx, command.Data)
					return err
				})
				respond(data, err)
			})
			return
		}
	}
	respond(nil, fmt.Errorf("no plugin %q with an action %q is on", command.Plugin, command.Action))
}
