package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Lead is a program that runs the root's conversation itself, and writes its session.
type Lead interface {
	// Keep has an entry appended, and Deliver a message sent. Neither waits.
	Keep(entry *session.Entry)
	Deliver(message *llm.Message, delivery protocol.Delivery)
	// Changed says that the Offer may have. It does not wait.
	Changed()
	// CatchUp waits until the mirror has all that was kept.
	CatchUp(ctx context.Context)
}

// Guest is a root engine that follows a Lead. It hosts the plugins, and their children are ordinary engines.
type Guest struct {
	*Engine
	// calls has a *guestCall, by its id, from when it is vetted until it ends.
	calls sync.Map
}

// NewGuest is New for a session.Mirror.
func NewGuest(services Services, opts Options, mirror *session.Session, lead Lead) *Guest {
	e := New(services, opts, mirror)
	e.lead = lead
	return &Guest{Engine: e}
}

// Follow takes the lead's model, and the tools that its user has switched off.
func (g *Guest) Follow(model *llm.Model, level llm.Level, withheld []string) {
	if model != nil {
		known, _ := g.services.Models.Find(model.Provider, model.ID)
		model = cmp.Or(known, model)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.choice, g.withheld = g.choice.with(model, level), withheld
	g.emit(&protocol.ThinkingLevelChanged{Level: g.choice.thinking}) // clients then read the model too
}

// Hear passes one of the lead's events to the plugins and the clients.
func (g *Guest) Hear(event protocol.Record) {
	switch event := event.(type) {
	case *protocol.AgentStart:
		g.run()
	case *protocol.AgentSettled:
		g.secure(g.now().stay)
		g.settle(event.Aborted)
		return
	case *protocol.ToolEnd:
		g.forget(event.ToolCallID)
	case *protocol.MessageEnd:
		if m := event.Message; m.Role == llm.RoleAssistant && m.Usage != nil {
			plugin.Costs.Publish(g.lineage.bus, plugin.Cost{Provider: m.Provider, Model: m.Model, Usage: *m.Usage})
		}
	}
	g.emit(event)
}

// run returns the context of the lead's run, which it begins if need be.
func (g *Guest) run() context.Context {
	for {
		g.mu.Lock()
		if g.busy == nil {
			g.begin().running = true
		}
		a, running := g.busy, g.busy.running
		g.mu.Unlock()
		if running {
			return a.ctx
		}
		<-a.done // a reload
	}
}

func (g *Guest) settle(aborted bool) {
	g.calls.Clear()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.busy == nil || !g.busy.running {
		return
	}
	if aborted {
		g.busy.stop()
	}
	g.finish()
}

// Close ends the plugins and their children. The lead goes on.
func (g *Guest) Close() error {
	g.settle(true)
	return g.Engine.Close()
}

// BeforeRun returns the messages that the plugins add to the one that starts a run.
func (g *Guest) BeforeRun(ctx context.Context, prompt *llm.Message) []*llm.Message {
	return g.now().beforeRun(ctx, prompt)
}

// BeforeNavigate is told the entry that the person chose, and fails if the move is not to be made.
func (g *Guest) BeforeNavigate(ctx context.Context, entryID string) error {
	now := g.now()
	target, err := now.session.Entry(entryID)
	if err != nil {
		return err
	}
	leaf, _ := landing(target)
	return now.beforeNavigate(ctx, leaf)
}

// Command runs a plugin's slash command to its end.
func (g *Guest) Command(name, arguments string) error {
	h, run := g.findCommand(name)
	if h == nil {
		return fmt.Errorf("/%s is switched off; see /plugins", name)
	}
	done := make(chan error, 1)
	if !g.spawn(h.stay, func() { done <- h.call("command", func() error { return run(h.stay.ctx, arguments) }) }) {
		return plugin.ErrGone
	}
	return <-done
}

// Offer is what the plugins add to the lead.
type Offer struct {
	Tools        []OfferedTool           `json:"tools"`
	Variants     []OfferedVariant        `json:"variants"`
	Commands     []protocol.SlashCommand `json:"commands"`
	Instructions []string                `json:"instructions"`
	// WithheldKeys are the variables that the model's commands must not get.
	WithheldKeys []string `json:"withheldKeys"`
	// Guarded says that some plugin vets calls.
	Guarded bool `json:"guarded"`
}

// Offer waits for what the plugins are still loading.
func (g *Guest) Offer() (offer Offer) {
	now := g.now()
	offer.Tools, offer.WithheldKeys = g.offeredTools(now), g.withheldKeys()
	for _, h := range now.hosts {
		registered := h.registered()
		for _, v := range registered.variants {
			offer.Variants = append(offer.Variants, OfferedVariant{v.Tool, v.Parameter, v.Description})
		}
		if registered.instructions != "" {
			offer.Instructions = append(offer.Instructions, registered.instructions)
		}
		offer.Guarded = offer.Guarded || len(registered.beforeCall) > 0
	}
	offer.Commands = slices.DeleteFunc(g.slashCommands().Commands, func(c protocol.SlashCommand) bool { return c.Source != "extension" })
	return offer
}

// guestProblems leaves out what the lead has read and reported itself.
func guestProblems(st *stay, settings []error, opts Options) []error {
	if st.needsTrust && !opts.AsksTrust {
		return append(settings, errors.New("the project's MCP servers and agents are not loaded: trust it with /trust, or pass --approve"))
	}
	return settings
}
