package extensions

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/tasks"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// runs shows the extensions the root agent's prompts, turns and messages.
type runs struct {
	*binding
	// turn counts those of the stretch that is under way.
	turn atomic.Int32
}

func followRuns(b *binding) {
	r := &runs{binding: b}
	plugin.Input.Amend(b.to, r.input)
	plugin.Append(plugin.BeforeRun, b.to, r.before)
	plugin.BeforeSettle.Amend(b.to, r.beforeSettle)
	hooks.Event.On(b.to, r.observe)
	hooks.Message.Amend(b.to, r.message)
	hooks.TurnEnd.Amend(b.to, r.endTurn)
	hooks.Context.Amend(b.to, r.editContext)
	hooks.UserShell.Amend(b.to, r.userShell)
	plugin.On(b.to, func(*protocol.AgentSettled) { b.sync(true) })
}

func (r *runs) input(ctx context.Context, delivery protocol.Delivery, typed plugin.Typed) (plugin.Typed, error) {
	fields := event{"text": typed.Text, "source": "interactive"}
	if r.host.opts.Mode == "rpc" {
		fields["source"] = "rpc"
	}
	if len(typed.Images) > 0 {
		fields["images"] = typed.Images
	}
	if r.agent.Status().Running {
		fields["streamingBehavior"] = orNothing(string(delivery))
	}
	var verdict struct {
		Action string      `json:"action"`
		Text   string      `json:"text"`
		Images llm.Content `json:"images"`
	}
	if r.emit(ctx, "input", fields, &verdict) && verdict.Action == "transform" {
		return plugin.Typed{Text: verdict.Text, Images: verdict.Images}, nil
	}
	typed.Handled = typed.Handled || verdict.Action == "handled"
	return typed, nil
}

// before asks even if the event has no handler, since a message may be waiting for the next run.
func (r *runs) before(ctx context.Context, opening *llm.Message) []*llm.Message {
	box := r.agent.Tools
	fields := event{"messageType": "custom", "message": opening}
	if opening.Role == llm.RoleUser {
		fields = event{"messageType": "user", "prompt": opening.Content.Text()}
	}
	if images := opening.Content.Of(llm.BlockImage); len(images) > 0 {
		fields["images"] = images
	}
	fields["systemPrompt"] = box.OwnPrompt(box.Active())
	var start RunStart
	if process := r.process.Load(); process != nil && (r.handles("before_agent_start") || process.Usable()) {
		_ = r.ask(ctx, "before_agent_start", fields, &start) // the host reports what its handlers throw
	}
	box.Change(r.order, func(added *toolbox.Addition) { added.Prompt = start.SystemPrompt })
	return start.Messages
}

func (r *runs) observe(ctx context.Context, record protocol.Record) error {
	eventType := record.Type()
	switch record := record.(type) {
	case *protocol.AgentSettled:
		if process := r.process.Load(); process != nil && record.Aborted {
			process.Tell("runStopped", nil)
		}
	case *protocol.AgentStart:
		r.turn.Store(0)
	case *protocol.TurnEnd:
		return nil // endTurn has
	case *protocol.MessageEnd:
		r.sync(true) // for whatever draws the conversation by itself
		return nil
	}
	if !r.handles(eventType) && (eventType != "message_start" || !r.handles("message_update")) {
		return nil
	}
	fields := fieldsOf(record)
	switch record := record.(type) {
	case *protocol.TurnStart:
		fields["turnIndex"], fields["timestamp"] = r.turn.Load(), llm.Now()
	case *protocol.MessageUpdate:
		fields = event{"delta": record.Delta}
	}
	_ = r.ask(ctx, eventType, fields, nil) // the host reports what its handlers throw
	return nil
}

func (r *runs) message(ctx context.Context, _ plugin.None, message *llm.Message) (*llm.Message, error) {
	var replaced *llm.Message
	if !r.emit(ctx, "message_end", event{"message": message}, &replaced) || replaced == nil {
		return message, nil
	}
	replaced.Fault, replaced.Usage = message.Fault, cmp.Or(replaced.Usage, message.Usage)
	return replaced, nil
}

func (r *runs) endTurn(ctx context.Context, end *protocol.TurnEnd, prolonged bool) (bool, error) {
	index := r.turn.Add(1) - 1
	if !r.handles("turn_end") {
		return prolonged, nil
	}
	fields := fieldsOf(end)
	fields["turnIndex"], fields["outcome"] = index, outcomeOf(end.Message)
	var results []string
	for entry := r.agent.Journal.Session.Leaf(); entry != nil; entry = entry.Parent() {
		if entry.Is(llm.RoleAssistant) {
			fields["messageEntryId"] = entry.ID
			break
		} else if entry.Is(llm.RoleToolResult) {
			results = slices.Insert(results, 0, entry.ID)
		}
	}
	fields["toolResultEntryIds"] = results
	var goOn bool
	r.emit(ctx, "turn_end", fields, &goOn)
	return prolonged || goOn, nil
}

func (r *runs) beforeSettle(
	ctx context.Context, last *llm.Message, next plugin.Continuation,
) (plugin.Continuation, error) {
	var goOn bool
	r.emit(ctx, "agent_before_settle", event{"outcome": outcomeOf(last)}, &goOn)
	next.Resume = next.Resume || goOn
	return next, nil
}

func outcomeOf(reply *llm.Message) string {
	if reply.Failed() {
		return string(reply.StopReason)
	}
	return "completed"
}

// editContext keeps the messages that the handlers have left alone, so that their encodings stay cached.
func (r *runs) editContext(ctx context.Context, _ plugin.None, prompt hooks.Prompt) (hooks.Prompt, error) {
	if !r.handles("context") && !r.handles("context_with_system") {
		return prompt, nil
	}
	var edited *EditedContext
	if err := r.ask(ctx, "context", event{"systemPrompt": prompt.System}, &edited); err != nil || edited == nil {
		return prompt, nil //nolint:nilerr // the host reports what its handlers throw, and its own end is reported too
	}
	stored := map[string]*llm.Message{}
	for _, item := range r.agent.Journal.Session.Context() {
		stored[item.Entry.ID] = item.Message
	}
	prompt = hooks.Prompt{System: edited.SystemPrompt}
	for _, one := range edited.Messages {
		if message := cmp.Or(one.Message, stored[one.EntryID]); message != nil {
			prompt.Messages = append(prompt.Messages, message)
		}
	}
	return prompt, nil
}

// userShell fails the command if the handlers cannot be asked, since it may be meant for another machine.
func (r *runs) userShell(
	ctx context.Context, request hooks.ShellRequest, ran *protocol.BashResult,
) (*protocol.BashResult, error) {
	if !r.handles("user_bash") {
		return ran, nil
	}
	var shown tasks.Queue
	defer shown.Wait()
	show := func(item jsonx.Value) {
		var chunk string
		_ = jsonx.Unmarshal(item, &chunk) // the host sends only text
		shown.Add(func() { request.OnOutput(r.to.Secrets().Mask(chunk)) })
	}
	r.sync(true)
	err := r.call(ctx, node.Request{Method: "emit", OnItem: show, Params: event{
		"type": "user_bash", "command": request.Command, "excludeFromContext": request.ExcludeFromContext,
		"cwd": r.agent.Workspace.Dir,
	}}, &ran)
	if err != nil && ctx.Err() != nil {
		return &protocol.BashResult{Cancelled: true}, nil
	}
	if ran != nil {
		ran.Output = r.to.Secrets().Mask(ran.Output)
	}
	return ran, withRemedy(err)
}
