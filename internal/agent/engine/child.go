package engine

import (
	"cmp"
	"context"
	"slices"

	"archimedes/internal/agent/events"
	"archimedes/internal/agent/host"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/runner"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// childRole has no slash commands, since a model writes its prompts, and reports no problem, since the root has.
func childRole() Role {
	return Role{
		Events: new(events.Hub), Store: journal.Plain, Loaded: func(*Load) {}, Started: func(*Load) {},
		Command: func(*host.Plugins, string) *host.Command { return nil },
	}
}

// spawn starts a child, which ends with the connection or with the load of its parent.
func (e *Engine) spawn(parent *Load, spec plugin.Child, model *llm.Model) (protocol.Conn, error) {
	spec.WorkDir = e.services.Env.Abs(parent.Workspace.Dir, spec.WorkDir)
	s, err := childSession(spec)
	if err != nil {
		return nil, err
	}
	opts := e.childOptions(parent, spec, model)
	how := runner.Options{CompactAhead: false} // a child is seldom asked again, and is compacted then
	child := newLocal(e.services, opts, s, childRole(), e.place.below(spec), how)
	ctx, end := context.WithCancel(parent.Tasks.Context())
	c := &childConn{Conn: child.Connect(false), end: end, ended: make(chan struct{})}
	child.Start()
	e.countChildren(1)
	shutDown := func(context.Context) {
		<-ctx.Done()
		if err := child.Close(); err != nil {
			e.place.root.role.Events.Warn(err.Error())
		}
		e.countChildren(-1)
		close(c.ended)
	}
	if !parent.Tasks.Go(shutDown) {
		shutDown(ctx)
		return nil, plugin.ErrGone
	}
	return c, nil
}

func (e *Engine) countChildren(change int32) {
	e.children.Add(change)
	e.role.Events.Emit(new(protocol.StateChanged)) // a connection fills it in
}

func (e *Engine) childOptions(parent *Load, spec plugin.Child, model *llm.Model) Options {
	opts, undeclared := e.opts, e.role.Undeclared()
	opts.Models = selection.Options{Model: model, Thinking: spec.Thinking, Scope: []string{}}
	opts.Store = nil
	opts.Installing = InstallNever
	opts.Tools.Exclude = slices.Concat(opts.Tools.Exclude, undeclared, spec.Denied)
	if !slices.Contains(undeclared, "read") && toolbox.Index(parent.Tools.Active(), "read") >= 0 {
		opts.Tools = opts.Tools.WithLookups(spec.Tools)
	}
	if cmp.Or(spec.Original, spec.WorkDir) == parent.Workspace.Dir {
		opts.Trust = trustOf(parent.Workspace.Trusted)
	} else if opts.Trust == config.Trusted {
		opts.Trust = config.Undecided // the user vouched for their project, not for one that a model names
	}
	if spec.Original != "" && opts.Trust == config.Undecided {
		// Decisions are saved under the original's path. An unreadable file of them trusts nothing.
		fallback := parent.Workspace.Settings().DefaultProjectTrust
		saved, _ := config.ProjectTrust(e.services.AgentDir, spec.Original, fallback)
		opts.Trust = trustOf(saved == config.Trusted)
	}
	return opts
}

func trustOf(trusted bool) config.Trust {
	if trusted {
		return config.Trusted
	}
	return config.Distrusted
}

func childSession(spec plugin.Child) (*session.Session, error) {
	if spec.SessionFile != "" {
		return session.Resume(spec.SessionFile, spec.WorkDir, true)
	}
	s := session.New(session.Spec{WorkDir: spec.WorkDir})
	for _, message := range spec.History {
		_ = s.Append(session.MessageEntry(message)) // in memory, nothing can fail
	}
	return s, nil
}

// childConn ends its engine when it is closed.
type childConn struct {
	protocol.Conn
	end   context.CancelFunc
	ended chan struct{}
}

func (c *childConn) Close() {
	c.end()
	<-c.ended
}
