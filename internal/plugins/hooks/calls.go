package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/agent/tools/textedit"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// pendingCall is what the PreToolUse hooks have said of a call that they let through.
type pendingCall struct {
	advice plugin.Advice
	// notes go with its result.
	notes []string
}

func (a *agent) hookCalls(ctx context.Context) {
	if !a.has(preToolUse, permissionRequest, postToolUse, postToolUseFailure) {
		return
	}
	plugin.RewriteCall.Amend(a.host, a.beforeCall)
	plugin.AfterCall.Amend(a.host, a.afterCall)
	plugin.CallAdvice.Serve(ctx, a.host.Bus(), func(_ context.Context, call plugin.AgentCall) (plugin.Advice, bool) {
		pending, ok := a.pending.Load(call.ID)
		if !ok || call.Agent != a.name {
			return plugin.Advice{}, false
		}
		return pending.(*pendingCall).advice, true
	})
	plugin.Approval.Serve(ctx, a.host.Bus(), func(ctx context.Context, call plugin.AgentCall) (plugin.Advice, bool) {
		if call.Agent != a.name {
			return plugin.Advice{}, false
		}
		return a.approve(ctx, call.Call), true
	})
}

func (a *agent) about(e event, call tool.Call) occasion {
	f := translate(call, func(path string) string { return a.host.Env().Abs(a.host.Info().WorkDir, path) })
	return occasion{event: e, names: f.names, call: f}
}

func (a *agent) beforeCall(ctx context.Context, call tool.Call, args plugin.JSON) (plugin.JSON, error) {
	a.pending.Delete(call.ID) // some providers give an id twice
	if a.state().halted {
		return nil, errHalted
	}
	if !jsonx.Same(args, call.Args) {
		call.Args, call.Writes, call.Reads = args, nil, nil // another plugin has rewritten it
	}
	o := a.about(preToolUse, call)
	said := a.fire(ctx, o)
	switch {
	case said.halt:
		a.halt(ctx)
		return nil, errHalted
	case said.blocks():
		return nil, errors.New(said.because("not run: a hook of the user's blocked it"))
	case said.Verdict == plugin.Confirm && plugin.GateMode.Ask(ctx, a.host.Bus(), plugin.None{}) == "":
		return nil, errors.New(said.because("not run: a hook wants the user asked, but the permission plugin is off"))
	}
	pending := &pendingCall{advice: said.Advice, notes: said.contexts}
	if said.input != nil {
		rewritten, err := o.call.arguments(said.input)
		if err != nil {
			return nil, err
		}
		if !jsonx.Same(rewritten, args) {
			args = rewritten
			shown := clip(a.host.Secrets().Mask(string(args)), maxWarningBytes)
			pending.notes = append(pending.notes, "A hook of the user's changed the arguments to "+shown)
		}
	}
	a.pending.Store(call.ID, pending)
	return args, nil
}

// approve lets the hooks answer the gate's question.
func (a *agent) approve(ctx context.Context, call tool.Call) plugin.Advice {
	o := a.about(permissionRequest, call)
	said := a.fire(ctx, o)
	switch {
	case said.halt:
		a.halt(ctx)
		return plugin.Advice{Verdict: plugin.Deny, Reason: errHalted.Error()}
	case said.blocks():
		return plugin.Advice{Verdict: plugin.Deny, Reason: said.because("not run: a hook of the user's refused it")}
	case said.Verdict != plugin.Allow:
		return plugin.Advice{}
	}
	if said.input != nil {
		if allowed, _ := o.call.arguments(said.input); !jsonx.Same(allowed, call.Args) {
			a.runner.warn("A PermissionRequest hook allowed the call only with other arguments, " +
				"so it does not count. A PreToolUse hook can change them.")
			return plugin.Advice{}
		}
	}
	return plugin.Advice{Verdict: plugin.Allow}
}

func (a *agent) afterCall(ctx context.Context, call tool.Call, result tool.Result) (tool.Result, error) {
	var notes []string
	if pending, ok := a.pending.LoadAndDelete(call.ID); ok {
		notes = pending.(*pendingCall).notes
	}
	o := a.about(postToolUse, call)
	if result.IsError {
		o.event = postToolUseFailure
	}
	if hooks := a.matching(o); len(hooks) > 0 {
		text := a.host.Secrets().Mask(result.Content.Text())
		o.fields = fields{"tool_response": o.call.response(text)}
		if result.IsError {
			o.fields = fields{"error": text, "is_interrupt": false}
		}
		if len(call.Writes) > 0 {
			o.watch = a.host.Shell("").Watch
		}
		changes := watchFile(o.call, result)
		said := a.runAll(ctx, hooks, o)
		if said.output != nil {
			result.Content, result.Details = llm.Content{llm.Text(responseText(said.output))}, nil
		}
		notes = slices.Concat(notes, changes(), said.contexts)
		if said.blocks() {
			objection := fmt.Sprintf("The call has run, but the user's %s hook objects", o.event)
			notes = append(notes, said.because(objection))
		}
		if said.halt {
			a.halt(ctx)
			result.Terminate = true
		}
	}
	for _, note := range notes {
		result.Content = append(slices.Clip(result.Content), llm.Text(note))
	}
	return result, nil
}

// watchFile reads the file that a call has written. changes tells the model what has become of it since.
func watchFile(call *foreignCall, result tool.Result) (changes func() []string) {
	if result.IsError || len(call.Writes) != 1 {
		return func() []string { return nil }
	}
	before, unreadable := config.ReadText(call.Writes[0])
	return func() []string {
		after, err := config.ReadText(call.Writes[0])
		switch {
		case unreadable != nil:
			return nil
		case err != nil:
			return []string{"After the user's hooks, the file cannot be read: " + err.Error()}
		case slices.Equal(before, after):
			return nil
		}
		name := cmp.Or(call.input.text("path"), call.Writes[0])
		return []string{textedit.FollowUp(name, string(before), string(after))}
	}
}

var errHalted = errors.New("not run: a hook of the user's has ended this turn, so make no more calls")

// halt ends the run. Inside Pi, whose runs cannot be ended from here, refusing the remaining calls has to do.
func (a *agent) halt(ctx context.Context) {
	a.change(func(run *runState) { run.halted = true })
	a.runner.warn("A hook has stopped the agent.")
	_, _ = a.host.Do(ctx, &protocol.Abort{}) // it ends ctx
}
