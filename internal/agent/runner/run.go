package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"archimedes/internal/agent/briefs"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/loop"
	"archimedes/internal/agent/request"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// run is the work that one prompt sets off, up to the moment when the agent settles. It is the loop's Conversation.
type run struct {
	*activity
	runner    *Runner
	loop      loop.Loop
	compactor compactor
	retries   request.Backoff

	// tools are those that the last request declared.
	tools []tool.Tool
	// lastReply is the entry of the latest reply, which a retry takes out of the context.
	lastReply *session.Entry
}

func newRun(runner *Runner, a *activity) *run {
	r := &run{activity: a, runner: runner, compactor: compactor{activity: a}}
	r.loop.Conversation = r
	return r
}

func (r *run) work(opening []*llm.Message) {
	r.Tools.AwaitLoads()
	r.AwaitStart(r.ctx)
	added, _ := hooks.Run(r.ctx, r.Hooks, plugin.BeforeRun, opening[0], nil) // clients hear of a failure
	opening = briefs.Attach(briefs.Gather(r.ctx, r.Parts), append(opening, added...))
	for opening != nil {
		err := r.converse(opening)
		if err == nil && r.runner.opts.CompactAhead {
			r.compactor.compactIfFull(r.draft())
		}
		opening = r.prolong()
		r.Journal.Sync()
		if opening == nil {
			opening = r.nextOrSettle()
		}
	}
}

// prolong asks the plugins whether a run that has nothing more to do is to go on. It returns nil if not.
func (r *run) prolong() (opening []*llm.Message) {
	if r.ctx.Err() == nil && r.runner.hasQueued() {
		return nil
	}
	if r.ctx.Err() == nil && r.lastReply != nil {
		// Clients hear of a failure.
		next, _ := hooks.Run(r.ctx, r.Hooks, plugin.BeforeSettle, r.lastReply.Message, plugin.Continuation{})
		if r.ctx.Err() == nil && (next.Resume || len(next.Messages) > 0) {
			return append([]*llm.Message{}, next.Messages...)
		}
	}
	r.observe(&protocol.AgentSettled{Aborted: r.ctx.Err() != nil})
	return nil
}

// converse runs the loop, and again after each failure that a wait or a compaction can cure.
func (r *run) converse(opening []*llm.Message) error {
	for {
		r.Emit(&protocol.AgentStart{})
		added, err := r.loop.Run(r.ctx, opening)
		opening = nil
		wait, retry := r.retries.Next(r.Workspace.Settings().Retry, err)
		r.Emit(&protocol.AgentEnd{Messages: added, WillRetry: retry})
		if retry {
			r.Journal.Append(session.Omission(r.lastReply))
			err = r.backOff(&protocol.RetryStart{Backoff: wait}, wait)
			if err == nil {
				continue
			}
		}
		r.endRetries(err)
		if llm.FaultOf(err) != llm.Overflow || !r.Workspace.Settings().Compaction.Enabled {
			return err
		}
		r.Journal.Append(session.Omission(r.lastReply))
		if r.compactor.makeRoom(r.draft()) != nil {
			return err
		}
	}
}

// endRetries closes a series of retries, if there is one, with how the last went.
func (r *run) endRetries(err error) {
	if r.retries.Attempts == 0 {
		return
	}
	end := &protocol.RetryEnd{Success: err == nil, Attempt: r.retries.Attempts}
	if err != nil {
		end.FinalError = err.Error()
	}
	r.retries = request.Backoff{}
	r.Events.Emit(end)
}

// nextOrSettle decides under one lock, so that no message can be queued too late to be seen.
func (r *run) nextOrSettle() []*llm.Message {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if r.ctx.Err() == nil {
		if next := r.runner.queues.takeNext(r.Workspace.Settings()); next != nil {
			return next
		}
	}
	r.runner.finish()
	return nil
}

// draft returns the next request, but for its messages.
func (r *run) draft() *llm.Request {
	choice := r.Models.Current()
	r.tools = r.Tools.Active()
	req := r.Requests.New(choice.Model, choice.Thinking)
	req.System = r.Tools.SystemPrompt(r.tools)
	for _, t := range r.tools {
		req.Tools = append(req.Tools, t.Tool)
	}
	return req
}

func (r *run) Ask(ctx context.Context) (*llm.Message, error) {
	r.saveHeld()
	r.checkWorkDir()
	settings, req := r.Workspace.Settings(), r.draft()
	r.compactIfAsked()
	r.compactor.compactIfFull(req)
	r.briefIfCompacted()
	prompt := hooks.Prompt{System: req.System, Messages: session.Messages(r.Journal.Session.Context())}
	prompt, _ = hooks.Run(ctx, r.Hooks, hooks.Context, plugin.None{}, prompt) // clients hear of a failure
	req.System = prompt.System
	r.history.Fill(req, prompt.Messages, request.ImageOptions(settings))
	for _, reason := range r.history.TakeLeftOut() {
		r.Events.Warn("an image is not sent to " + req.Model.String() + ": " + reason)
	}

	r.Emit(&protocol.MessageStart{Message: request.EmptyReply(req, llm.StopPending)})
	reply, err := r.Requests.Stream(ctx, req, func(delta llm.Delta) {
		r.Emit(&protocol.MessageUpdate{Usage: delta.Usage, Delta: delta})
	})
	if err == nil && filledWindow(req.Model, reply) && settings.Compaction.Enabled {
		err = &llm.Error{Fault: llm.Overflow, Message: "the reply ran out of room in the context window"}
	}
	if err == nil {
		r.compactor.overflows = 0
	}
	return reply, err
}

