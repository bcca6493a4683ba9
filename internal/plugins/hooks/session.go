package hooks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// opening holds what the next run starts with. The root's outlives a reload, as when the project is trusted.
type opening struct {
	// loads counts those of the agent in this process.
	loads atomic.Int32

	mu sync.Mutex
	// source is that of the session's start, and started has the keys of the hooks that have run for it.
	source  string
	started []string
	// session is what those said, and prompt what was said of the last prompt.
	session, prompt []string
}

// enter returns the source of the session's start. After a reload it is that of the start before, or "" without one.
func (o *opening) enter(source string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if source != "" {
		o.source, o.started, o.session, o.prompt = source, nil, nil, nil
	}
	return o.source
}

func (o *opening) hasStarted(h *hook) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Contains(o.started, h.key())
}

func (o *opening) add(started []*hook, contexts []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, h := range started {
		o.started = append(o.started, h.key())
	}
	o.session = append(o.session, contexts...)
}

func (o *opening) setPrompt(contexts []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.prompt = contexts
}

func (o *opening) take() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	contexts := slices.Concat(o.session, o.prompt)
	o.session, o.prompt = nil, nil
	return contexts
}

func (a *agent) hookSession(ctx context.Context) {
	if a.has(preCompact) {
		plugin.BeforeCompact.On(a.host, a.beforeCompact)
	}
	if a.has(postCompact, sessionStart) {
		plugin.Append(plugin.AfterCompact, a.host, a.afterCompact)
	}
	if a.name != "" {
		if a.has(subagentStart) {
			plugin.SessionStart.On(a.host, a.startSubagent)
		}
		return
	}
	if a.has(sessionStart) {
		plugin.SessionStart.On(a.host, a.startSession)
	}
	if a.has(sessionEnd) {
		plugin.SessionEnd.On(a.host, a.endSession)
	}
	if a.has(notification) {
		a.hookNotifications(ctx)
	}
}

func (a *agent) startSubagent(ctx context.Context, _ plugin.Transition) error {
	a.opening.add(nil, a.fire(ctx, occasion{event: subagentStart, names: []string{a.kind()}}).contexts)
	return nil
}

// startSession runs each hook once for a session. A reload runs those that it has brought, or has cut short.
func (a *agent) startSession(ctx context.Context, why plugin.Transition) error {
	first := "startup"
	if slices.ContainsFunc(a.host.Branch(), func(entry *plugin.Entry) bool { return entry.Message != nil }) {
		first = "resume"
	}
	source := a.opening.enter(map[string]string{
		"startup": first, "new": "clear", "resume": "resume", "fork": "fork",
	}[why.Reason])
	if source == "" && a.opening.loads.Load() == 1 {
		return nil // the reload has started us anew, as Pi's does, so what has run is not known
	}
	o := a.sessionStart(cmp.Or(source, first))
	hooks := slices.DeleteFunc(a.matching(o), a.opening.hasStarted)
	said := a.runAll(ctx, hooks, o)
	if ctx.Err() == nil {
		a.opening.add(hooks, said.contexts)
	}
	return nil
}

func (a *agent) sessionStart(source string) occasion {
	o := occasion{event: sessionStart, names: []string{source}, fields: fields{"source": source}}
	if model := a.host.Info().Model; model != nil {
		o.fields["model"] = model.ID
	}
	return o
}

func (a *agent) endSession(ctx context.Context, why plugin.Transition) error {
	if why.Reason == "reload" {
		return nil
	}
	reason := cmp.Or(map[string]string{"new": "clear", "resume": "resume"}[why.Reason], "other")
	if why.Reason == "quit" && a.attended {
		reason = "prompt_input_exit"
	}
	a.fire(ctx, occasion{event: sessionEnd, names: []string{reason}, fields: fields{"reason": reason}})
	return nil
}

func compaction(e event, reason protocol.CompactionReason, key, text string) occasion {
	trigger := "auto"
	if reason == protocol.CompactManual {
		trigger = "manual"
	}
	return occasion{event: e, names: []string{trigger}, fields: fields{"trigger": trigger, key: text}}
}

func (a *agent) beforeCompact(ctx context.Context, c plugin.Compacting) error {
	said := a.fire(ctx, compaction(preCompact, c.Reason, "custom_instructions", c.Instructions))
	if said.blocks() || said.halt {
		return errors.New(said.because("a hook blocked the compaction"))
	}
	return nil
}

func (a *agent) afterCompact(ctx context.Context, c plugin.Compacted) []*llm.Message {
	a.fire(ctx, compaction(postCompact, c.Reason, "compact_summary", c.Summary))
	if a.name != "" {
		return nil
	}
	return hidden(a.fire(ctx, a.sessionStart("compact")).contexts)
}
