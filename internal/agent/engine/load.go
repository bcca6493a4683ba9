package engine

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"archimedes/internal/agent"
	"archimedes/internal/agent/folders"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/host"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/request"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/agent/tools"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/provider/history"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/buffers"
	"archimedes/internal/sys/tasks"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

// Load is an agent in one session, with one reading of its settings, resources and plugins.
type Load struct {
	*agent.Parts
	Plugins  *host.Plugins
	Problems Problems

	ending atomic.Bool
}

// Problems are what a load had to leave out.
type Problems struct {
	// Registry is only set for a load for which the providers' files were read.
	Registry                   func() []error
	Workspace, Plugins, Models []error
}

// loadOptions say how a load follows the one before.
type loadOptions struct {
	why                      plugin.Transition
	keepModel, freshRegistry bool
}

// enter opens a session. It needs the router's lock.
func (e *Engine) enter(s *session.Session, how loadOptions) {
	j := journal.Open(s, e.role.Store(s), e.role.Events)
	j.Announce()
	e.load(j, tasks.NewGroup(), how)
}

// leave ends the session's work, and closes it. It needs the router's lock and a paused runner.
func (e *Engine) leave(why plugin.Transition) error {
	old := e.Current()
	old.end(why)
	old.Jobs.Cancel()
	old.Plugins.Close()
	old.Jobs.Close()
	e.role.Runner.Drain()
	return old.Journal.Close()
}

// reload loads the agent again in the same session. A decision about trust, if given, holds for this directory.
// It needs the router's lock.
func (e *Engine) reload(trust config.Trust) error {
	resume := e.role.Runner.Pause()
	if resume == nil {
		return errBusyReload
	}
	defer resume()
	old, why := e.Current(), plugin.Transition{Reason: "reload"}
	old.end(why)
	old.Plugins.Close()
	if trust != config.Undecided {
		e.decided[old.Workspace.Dir] = trust
	}
	e.services.Models.Reload()
	// A project that is trusted before the first message has its say in the model.
	keepModel := trust == config.Undecided || len(old.Journal.Session.Context()) > 0
	e.load(old.Journal, old.Jobs, loadOptions{why: why, keepModel: keepModel, freshRegistry: true})
	return nil
}

var errBusyReload = errors.New("the agent is working: reload when it has settled")

func (e *Engine) load(j *journal.Journal, jobs *tasks.Group, how loadOptions) {
	load := &Load{Parts: &agent.Parts{
		Events: e.role.Events, Registry: e.services.Models, Models: e.role.Models,
		Journal: j, Jobs: jobs, Hooks: new(hooks.Set), Tasks: tasks.NewGroup(), Started: make(chan struct{}),
	}}
	if how.freshRegistry {
		load.Problems.Registry = e.services.Models.Problems
	}
	load.Workspace, load.Problems.Workspace = e.loadWorkspace(j.Session.Header().WorkDir)
	load.Requests = e.newSender(load.Parts)
	load.Tools = e.newToolbox(load.Parts)

	settings := load.Workspace.Settings()
	var enabled []manifest.Configured
	enabled, load.Problems.Plugins = e.services.Plugins.Enabled(settings)
	chooseModel := func() { load.Problems.Models = e.role.Models.Load(j, settings, how.keepModel) }
	load.Plugins = host.New(e.hostAgent(load, chooseModel), enabled)
	chooseModel()

	e.role.Runner.Attach(load.Parts)
	e.current.Store(load)
	load.Plugins.Setup()
	e.role.Loaded(load)
	load.start(how.why, e.role.Started)
	load.announce(load.Events.Emit)
	e.installLater(load)
}

// announce sends a following client the workspace and the commands.
func (l *Load) announce(send func(protocol.Record)) {
	send(&protocol.WorkspaceChanged{Workspace: l.describe()})
	l.Plugins.AnnounceCommands(send)
}

func (l *Load) describe() protocol.Workspace {
	described := l.Workspace.Describe()
	described.Scope = l.Models.Current().ScopeNames()
	return described
}