// saveHeld saves the messages that have waited for a place between two others, and then some more.
func (r *run) saveHeld(more ...*llm.Message) {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	r.runner.held = append(r.runner.held, more...)
	r.runner.saveHeld()
}

func (r *run) compactIfAsked() {
	r.runner.mu.Lock()
	asked := r.asked
	r.asked = nil
	r.runner.mu.Unlock()
	if asked != nil {
		asked.report(r.compactor.compactByHand(asked.focus))
	}
}

func (r *run) briefIfCompacted() {
	if !r.compactor.unbriefed {
		return
	}
	r.compactor.unbriefed = false
	if brief := briefs.Gather(r.ctx, r.Parts); brief != "" {
		r.saveHeld(briefs.Message(brief))
	}
}

// filledWindow reports whether a reply was cut short by the end of the window, not by the model's output limit.
func filledWindow(model *llm.Model, reply *llm.Message) bool {
	return reply.StopReason == llm.StopLength && len(reply.Content.Of(llm.BlockToolCall)) == 0 &&
		reply.Usage.Output < model.MaxTokens && reply.Usage.Tokens() >= model.ContextWindow/10*9
}

// checkWorkDir tells the person how to go on, once for each time that the working directory vanishes.
func (r *run) checkWorkDir() {
	_, err := os.Stat(r.Workspace.Dir)
	gone := errors.Is(err, fs.ErrNotExist)
	if gone && !r.workDirGone {
		advice := "put it back, or start again where the project is now"
		if s := r.Journal.Session; s.Path() != "" {
			advice += `, with "archimedes --fork ` + s.Header().ID + `" to continue this conversation`
		}
		r.Events.Warn(fmt.Sprintf("the working directory %s has been renamed or deleted: %s", r.Workspace.Dir, advice))
	}
	r.workDirGone = gone
}

func (r *run) Keep(message *llm.Message) *llm.Message {
	message, _ = hooks.Run(r.ctx, r.Hooks, hooks.Message, plugin.None{}, message) // clients hear of a failure
	entry := session.MessageEntry(message)
	r.Journal.Append(entry)
	if message.Role == llm.RoleAssistant {
		r.lastReply = entry
	}
	return message
}

func (r *run) EndTurn(end *protocol.TurnEnd) bool {
	prolonged, _ := hooks.Run(r.ctx, r.Hooks, hooks.TurnEnd, end, false) // clients hear of a failure
	r.Emit(end)
	return prolonged
}

func (r *run) Steering() []*llm.Message {
	return r.take(protocol.AsSteer, r.Workspace.Settings().SteeringMode)
}

func (r *run) FollowUps() []*llm.Message {
	return r.take(protocol.AsFollowUp, r.Workspace.Settings().FollowUpMode)
}

// take gives a run that was stopped nothing, so that what is queued stays the person's to take back.
func (r *run) take(queue protocol.Delivery, mode config.QueueMode) []*llm.Message {
	r.runner.mu.Lock()
	defer r.runner.mu.Unlock()
	if r.ctx.Err() != nil {
		return nil
	}
	return r.runner.queues.take(queue, mode)
}

func (r *run) ToolNames() []string { return toolbox.Names(r.tools) }

func (r *run) Tool(name string) (tool.Tool, error) { return r.Tools.Resolve(r.tools, name) }

func (r *run) Vet(ctx context.Context, t tool.Tool, call *tool.Call) error {
	return r.Tools.Admit(ctx, t, call)
}

func (r *run) Amend(ctx context.Context, call tool.Call, result tool.Result) tool.Result {
	return r.Tools.Amend(ctx, call, result)
}

func (r *run) Emit(event protocol.Record) {
	if update, ok := event.(*protocol.ToolUpdate); ok {
		update.PartialResult = r.Tools.Mask(update.PartialResult)
	}
	r.observe(event)
	r.Events.Emit(event)
	if end, ok := event.(*protocol.MessageEnd); ok && end.Message.Role == llm.RoleAssistant && !end.Message.Failed() {
		r.endRetries(nil)
	}
	r.Events.Pace(r.ctx)
}

func (r *run) observe(event protocol.Record) {
	_ = hooks.Check(r.ctx, r.Hooks, hooks.Event, event) // clients hear of a failure
}
