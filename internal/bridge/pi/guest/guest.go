// Package guest is an engine inside Pi. It hosts the plugins, and their children are ordinary engines, but Pi runs its
// conversation, chooses its model and writes its session.
package guest

import (
	"cmp"
	"context"
	"fmt"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/events"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/runner"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/secret"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Pi is the way to the program that runs the conversation.
type Pi interface {
	// Keep has an entry appended, and Deliver a message sent. Neither waits.
	Keep(entry *session.Entry)
	Deliver(message *llm.Message, delivery protocol.Delivery)
	// Changed says that the Offer may have. It does not wait.
	Changed()
	// CatchUp waits until the mirror has all that was kept.
	CatchUp(ctx context.Context)
	// Navigate waits for a move in the tree.
	Navigate(ctx context.Context, entryID string) (protocol.Switched, error)
}

// Guest is safe for concurrent use.
type Guest struct {
	*engine.Engine
	// Calls serves Pi's tool calls.
	Calls *Calls

	events *events.Hub
	runs   *runs
	models *piModels
}

// New is engine.New for a session.Mirror.
func New(services engine.Services, opts engine.Options, mirror *session.Session, pi Pi) *Guest {
	hub := new(events.Hub)
	g := &Guest{events: hub, runs: &runs{pi: pi, events: hub}, models: &piModels{registry: services.Models}}
	g.Calls = &Calls{runs: g.runs}
	open := engine.RootStore(services.AgentDir, hub)
	g.Engine = engine.NewIn(engine.Role{
		Events: hub, Runner: g.runs, Models: g.models,
		Undeclared: g.models.undeclaredTools, ForeignShell: g.Calls.foreignShell.Load, Command: engine.PluginCommand,
		Store:   func(s *session.Session) journal.Store { return piStore{open(s), pi} },
		Started: func(*engine.Load) {}, Navigate: pi.Navigate,
		Loaded: func(load *engine.Load) {
			reportProblems(load, opts)
			pi.Changed()
		},
	}, services, opts, mirror)
	g.Calls.engine = g.Engine

	changes := hub.Subscribe(new(protocol.CommandsChanged).Type())
	go func() {
		for changes.Receive() != nil {
			pi.Changed()
		}
	}()
	return g
}

// reportProblems leaves out what Pi has read and reported itself.
func reportProblems(load *engine.Load, opts engine.Options) {
	for _, problem := range load.Problems.Plugins {
		load.Events.Warn(problem.Error())
	}
	if load.Workspace.NeedsTrust && !opts.AsksTrust {
		load.Events.Warn("the project's MCP servers and agents are not loaded: trust it with /trust, or pass --approve")
	}
}

// Follow takes Pi's model, and the tools that its user has switched off.
func (g *Guest) Follow(model *llm.Model, level llm.Level, undeclared []string) {
	if model != nil {
		known, _ := g.models.registry.Find(model.Provider, model.ID)
		model = cmp.Or(known, model)
	}
	g.events.Emit(&protocol.ThinkingLevelChanged{Level: g.models.follow(model, level, undeclared).Thinking})
}

// Secrets are those that Pi's own commands must not show.
func (g *Guest) Secrets() *secret.Set { return g.models.registry.Secrets() }

// Hear passes one of Pi's events to the plugins and the clients.
func (g *Guest) Hear(event protocol.Record) {
	switch event := event.(type) {
	case *protocol.AgentStart:
		g.runs.current()
	case *protocol.AgentSettled:
		if load := g.Current(); load != nil {
			load.Journal.Sync()
		}
		g.Calls.vetted.Clear()
		g.runs.settle(event.Aborted)
		return
	case *protocol.ToolEnd:
		g.Calls.forget(event.ToolCallID)
	case *protocol.MessageEnd:
		if m := event.Message; m.Role == llm.RoleAssistant && m.Usage != nil {
			plugin.Costs.Publish(g.Bus(), plugin.Cost{Provider: m.Provider, Model: m.Model, Usage: *m.Usage})
		}
	}
	g.events.Emit(event)
}

// BeforeRun returns the messages that the plugins add to the one that starts a run.
func (g *Guest) BeforeRun(ctx context.Context, prompt *llm.Message) []*llm.Message {
	load := g.Current()
	load.Tools.AwaitLoads()
	load.AwaitStart(ctx)
	if !g.runs.Status().Running {
		load.Journal.MarkInterruption()
	}
	added, _ := hooks.Run(ctx, load.Hooks, plugin.BeforeRun, prompt, nil) // clients hear of a failure
	g.brief(ctx, g.runs.Record)
	return added
}

// BeforeNavigate is told the entry that the person chose, and fails if the move is not to be made.
func (g *Guest) BeforeNavigate(ctx context.Context, entryID string) error {
	load := g.Current()
	target, err := load.Journal.Session.Entry(entryID)
	if err != nil {
		return err
	}
	leaf, _ := runner.Landing(target)
	return hooks.Check(ctx, load.Hooks, plugin.BeforeNavigate, runner.LeafID(leaf))
}

// Command runs a plugin's slash command to its end.
func (g *Guest) Command(name, arguments string) error {
	command := g.Current().Plugins.Command(name)
	if command == nil {
		return fmt.Errorf("/%s is switched off; see /plugins", name)
	}
	return command.Run(arguments)
}
