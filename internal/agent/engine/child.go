package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/plugin"
	"archimedes/protocol"
)

func (h *host) Spawn(spec plugin.Child) (protocol.Conn, error) {
	e := h.engine
	spec.WorkDir = e.services.Env.Abs(h.stay.workDir, spec.WorkDir)
	opts, err := h.childOptions(spec)
	if err != nil {
		return nil, err
	}
	s, err := childSession(spec)
	if err != nil {
		return nil, err
	}
	child := newEngine(e.services, opts, e.lineage.descend(spec), s)
	c := &childConn{Conn: child.Connect(false), ended: make(chan struct{})}
	child.Start()
	e.children.Add(1)
	e.emit(&protocol.StateChanged{})
	var ctx context.Context
	ctx, c.end = context.WithCancel(h.stay.ctx)
	shutDown := func() {
		<-ctx.Done()
		if err := child.Close(); err != nil {
			e.lineage.root.warn(err.Error())
		}
		e.children.Add(-1)
		e.emit(&protocol.StateChanged{})
		close(c.ended)
	}
	if !e.spawn(h.stay, shutDown) {
		shutDown()
		return nil, plugin.ErrGone
	}
	return c, nil
}

func (h *host) childOptions(spec plugin.Child) (Options, error) {
	picked, err := h.pickToUse(spec.Model)
	now := h.engine.now()
	opts := now.opts
	opts.Model, opts.Thinking, opts.Store = picked.Model, cmp.Or(picked.Thinking, spec.Thinking, now.wanted), nil
	opts.ModelWarning, opts.Tools.Exclude = "", slices.Concat(opts.Tools.Exclude, now.withheld, spec.Denied)
	if h.Offers("read") {
		opts.Tools = opts.Tools.withLookups(spec.Tools)
	}
	if cmp.Or(spec.Original, spec.WorkDir) == h.stay.workDir {
		opts.Trust = trustOf(h.stay.trusted)
	} else if opts.Trust == config.Trusted {
		opts.Trust = config.Undecided // the user vouched for their project, not for one that a model names
	}
	if spec.Original != "" && opts.Trust == config.Undecided {
		// Decisions are saved under the original's path. An unreadable file of them trusts nothing.
		saved, _ := config.ProjectTrust(h.engine.services.AgentDir, spec.Original, now.settings.DefaultProjectTrust)
		opts.Trust = trustOf(saved == config.Trusted)
	}
	return opts, err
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

func (l lineage) descend(spec plugin.Child) lineage {
	l.name, l.depth = strings.TrimPrefix(l.name+"/"+spec.Name, "/"), l.depth+1
	l.spec, l.copy, l.rules = spec, cmp.Or(spec.Copy, l.copy), l.root.now().settings
	if spec.Tools != nil {
		l.toolLimits = append([][]string{spec.Tools}, l.toolLimits...)
	}
	return l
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
