package subagent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/protocol"
)

// Everything in this file but stopAll needs the fleet's mu.

// The causes of a stop. Each completes "It was stopped …".
var (
	errByPerson    = errors.New("by the user")
	errByAgent     = errors.New("by an agent above it")
	errAborted     = errors.New("with the agent that started it")
	errEvicted     = errors.New("with the agent in whose worktree it worked")
	errOverBudget  = errors.New("at the cap on spending")
	errOwnerIsGone = errors.New("this agent is being stopped")
)

// launch queues a run that is not live, under an owner, with its first message.
func (m *member) launch(r *run, message string, notice *batch) error {
	if m.ctx.Err() != nil || m.stint != nil && m.stint.closing {
		return errOwnerIsGone
	}
	ctx, stop := context.WithCancelCause(m.ctx)
	s := &stint{
		owner: m, stop: stop, batch: notice, admitted: make(chan struct{}), ended: make(chan struct{}),
		path: strings.TrimPrefix(m.path()+"/"+r.Name(), "/"), inbox: []*protocol.Prompt{{Message: message, StreamingBehavior: protocol.AsFollowUp}},
	}
	if !m.root.host.Go(func(context.Context) { m.drive(ctx, r, s) }) {
		stop(nil)
		return errOwnerIsGone
	}
	r.stint, r.reported, m.byPath[s.path] = s, false, r
	r.Phase, r.ExitCode, r.Error = status.Queued, -1, ""
	notice.add(r)
	if m.self != nil {
		m.stint.children++
		m.recount(m.self)
	}
	m.queue = append(m.queue, r)
	m.keep(r)
	m.admit()
	return nil
}

func (m *member) path() string {
	if m.self == nil {
		return ""
	}
	return m.stint.path
}

// recount settles whether a run takes a slot. One with live children lends them its own, so that no parent can hold
// what the child that it waits for needs.
func (f *fleet) recount(r *run) {
	s := r.stint
	if slotted := r.Phase == status.Running && s.children == 0; slotted && !s.slotted {
		f.working++
		s.slotted = true
	} else if !slotted && s.slotted {
		f.working--
		s.slotted = false
	}
}

// admit fills the free slots with the deepest runs first, which are those that others wait for.
func (f *fleet) admit() {
	for len(f.queue) > 0 && f.working < maxRunning.Get(f.root.host) {
		r := slices.MaxFunc(f.queue, func(a, b *run) int { return a.Depth - b.Depth })
		f.dequeue(r)
		r.Phase, r.Since = status.Running, time.Now().UnixMilli()
		f.recount(r)
		close(r.stint.admitted)
	}
	f.changed()
}

func (f *fleet) dequeue(r *run) {
	f.queue = slices.DeleteFunc(f.queue, func(queued *run) bool { return queued == r })
}

// conclude makes a run's outcome final.
func (f *fleet) conclude(r *run, phase status.Phase, failure string) {
	s := r.stint
	if r.Phase == status.Running {
		r.Summary.DurationMs += time.Now().UnixMilli() - r.Since
	}
	r.Phase, r.Error, r.ExitCode = phase, failure, 1
	if phase == status.Completed {
		r.ExitCode = 0
	}
	r.Calls = slices.DeleteFunc(slices.Clone(r.Calls), func(call status.Call) bool { return call.Running })
	f.dequeue(r)
	f.recount(r)
	delete(f.byPath, s.path)
	if owner := s.owner.self; owner != nil {
		owner.stint.children--
		f.recount(owner)
	}
	r.stint = nil
	r.transcript.release(r.Saved)
	if !s.batch.abandoned() {
		f.keep(r)
	}
	s.batch.ended()
	f.admit()
	close(s.ended)
}

// stopOwned stops the runs that an agent has started, and returns the channels that their ends close.
func (f *fleet) stopOwned(owner *run, cause error) (ends []<-chan struct{}) {
	for _, r := range f.byPath {
		if s := r.stint; s.owner.self == owner {
			s.batch.cancel()
			s.stop(cause)
			ends = append(ends, s.ended)
		}
	}
	return ends
}

func (f *fleet) stopAll(cause error) []<-chan struct{} {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stopOwned(nil, cause)
}

// tell gives a run a message, and starts it again if it has ended. The caller must call what it returns without mu.
func (m *member) tell(r *run, message string, delivery protocol.Delivery, notice *batch) (send func(), err error) {
	prompt, s := &protocol.Prompt{Message: message, StreamingBehavior: delivery}, r.stint
	switch {
	case strings.TrimSpace(message) == "":
		return nil, errors.New("the message is empty")
	case s == nil && !r.Kept:
		return nil, fmt.Errorf("%s has ended, and with fleetInspector off its conversation was not kept", r.Name())
	case s == nil && m.isHomeless(r):
		return nil, fmt.Errorf("%s works in the worktree of %s, which has ended. Follow up on that one", r.Name(), m.lodgesWith(r).Name())
	case s == nil:
		return func() {}, m.launch(r, message, notice)
	case s.closing:
		return nil, errClosing{s.ended}
	case s.conn == nil:
		s.inbox = append(s.inbox, prompt)
		return func() {}, nil
	}
	conn := s.conn
	s.unanswered++
	return func() { conn.Send("", prompt) }, nil
}

// errClosing says that a run can be told again once it has ended.
type errClosing struct{ ended <-chan struct{} }

func (errClosing) Error() string { return "the subagent is ending" }
