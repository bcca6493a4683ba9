package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/plugin"
	"archimedes/protocol"
)

const projectVariable = "CLAUDE_PROJECT_DIR"

// fields are members of a hook's input.
type fields = map[string]any

// occasion is one event, with what a hook is told of it.
type occasion struct {
	event event
	// names are what a matcher is tried on.
	names  []string
	fields fields
	// call is nil unless the event is about one.
	call *foreignCall
	// watch is set where what the hooks do to files counts as the agent's work, which rewind can take back.
	watch watch
}

type watch = func(context.Context) shell.Watcher

// runner runs the hooks of one load of the root agent.
type runner struct {
	root    plugin.Host
	hooks   []*hook
	results *results
	status  status
}

// command runs in the root's directory also for a subagent, whose own the model chooses: a relative path in the
// script could lead to the model's code there.
func (r *runner) command(h *hook) shell.Command {
	usual := r.root.Shell("")
	return shell.Command{
		Script: h.script, Dir: usual.Dir, Env: usual.Env.With(projectVariable, usual.Dir), ShellPath: usual.ShellPath,
		Timeout: h.timeout,
	}
}

// run keeps the result, and tells the person what is for them. A hook that is cancelled has no say.
func (r *runner) run(ctx context.Context, h *hook, input []byte, watch watch) reply {
	if !h.async {
		defer r.status.show(h)()
	}
	began := time.Now()
	command := r.command(h)
	command.Watch = watch
	ran, err := shell.Capture(ctx, command, input)
	if ctx.Err() != nil {
		return reply{}
	}
	said := readReply(h.event, h.timeout, ran)
	if err != nil {
		said = reply{failure: err.Error()}
	}
	if said.Verdict == plugin.Deny && !h.event.canBlock() && !h.rewake {
		said.failure = cmp.Or(said.Reason, "it objected, but this event cannot be blocked")
		said.Advice = plugin.Advice{}
	}
	said.tidy(r.root.Secrets().Mask)
	r.results.add(h, resultOf(said, began))
	if said.failure != "" {
		name := oneLine(r.root.Secrets().Mask(h.script), maxNameRunes)
		r.warn(fmt.Sprintf("The %s hook `%s` failed: %s", h.event, name, said.failure))
	}
	if said.notice != "" {
		r.warn(said.notice)
	}
	return said
}

func (r *runner) warn(text string) { r.notify(protocol.SeverityWarning, text) }

func (r *runner) notify(severity protocol.Severity, text string) {
	r.root.Notify(severity, clip(text, maxWarningBytes))
}

const (
	maxNameRunes    = 60
	maxWarningBytes = 1000
)

func oneLine(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}

// matching returns the hooks for an occasion. A command that is listed twice runs once.
func (a *agent) matching(o occasion) (hooks []*hook) {
	for _, h := range a.runner.hooks {
		isSame := func(other *hook) bool { return other.script == h.script }
		if h.event != o.event || !h.matcher.matches(o.names) || slices.ContainsFunc(hooks, isSame) {
			continue
		}
		if h.condition == nil || h.condition.holds(o.call, a.host.Env(), a.host.Info().WorkDir) {
			hooks = append(hooks, h)
		}
	}
	return hooks
}

func (a *agent) fire(ctx context.Context, o occasion) outcome { return a.runAll(ctx, a.matching(o), o) }

// runAll runs hooks at the same time, and waits for those that are not async.
func (a *agent) runAll(ctx context.Context, hooks []*hook, o occasion) (together outcome) {
	if len(hooks) == 0 {
		return together
	}
	input := a.input(ctx, o)
	replies := make([]reply, len(hooks))
	var running sync.WaitGroup
	for i, h := range hooks {
		// Nothing would be left to wait for it at the end of a session.
		if h.async && o.event != sessionEnd {
			a.runner.root.Go(func(ctx context.Context) { a.runAside(ctx, h, input) })
		} else {
			running.Go(func() { replies[i] = a.runner.run(ctx, h, input, o.watch) })
		}
	}
	running.Wait()
	for _, r := range replies {
		together.add(o.event, r)
		if r.title != "" && a.name == "" {
			_ = a.host.SuggestName(r.title) // the session may be gone
		}
	}
	return together
}

// runAside passes on what comes too late to decide anything. The agent may be gone by then.
func (a *agent) runAside(ctx context.Context, h *hook, input []byte) {
	var late outcome
	late.add(h.event, a.runner.run(ctx, h, input, nil))
	for _, added := range hidden(late.contexts) {
		_ = a.host.Record(added)
	}
	if h.rewake && late.blocks() {
		text := late.because(fmt.Sprintf("The user's %s hook objects", h.event))
		_ = a.host.Send(message(text, true), protocol.AsSteer)
	}
}

func (a *agent) input(ctx context.Context, o occasion) []byte {
	root, own := a.runner.root.Info(), a.host.Info()
	input := fields{
		"hook_event_name": o.event, "session_id": root.SessionID, "transcript_path": root.SessionFile,
		"cwd": own.WorkDir, "permission_mode": permissionMode(plugin.GateMode.Ask(ctx, a.host.Bus(), plugin.None{})),
	}
	if a.name != "" {
		input["agent_id"], input["agent_type"] = own.SessionID, a.kind()
	}
	if o.call != nil {
		input["tool_name"], input["tool_input"], input["tool_use_id"] = o.call.names[0], o.call.input, o.call.ID
	}
	maps.Copy(input, o.fields)
	return append(jsonx.MustMarshal(input), '\n')
}

// kind is the name of a subagent without its number.
func (a *agent) kind() string {
	kind, _, _ := strings.Cut(a.name, " #")
	return kind
}

// permissionMode returns the nearest of Claude Code's modes, whose default asks before each edit.
func permissionMode(gateMode string) string {
	modes := map[string]string{"ask": "acceptEdits", "edits": "default", "plan": "plan"}
	return cmp.Or(modes[gateMode], "bypassPermissions")
}
