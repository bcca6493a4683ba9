package extensions

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/host"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/store/config"
	"archimedes/plugin"
	"archimedes/protocol"
)

// shutdownLimit is what the handlers of session_shutdown have together.
const shutdownLimit = 5 * time.Second

// event is one of Pi's, but for its type.
type event = map[string]any

// binding joins the extensions to one load of the root agent.
type binding struct {
	host  *Host
	to    plugin.Host
	agent *host.Agent
	order int
	// ctx ends when the session is about to.
	ctx    context.Context
	cancel context.CancelFunc

	// starting is held while the extensions start, so that their end comes after that.
	starting sync.Mutex
	// process is nil until the session is open there.
	process atomic.Pointer[node.Process]
	offer   atomic.Pointer[Offer]
	// newModels says that providers have been registered.
	newModels atomic.Bool

	mirror  mirror
	display display
	tools   tools
}

func bind(ctx context.Context, h *Host, to plugin.Host) *binding {
	b := &binding{host: h, to: to}
	b.agent, b.order = host.Inside(to)
	b.ctx, b.cancel = context.WithCancel(ctx)
	b.offer.Store(new(Offer))
	b.mirror.agent, b.display.to, b.display.events, b.tools.binding = b.agent, to, b.agent.Events, b
	h.terminal.show(remote.Scene{Loading: true})

	plugin.SessionStart.On(to, b.start)
	plugin.SessionEnd.On(to, b.end)
	b.tools.guard(to)
	hooks.Client.Amend(to, b.client(true))
	followRuns(b)
	followMoves(b)
	return b
}

// adopt gives a subagent the extensions' tools and providers, and has their guards see its calls.
func (b *binding) adopt(child plugin.Host) {
	if child.Info().Remote == nil { // they would work on the person's own files
		b.tools.give(child, false)
	}
	b.tools.guard(child)
	hooks.Client.Amend(child, b.client(false))
}

func (b *binding) start(ctx context.Context, why plugin.Transition) error {
	defer func() {
		if b.ctx.Err() == nil { // or else another load follows
			b.host.terminal.loaded()
		}
	}()
	decision := b.load(why)
	if decision == nil {
		return nil
	}
	w, trusted := b.agent.Workspace, decision.Trusted == "yes"
	if decision.Remember {
		if err := config.SaveTrust(ctx, w.AgentDir, w.Dir, w.Dir, trusted); err != nil {
			b.agent.Events.Warn(err.Error())
		}
	}
	_, err := b.to.Do(ctx, &protocol.SetTrust{Trusted: trusted})
	return err
}

// trustDecision is the result of the event project_trust.
type trustDecision struct {
	Trusted  string `json:"trusted"`
	Remember bool   `json:"remember"`
}

// load starts the extensions, unless one of the user's decides about the project first. That takes a reload.
func (b *binding) load(why plugin.Transition) (decision *trustDecision) {
	b.starting.Lock()
	defer b.starting.Unlock()
	if b.host.opts.Mode == "tui" {
		b.host.terminal.awaitFirstFrame(b.ctx)
	}
	if b.ctx.Err() != nil {
		return nil
	}
	w := b.agent.Workspace
	process, loaded, err := b.host.runtime.load(b.ctx, w, why.Reason == "reload", b.agent.Events.Warn)
	if err == nil {
		b.reportErrors(loaded.Errors)
		err = b.open(process)
	}
	if err != nil {
		if b.ctx.Err() == nil {
			b.agent.Events.Warn(notLoaded(w, err).Error())
			b.failAll(err)
		}
		return nil
	}

	// Every prompt waits for these, so a handler that is stuck is left behind.
	ctx := context.WithValue(b.ctx, impatienceKey{}, true)
	if w.NeedsTrust && b.emit(ctx, "project_trust", event{"cwd": w.Dir}, &decision) && decision != nil {
		return decision
	}
	b.emit(ctx, "session_start", event{"reason": why.Reason, "previousSessionFile": orNothing(why.From)}, nil)
	b.discover(ctx, why)
	if b.host.opts.Mode == "tui" && process.Usable() {
		// What goes to the scrollback stays as it is, so the terminal must know first what the extensions draw.
		_ = b.await(ctx, "the first drawing", node.Request{Method: "paint"}, nil) // the host's end is reported
	}
	return nil
}

