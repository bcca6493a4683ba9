// Package host is an agent as its plugins see it: the implementation of plugin.Host.
package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"archimedes/internal/agent"
	"archimedes/internal/agent/broker"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/runner"
	"archimedes/internal/worker"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Agent is what the plugins of one load are given.
type Agent struct {
	*agent.Parts
	// Name, Depth, Copy and Remote are as in plugin.Info.
	Name, Copy string
	Depth      int
	Remote     *worker.Place
	Bus        *plugin.Bus
	Broker     *broker.Broker

	// Running and ForeignShell are as in plugin.Info.
	Running, ForeignShell func() bool
	// Undeclared names active tools that the model is not told of.
	Undeclared func() []string
	// Send gives the model a message, unless ctx has ended.
	Send func(ctx context.Context, message *llm.Message, delivery protocol.Delivery) error
	// Record adds a message that asks for no reply.
	Record func(message *llm.Message)
	Status func() runner.Status
	// ChooseModel chooses again, for a plugin that has added providers as it starts.
	ChooseModel func()
	// Manifest has all the plugins, whether or not they are on.
	Manifest manifest.List
	// Commands lists all slash commands.
	Commands func() protocol.SlashCommands
	// Announce tells following clients that the workspace has changed.
	Announce func()
	// Do carries out a command, unless the agent has been loaded again.
	Do func(ctx context.Context, command protocol.Record) (any, error)
	// Serves reports whether there is a route for a command.
	Serves func(command protocol.Record) bool
	// Spawn starts a child, whose model has been resolved.
	Spawn func(child plugin.Child, model *llm.Model) (protocol.Conn, error)
}

// Plugins are those of one load. They are safe for concurrent use.
type Plugins struct {
	agent *Agent
	hosts []*host
	// showing orders what the plugins display, and guards each host's record of it.
	showing sync.Mutex
	// announcing keeps an older list of commands from being sent after a newer one.
	announcing sync.Mutex
}

// New makes a host for each plugin that needs one.
func New(a Agent, enabled []manifest.Configured) *Plugins {
	p := &Plugins{agent: &a}
	for _, configured := range enabled {
		if configured.Setup == nil {
			continue
		}
		s := scope{Agent: &a, owner: hooks.Owner{ID: configured.ID, Order: len(p.hosts), Events: a.Events}}
		p.hosts = append(p.hosts, &host{
			scope: s, plugin: configured, conversation: conversation{s}, models: models{s},
			registry: registry{scope: s, all: p}, display: display{scope: s, mu: &p.showing},
		})
	}
	return p
}

// Setup sets the plugins up, in order.
func (p *Plugins) Setup() {
	for _, h := range p.hosts {
		_ = h.owner.Attempt("setup", func() error { return h.plugin.Setup(p.agent.Tasks.Context(), h) })
	}
}

// Close ends the plugins' tasks, waits for them, and takes down what they display.
func (p *Plugins) Close() {
	p.agent.Tasks.Close()
	for _, h := range p.hosts {
		h.clear()
	}
}

// Replay calls subscribe, and then send with what each plugin has published. No newer state comes in between.
func (p *Plugins) Replay(subscribe func(), send func(protocol.Record)) {
	p.showing.Lock()
	defer p.showing.Unlock()
	subscribe()
	for _, h := range p.hosts {
		if h.state != nil {
			send(&protocol.PluginState{Plugin: h.plugin.ID, State: h.state})
		}
	}
}

// offered is a slash command that has its name to itself.
type offered struct {
	plugin.Command
	host *host
}

// offered gives each name to the first plugin that wants it, once they have loaded. Fallbacks get what is left.
func (p *Plugins) offered() []offered {
	p.agent.Tools.AwaitLoads()
	var firm, fallbacks []offered
	for _, h := range p.hosts {
		for _, c := range h.commandList() {
			if !c.Fallback {
				firm = append(firm, offered{c, h})
			} else if !p.agent.Workspace.Resources().Expands(c.Name) {
				fallbacks = append(fallbacks, offered{c, h})
			}
		}
	}
	taken := map[string]bool{}
	return slices.DeleteFunc(append(firm, fallbacks...), func(c offered) bool {
		repeated := taken[c.Name]
		taken[c.Name] = true
		return repeated
	})
}

// Commands lists the plugins' slash commands.
func (p *Plugins) Commands() (list []protocol.SlashCommand) {
	for _, c := range p.offered() {
		own := protocol.SourceInfo{Path: c.host.owner.Path(), Source: "builtin", Scope: "user", Origin: "top-level"}
		list = append(list, protocol.SlashCommand{
			Name: c.Name, Description: c.Description, Source: "extension", SourceInfo: cmp.Or(c.Source, own),
		})
	}
	return list
}

// AllCommands adds the templates and the skills to Commands.
func (p *Plugins) AllCommands() protocol.SlashCommands {
	return protocol.SlashCommands{Commands: append(p.Commands(), p.agent.Workspace.Commands()...)}
}

// AnnounceCommands sends AllCommands from another goroutine, since the plugins may still be loading.
func (p *Plugins) AnnounceCommands(send func(protocol.Record)) {
	p.agent.Tasks.Go(func(context.Context) {
		p.agent.Tools.AwaitLoads()
		p.announcing.Lock()
		defer p.announcing.Unlock()
		send(&protocol.CommandsListed{SlashCommands: p.AllCommands()})
	})
}

// Command is a plugin's slash command.
type Command struct {
	scope
	run func(context.Context, string) error
}

// Command returns the slash command with a name, or nil.
func (p *Plugins) Command(name string) *Command {
	if name == "" {
		return nil
	}
	for _, c := range p.offered() {
		if c.Name == name {
			return &Command{c.host.scope, c.Run}
		}
	}
	return nil
}

// Start runs the command in the background, and calls done when it has ended. Clients hear of a failure.
func (c *Command) Start(arguments string, done func()) {
	started := c.Tasks.Go(func(ctx context.Context) {
		defer done()
		_ = c.owner.Attempt("command", func() error { return c.run(ctx, arguments) })
	})
	if !started {
		done()
	}
}

// Run runs the command to its end, and leaves it to the caller to report a failure.
func (c *Command) Run(arguments string) error {
	done := make(chan error, 1)
	started := c.Tasks.Go(func(ctx context.Context) {
		done <- c.owner.Call("command", func() error { return c.run(ctx, arguments) })
	})
	if !started {
		return plugin.ErrGone
	}
	return <-done
}

// Act starts a plugin's action in the background, and reports its outcome.
func (p *Plugins) Act(command *protocol.PluginAction, report func(data any, err error)) {
	p.agent.Tools.AwaitLoads()
	for _, h := range p.hosts {
		act := h.action(command.Action)
		if h.plugin.ID != command.Plugin || act == nil {
			continue
		}
		started := h.Tasks.Go(func(ctx context.Context) {
			var data any
			err := h.owner.Call("action", func() (err error) {
				data, err = act(ctx, command.Data)
				return err
			})
			report(data, err)
		})
		if !started {
			report(nil, plugin.ErrGone)
		}
		return
	}
	report(nil, fmt.Errorf("no plugin %q with an action %q is on", command.Plugin, command.Action))
}
