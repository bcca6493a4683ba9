package guest

import (
	"context"
	"sync"

	"archimedes/internal/agent"
	"archimedes/internal/agent/events"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/runner"
	"archimedes/internal/agent/selection"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// piStore has Pi append to the session, of which we have a mirror.
type piStore struct {
	journal.Store
	pi Pi
}

func (s piStore) Append(entry *session.Entry) error {
	s.pi.Keep(entry)
	return nil
}

func (s piStore) Flush(ctx context.Context) { s.pi.CatchUp(ctx) }

// piModels is the agent.Models that follows Pi's choice.
type piModels struct {
	registry *models.Registry

	mu         sync.Mutex
	choice     selection.Choice
	undeclared []string
}

func (m *piModels) follow(model *llm.Model, level llm.Level, undeclared []string) selection.Choice {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.choice, m.undeclared = m.choice.With(model, level), undeclared
	return m.choice
}

func (m *piModels) undeclaredTools() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.undeclared
}

func (m *piModels) Current() selection.Choice {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.choice
}

func (m *piModels) Load(*journal.Journal, *config.Settings, bool) []error { return nil }

func (m *piModels) Ready() error { return selection.Check(m.registry, m.Current().Model) }

// runs is the engine.Runner that follows Pi's runs.
type runs struct {
	pi     Pi
	events *events.Hub
	// paused is held during a reload, which a run that starts must wait for. It is taken before mu.
	paused sync.Mutex

	mu sync.Mutex
	// run is nil between runs.
	run context.Context
	end context.CancelFunc
}

// current returns the context of Pi's run, which it begins if need be.
func (r *runs) current() context.Context {
	r.paused.Lock()
	defer r.paused.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.run == nil {
		r.run, r.end = context.WithCancel(context.Background())
	}
	return r.run
}

func (r *runs) settle(aborted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.run != nil {
		r.events.Emit(&protocol.AgentSettled{Aborted: aborted})
		r.end()
		r.run = nil
	}
}

func (r *runs) Status() runner.Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	return runner.Status{Running: r.run != nil}
}

func (r *runs) Prompt(input runner.Input, delivery protocol.Delivery, accept func(protocol.Disposition)) error {
	switch {
	case !r.Status().Running:
		accept(protocol.Started)
	case delivery == "":
		return runner.ErrBusy
	default:
		accept(protocol.Queued)
	}
	r.pi.Deliver(input.Message, delivery)
	return nil
}

func (r *runs) Send(ctx context.Context, message *llm.Message, delivery protocol.Delivery) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.pi.Deliver(message, delivery)
	return nil
}

func (r *runs) Record(message *llm.Message) { r.pi.Keep(session.MessageEntry(message)) }

func (r *runs) Pause() (resume func()) {
	r.paused.Lock()
	if r.Status().Running {
		r.paused.Unlock()
		return nil
	}
	return r.paused.Unlock
}

// Stop ends the run for the plugins. Pi goes on.
func (r *runs) Stop() (resume func()) {
	r.paused.Lock()
	r.settle(true)
	return r.paused.Unlock
}

// Pi has the tools and the queues.
func (r *runs) Attach(*agent.Parts) {}
func (r *runs) Drain()              {}