func (b *binding) open(process *node.Process) error {
	info := b.to.Info()
	open := Open{
		WorkDir: info.WorkDir, Header: b.agent.Journal.Session.Header(), SessionFile: info.SessionFile,
		Mode: cmp.Or(b.host.opts.Mode, "rpc"), Plain: b.host.opts.Mode == "",
		Attended: info.Attended, Trusted: info.Trusted,
	}
	for _, file := range b.agent.Workspace.Resources().Instructions {
		open.ContextFiles = append(open.ContextFiles, ContextFile{file.Path, file.Text})
	}
	b.host.terminal.introduce(process)
	if err := process.Call(b.ctx, node.Request{Method: "open", Params: open}, nil); err != nil {
		return err
	}
	b.host.terminal.introduce(process)
	if b.newModels.Load() {
		b.agent.ChooseModel()
		b.agent.Events.Emit(new(protocol.StateChanged)) // a connection fills it in
	}
	b.process.Store(process)
	b.sync(true)
	return nil
}

func (b *binding) discover(ctx context.Context, why plugin.Transition) {
	reason := "startup"
	if why.Reason == "reload" {
		reason = why.Reason
	}
	var found Discovered
	if !b.emit(ctx, "resources_discover", event{"cwd": b.agent.Workspace.Dir, "reason": reason}, &found) {
		return
	}
	for _, problem := range b.agent.Workspace.Extend(found.Skills, found.Templates, found.Themes) {
		b.agent.Events.Warn(problem.Error())
	}
	b.agent.Announce()
}

func (b *binding) reportErrors(byName map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		b.agent.Events.Emit(&protocol.PluginError{Path: name, Event: "load", Error: byName[name]})
	}
	if len(byName) > 0 {
		b.agent.Workspace.SetExtensionErrors(byName)
		b.agent.Announce()
	}
}

func (b *binding) failAll(cause error) {
	byName := map[string]string{}
	for _, extension := range enabledIn(b.agent.Workspace) {
		byName[extension.Name] = cause.Error()
	}
	b.agent.Workspace.SetExtensionErrors(byName)
	b.agent.Announce()
}

// lost follows the end of the process. One that ends while it loads is reported by start.
func (b *binding) lost(cause error) {
	if b.process.Load() == nil || b.ctx.Err() != nil {
		return
	}
	b.display.clear()
	b.failAll(cause)
	message := cause.Error() + "; /reload starts the extensions again"
	if b.handles("tool_call") {
		message += ", and until then no tool runs, since they check each call"
	}
	b.agent.Events.Warn(message)
}

func (b *binding) end(ctx context.Context, why plugin.Transition) error {
	b.cancel()
	b.starting.Lock()
	defer b.starting.Unlock()
	if process := b.process.Load(); process != nil {
		ctx, cancel := context.WithTimeout(ctx, shutdownLimit)
		defer cancel()
		if process.Usable() {
			b.emit(ctx, "session_shutdown", event{"reason": why.Reason, "targetSessionFile": orNothing(why.To)}, nil)
		}
		// If this fails, the next load starts another process.
		closing, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = process.Call(closing, node.Request{Method: "close"}, nil)
	}
	b.display.clear()
	// The next session is shown before its plugins are set up.
	b.host.terminal.show(remote.Scene{Loading: why.Reason != "quit"})
	if why.Reason == "quit" {
		b.host.runtime.stop()
	}
	return nil
}

// orNothing leaves a member out of an event, where Pi would.
func orNothing(text string) any {
	if text == "" {
		return nil
	}
	return text
}