func (e *Engine) workspaceSpec(dir string) workspace.Spec {
	spec := workspace.Spec{
		Env: e.services.Env, AgentDir: e.services.AgentDir, Dir: dir,
		Trust: cmp.Or(e.decided[dir], e.opts.Trust), Resources: e.opts.Resources,
	}
	spec.Resources.System = cmp.Or(e.place.spec.System, spec.Resources.System)
	if remote := e.place.remote(); remote != nil {
		spec.Resources.ShownDir, spec.Resources.Platform = remote.Dir, remote.OS
	}
	return spec
}

func (e *Engine) newSender(parts *agent.Parts) *request.Sender {
	sender := &request.Sender{
		Client: e.services.Client, Registry: e.services.Models, SignIn: e.services.SignIn,
		Workspace: parts.Workspace, SessionID: parts.Journal.Session.Header().ID, Meter: e.place.meter,
		Hooks: parts.Hooks,
	}
	if log := e.services.Log; log != nil {
		sender.Debug = log.With("session", sender.SessionID, "depth", e.place.depth)
	}
	return sender
}

func (e *Engine) newToolbox(parts *agent.Parts) *toolbox.Toolbox {
	s, settings := parts.Journal.Session, parts.Workspace.Settings()
	sh := &toolbox.Shell{
		BaseEnv: e.place.env, Workspace: parts.Workspace, Session: s, Registry: parts.Registry,
		Choice: parts.Models.Current, Hooks: parts.Hooks, Leftovers: &e.leftovers,
	}
	local := tools.Workspace{
		Dir: parts.Workspace.Dir, Files: e.services.Files,
		BackupDir: safefile.BackupDir(e.services.AgentDir),
		Env:       sh.Env, Command: sh.Command, Runner: sh.Runner, Secrets: parts.Registry.Secrets,
		ImageLimit: func() llm.ImageSize {
			return history.ImageLimit(parts.Models.Current().Model, request.ImageOptions(settings))
		},
		Context: func() []*llm.Message { return session.Messages(s.Context()) },
	}
	if e.place.copy == "" { // an editor shows the original
		local.Unsaved = func(ctx context.Context) buffers.Unsaved {
			return plugin.BuffersOf(ctx, e.place.bus).Unsaved(ctx)
		}
	}
	var builtin []tool.Tool
	if e.place.worker == nil {
		builtin = tools.Builtin(local)
	} else {
		sh.Worker = e.place.worker
		builtin = relayedTools(e.place.worker, local, parts.Workspace)
	}
	screen := e.screenImports(parts)
	guide := &folders.Guide{Parts: parts, Record: e.role.Runner.Record, Remote: e.place.remote(), Screen: screen}
	return &toolbox.Toolbox{
		Rules: toolbox.Rules{
			Choice: e.opts.Tools, Layers: cmp.Or(e.place.toolSettings, settings).Layers, Limits: e.place.toolLimits,
		},
		Builtin: builtin, Instructions: e.place.spec.Instructions, Events: e.role.Events,
		Workspace: parts.Workspace, Hooks: parts.Hooks, Shell: sh,
		Ran: guide.Visit, Screen: screen,
	}
}

func (e *Engine) hostAgent(load *Load, chooseModel func()) host.Agent {
	return host.Agent{
		Parts: load.Parts, Name: e.place.name, Depth: e.place.depth, Copy: e.place.copy, Serves: e.router.serves,
		Bus: e.place.bus, Broker: e.place.broker, Undeclared: e.role.Undeclared, Send: e.role.Runner.Send,
		Record: e.role.Runner.Record, Status: e.role.Runner.Status, ChooseModel: chooseModel,
		Manifest:     e.services.Plugins,
		Remote:       e.place.remote(),
		Commands:     func() protocol.SlashCommands { return load.Plugins.AllCommands() },
		ForeignShell: func() bool { return e.role.ForeignShell != nil && e.role.ForeignShell() },
		Announce:     func() { load.announce(load.Events.Emit) },
		Running:      func() bool { return e.role.Runner.Status().Running || e.children.Load() > 0 },
		Do: func(ctx context.Context, command protocol.Record) (any, error) {
			return e.router.do(ctx, load, command)
		},
		Spawn: func(child plugin.Child, model *llm.Model) (protocol.Conn, error) { return e.spawn(load, child, model) },
	}
}
