package engine

import (
	"context"
	"fmt"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// host is the engine as one plugin sees it during one stay. The engine's mu guards registry and shown.
type host struct {
	engine   *Engine
	stay     *stay
	plugin   plugin.Configured
	registry registry
	shown    shown
}

var _ plugin.Host = (*host)(nil)

func newHost(e *Engine, st *stay, p plugin.Configured) *host {
	return &host{engine: e, stay: st, plugin: p}
}

// path stands where Pi names an extension's file.
func (h *host) path() string { return "builtin:" + h.plugin.ID }

// during does work under the engine's mu, unless the stay is over.
func (h *host) during(work func() error) error { return h.within(h.stay.ctx, work) }

func (h *host) within(span context.Context, work func() error) error {
	h.engine.mu.Lock()
	defer h.engine.mu.Unlock()
	if span.Err() != nil {
		return plugin.ErrGone
	}
	return work()
}

// call runs a plugin's code, and turns a panic into an error that clients hear of.
func (h *host) call(occasion string, code func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the %s plugin failed: %v", h.plugin.ID, cause)
			h.engine.emit(&protocol.PluginError{Path: h.path(), Event: occasion, Error: err.Error()})
		}
	}()
	return code()
}

// attempt is call for code whose error has nowhere else to go.
func (h *host) attempt(occasion string, code func() error) {
	_ = h.call(occasion, func() error {
		if err := code(); err != nil {
			h.engine.emit(&protocol.PluginError{Path: h.path(), Event: occasion, Error: err.Error()})
		}
		return nil
	})
}

func (h *host) Settings() plugin.Values { return h.plugin.Values }

func (h *host) Shell(script string) shell.Command {
	settings := h.engine.now().settings
	return shell.Command{
		Script: script, Dir: h.stay.workDir, Env: h.engine.toolEnv(), Secrets: h.Secrets(),
		ShellPath: settings.ShellPath, Prefix: settings.ShellCommandPrefix, Leftovers: &h.engine.leftovers,
		Watch: h.stay.watchCommand,
	}
}

func (h *host) Bus() *plugin.Bus { return h.engine.lineage.bus }

func (h *host) Go(work func(context.Context)) bool {
	return h.engine.spawn(h.stay, func() {
		h.attempt("background", func() error { work(h.stay.ctx); return nil })
	})
}

func (h *host) Load(work func()) {
	loaded := make(chan struct{})
	h.register(func(r *registry) { r.loads = append(r.loads, loaded) })
	if !h.Go(func(context.Context) { defer close(loaded); work() }) {
		close(loaded)
	}
}

func (h *host) Info() plugin.Info {
	e, s, now := h.engine, h.stay.session, h.engine.now()
	e.mu.Lock()
	running := e.busy != nil && e.busy.running || e.children.Load() > 0
	e.mu.Unlock()
	return plugin.Info{
		Agent: e.lineage.name, Depth: e.lineage.depth, Running: running,
		Attended: e.lineage.broker.Attended(), Masks: e.lineage.broker.Masks(),
		WorkDir: h.stay.workDir, Copy: e.lineage.copy, AgentDir: e.services.AgentDir, Trusted: h.stay.trusted,
		SessionID: s.Header().ID, SessionName: s.Name(), SessionFile: s.Path(),
		Model: now.model, Thinking: now.thinking,
	}
}

func (h *host) Branch() []*session.Entry { return session.Branch(h.stay.session.Leaf()) }

func (h *host) BranchTo(entryID string) []*session.Entry {
	leaf, _ := h.stay.session.Entry(entryID) // an unknown entry has no branch
	return session.Branch(leaf)
}

func (h *host) Store(customType string, data jsonx.Value) error {
	if data != nil && !data.IsValid(jsonx.Options) {
		return fmt.Errorf("the data of a %s entry is not JSON", customType)
	}
	if lead := h.engine.lead; lead != nil {
		defer lead.CatchUp(h.stay.ctx) // the plugin may look for the entry on the branch
	}
	return h.within(h.stay.visit.ctx, func() error {
		entry := &session.Entry{Link: session.Link{Kind: session.KindCustom}, CustomType: customType, Data: data}
		h.engine.append(entry)
		h.engine.emit(&protocol.EntryAppended{Entry: entry})
		return nil
	})
}

func (h *host) SuggestName(name string) error {
	return h.during(func() error {
		if h.stay.session.Name() != "" {
			return nil
		}
		return h.engine.rename(name)
	})
}

func (h *host) Send(message *llm.Message, delivery protocol.Delivery) error {
	if message.Role != llm.RoleUser && message.Role != llm.RoleCustom {
		return fmt.Errorf("a plugin cannot send a message as %s", message.Role)
	}
	if err := h.engine.readyToAsk(); err != nil {
		return err
	}
	return h.within(h.stay.visit.ctx, func() error {
		h.engine.deliver(message, delivery)
		return nil
	})
}

func (h *host) Ask(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	ctx, cancel := h.bound(ctx)
	defer cancel()
	form.Asker = protocol.Asker{Plugin: h.plugin.ID, Agent: h.engine.lineage.name}
	return h.engine.lineage.broker.Ask(ctx, form)
}

// bound returns a context that also ends with the stay.
func (h *host) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(h.stay.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}
