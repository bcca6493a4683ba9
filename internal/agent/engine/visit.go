package engine

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"archimedes/internal/store/session"
)

// visit is an engine's time in one session, through any number of reloads.
type visit struct {
	session *session.Session

	ctx  context.Context
	end  context.CancelFunc
	jobs sync.WaitGroup
	// running counts the jobs.
	running atomic.Int32
}

func newVisit(s *session.Session) *visit {
	v := &visit{session: s}
	v.ctx, v.end = context.WithCancel(context.Background())
	return v
}

func (h *host) GoOn(job func(context.Context)) bool {
	v := h.stay.visit
	return h.during(func() error {
		v.running.Add(1)
		v.jobs.Go(func() {
			defer v.running.Add(-1)
			h.attempt("background", func() error { job(v.ctx); return nil })
		})
		return nil
	}) == nil
}

// backgroundWork names what leaving the session would end, or is "".
func (e *Engine) backgroundWork() string {
	var kinds []string
	if e.now().visit.running.Load() > 0 {
		kinds = append(kinds, "background jobs")
	}
	if e.children.Load() > 0 {
		kinds = append(kinds, "subagents")
	}
	return strings.Join(kinds, " and ")
}
