package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/agent/loop"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// run is the work that one prompt sets off, up to the moment when the agent settles. It is the loop's Conversation.
type run struct {
	engine   *Engine
	stay     *stay
	activity *activity
	loop     loop.Loop

	// tools are those that the last request declared.
	tools []tool.Tool
	// lastReply is the entry of the latest reply, which a retry takes out of the context.
	lastReply *session.Entry
	retries   backoff
	// overflows counts the compactions since the last reply that fitted.
	overflows int
	// futile counts the compactions in a row that failed or left the context too full, so that they are not paid
	// for at every turn.
	futile int
}

// startRun needs mu, an idle engine and a model.
func (e *Engine) startRun(opening []*llm.Message) {
	r := &run{engine: e, stay: e.stay, activity: e.begin()}
	r.loop.Conversation = r
	r.activity.running = true
	e.recordChoice()
	go r.work(r.activity.ctx, opening)
}

func (r *run) work(ctx context.Context, opening []*llm.Message) {
	opening = append(opening, r.stay.beforeRun(ctx, opening[0])...)
	for opening != nil {
		// A child is seldom asked again, and is compacted then.
		if r.converse(ctx, opening) == nil && r.engine.lineage.depth == 0 {
			r.compactIfFull(ctx, r.draft(r.engine.now()))
		}
		r.engine.secure(r.stay)
		opening = r.nextOrSettle(ctx)
	}
}

// converse runs the loop, and again after each failure that a wait or a compaction can cure.
func (r *run) converse(ctx context.Context, opening []*llm.Message) error {
	for {
		r.Emit(&protocol.AgentStart{})
		added, err := r.loop.Run(ctx, opening)
		opening = nil
		wait, retry := r.retries.next(r.engine.now().settings.Retry, err)
		r.Emit(&protocol.AgentEnd{Messages: added, WillRetry: retry})
		if retry {
			if err = r.waitToRetry(wait); err == nil {
				continue
			}
		}
		r.endRetries(err)
		if llm.FaultOf(err) != llm.Overflow || !r.makeRoom() {
			return err
		}
	}
}

// nextOrSettle decides under one lock, so that no message can be queued too late to be seen.
func (r *run) nextOrSettle(ctx context.Context) []*llm.Message {
	e := r.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if ctx.Err() == nil {
		if next := e.takeNext(); next != nil {
			return next
		}
	}
	e.finish()
	return nil
}

// draft returns the next request, but for its messages.
func (r *run) draft(now snapshot) *llm.Request {
	r.tools = r.engine.activeTools(now)
	req := r.engine.request(now, now.model, now.thinking)
	req.System = r.engine.systemPrompt(now, r.tools)
	for _, t := range r.tools {
		req.Tools = append(req.Tools, t.Tool)
	}
	return req
}

func (r *run) Ask(ctx context.Context) (*llm.Message, error) {
	e := r.engine
	e.mu.Lock()
	e.flushHeld()
	e.mu.Unlock()

	e.checkWorkDir(r.stay)
	now := e.now()
	req := r.draft(now)
	r.compactIfFull(ctx, req)
	r.stay.history.Fill(req, session.Messages(r.stay.session.Context()), imageOptions(now.settings))

	r.Emit(&protocol.MessageStart{Message: emptyReply(req, llm.StopPending)})
	reply, err := e.stream(ctx, req, func(delta llm.Delta) {
		r.Emit(&protocol.MessageUpdate{Usage: delta.Usage, Delta: delta})
	})
	if err == nil && filledWindow(req.Model, reply) && now.settings.Compaction.Enabled {
		err = &llm.Error{Fault: llm.Overflow, Message: "the reply ran out of room in the context window"}
	}
	if err == nil {
		r.overflows = 0
	}
	return reply, err
}

func (r *run) Keep(message *llm.Message) {
	entry := session.MessageEntry(message)
	r.engine.lockAndAppend(entry)
	if message.Role == llm.RoleAssistant {
		r.lastReply = entry
	}
}

func (r *run) Steering() []*llm.Message {
	e := r.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.take(&e.queues.steering, e.settings.SteeringMode)
}

func (r *run) FollowUps() []*llm.Message {
	e := r.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.take(&e.queues.followUp, e.settings.FollowUpMode)
}

func (r *run) ToolNames() []string {
	names := make([]string, len(r.tools))
	for i, t := range r.tools {
		names[i] = t.Name
	}
	return names
}

func (r *run) Tool(name string) (tool.Tool, error) {
	names := r.ToolNames()
	if at := slices.Index(names, name); at >= 0 {
		return r.tools[at], nil
	}
	if at := slices.IndexFunc(r.tools, func(t tool.Tool) bool { return slices.Contains(t.Aliases, name) }); at >= 0 {
		return r.tools[at], nil
	}
	for _, t := range r.engine.now().knownTools() {
		if t.Unusable != "" && slices.Contains(t.Names(), name) && !t.Usable() {
			return tool.Tool{}, fmt.Errorf("%s cannot be used: %s", name, t.Unusable)
		}
	}
	return tool.Tool{}, fmt.Errorf("there is no tool %q; the tools are: %s", name, strings.Join(names, ", "))
}

func (r *run) Vet(ctx context.Context, call tool.Call) error { return r.stay.beforeCall(ctx, call) }

func (r *run) Amend(ctx context.Context, call tool.Call, result tool.Result) tool.Result {
	return r.engine.mask(r.engine.explainWithheld(call, r.stay.afterCall(ctx, call, result)))
}

func (r *run) Emit(event protocol.Record) {
	if update, ok := event.(*protocol.ToolUpdate); ok {
		update.PartialResult = r.engine.mask(update.PartialResult)
	}
	r.engine.emit(event)
	if end, ok := event.(*protocol.MessageEnd); ok && end.Message.Role == llm.RoleAssistant && !end.Message.Failed() {
		r.endRetries(nil)
	}
	r.engine.hub.pace(r.activity.ctx)
}
