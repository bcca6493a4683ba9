package hooks

import (
	"context"
	"fmt"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// maxProlonged ends the loop of a Stop hook that is never content.
const maxProlonged = 8

func (a *agent) state() runState {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.run
}

func (a *agent) change(edit func(*runState)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.run)
}

func (a *agent) hookRuns() {
	plugin.Append(plugin.BeforeRun, a.host, func(context.Context, *llm.Message) []*llm.Message {
		a.pending.Clear() // of calls that were refused
		a.change(func(run *runState) { *run = runState{} })
		return hidden(a.opening.take())
	})
	if a.name == "" && a.has(userPromptSubmit) {
		plugin.Input.Amend(a.host, a.screenPrompt)
	}
	if a.has(a.stopEvent()) {
		plugin.BeforeSettle.Amend(a.host, a.beforeSettle)
	}
}

func (a *agent) screenPrompt(ctx context.Context, _ protocol.Delivery, typed plugin.Typed) (plugin.Typed, error) {
	if typed.Handled {
		return typed, nil
	}
	said := a.fire(ctx, occasion{event: userPromptSubmit, fields: fields{"prompt": typed.Text}})
	switch {
	case said.blocks() || said.halt:
		a.runner.notify(protocol.SeverityError, said.because("A hook kept your message from the model"))
		typed.Handled = true
	case a.host.Info().Running:
		for _, added := range hidden(said.contexts) {
			_ = a.host.Record(added) // if the session is gone, so is the prompt
		}
	default:
		a.opening.setPrompt(said.contexts)
	}
	return typed, nil
}

func (a *agent) stopEvent() event {
	if a.name != "" {
		return subagentStop
	}
	return stop
}

func (a *agent) beforeSettle(
	ctx context.Context, reply *llm.Message, next plugin.Continuation,
) (plugin.Continuation, error) {
	run := a.state()
	if reply.Failed() || run.halted || next.Resume || len(next.Messages) > 0 {
		return next, nil
	}
	o := occasion{event: a.stopEvent(), names: []string{a.kind()}, fields: fields{
		"stop_hook_active": run.prolonged > 0, "last_assistant_message": reply.Content.Text(),
	}}
	if a.name != "" {
		o.fields["agent_transcript_path"] = a.host.Info().SessionFile
	}
	said := a.fire(ctx, o)
	switch {
	case said.halt || !said.blocks() && said.contexts == nil:
		return next, nil
	case run.prolonged == maxProlonged:
		a.runner.warn(said.because(fmt.Sprintf(
			"The agent stops, although a %s hook has objected %d times in a row", o.event, maxProlonged+1)))
		return next, nil
	}
	a.change(func(run *runState) { run.prolonged++ })
	if said.blocks() {
		text := said.because(fmt.Sprintf("The user's %s hook says that the work is not done", o.event))
		next.Messages = append(next.Messages, message(text, true))
	}
	next.Messages = append(next.Messages, hidden(said.contexts)...)
	return next, nil
}
