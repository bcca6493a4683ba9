package engine

import (
	"cmp"
	"context"
	"strings"

	"archimedes/internal/config"
	"archimedes/internal/llm"
	"archimedes/internal/models"
	"archimedes/internal/plugin"
	"archimedes/internal/protocol"
	"archimedes/internal/session"
)

// pick resolves a plugin's pattern; "" is the agent's own model.
func (h *host) pick(pattern string) (models.Choice, error) {
	e := h.engine
	if pattern == "" {
		err := e.readyToAsk()
		return models.Choice{Model: e.now().model}, err
	}
	picked, err := e.services.Models.Resolve("", pattern)
	if err != nil {
		return picked, err
	}
	return picked, e.checkCredentials(picked.Model)
}

func (h *host) Complete(ctx context.Context, completion plugin.Completion) (*llm.Message, error) {
	ctx, cancel := h.bound(ctx)
	defer cancel()
	picked, err := h.pick(completion.Model)
	if err != nil {
		return nil, err
	}
	e := h.engine
	req := e.sideRequest(e.now(), picked.Model, cmp.Or(picked.Thinking, llm.LevelOff), completion)
	reply, err := e.stream(ctx, req, func(llm.Delta) {})
	if reply.Usage.Tokens() > 0 {
		_ = h.during(func() error {
			e.append(&session.Entry{
				Link: session.Link{Kind: session.KindUsage}, Purpose: h.plugin.ID,
				Provider: reply.Provider, Model: reply.Model, Usage: reply.Usage,
			})
			return nil
		})
	}
	return reply, err
}

func (h *host) Spawn(spec plugin.Child) (protocol.Conn, error) {
	picked, err := h.pick(spec.Model)
	if err != nil {
		return nil, err
	}
	e, workDir := h.engine, h.engine.services.Env.Abs(h.stay.workDir, spec.WorkDir)
	opts := e.now().opts
	opts.Model, opts.Thinking, opts.Store = picked.Model, cmp.Or(picked.Thinking, e.now().wanted), nil
	if workDir == h.stay.workDir {
		opts.Trust = trustOf(h.stay.trusted)
	} else if opts.Trust == config.Trusted {
		opts.Trust = config.Undecided // the user vouched for their project, not for one that a model names
	}
	from := e.lineage
	from.name, from.depth = strings.TrimPrefix(from.name+"/"+spec.Name, "/"), from.depth+1
	from.instructions = spec.Instructions
	if spec.Tools != nil {
		from.toolLimits = append([][]string{spec.Tools}, from.toolLimits...)
	}

	child := newEngine(e.services, opts, from, session.New(session.Spec{WorkDir: workDir}))
	c := &childConn{Conn: child.Connect(false), ended: make(chan struct{})}
	child.Start()
	var ctx context.Context
	ctx, c.end = context.WithCancel(h.stay.ctx)
	shutDown := func() {
		<-ctx.Done()
		_ = child.Close() // its session is in memory, so nothing can fail
		close(c.ended)
	}
	if !e.spawn(h.stay, shutDown) {
		shutDown()
		return nil, plugin.ErrGone
	}
	return c, nil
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
