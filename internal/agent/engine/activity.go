package engine

import (
	"context"

	"archimedes/protocol"
)

// activity is the one thing that may be changing the conversation: a run, a summary or a change of session.
type activity struct {
	ctx  context.Context
	stop context.CancelFunc
	done chan struct{}

	// The engine's mu guards the rest.
	running     bool
	summarizing bool
	// backingOff is set while a run waits to retry.
	backingOff bool
	// prompted is set when a prompt arrived that is to start a run as soon as this is over.
	prompted bool
}

// begin starts an activity on an idle engine. The caller holds mu.
func (e *Engine) begin() *activity {
	a := &activity{done: make(chan struct{})}
	a.ctx, a.stop = context.WithCancel(context.Background())
	e.busy = a
	return a
}

// finish ends the activity. The caller holds mu.
func (e *Engine) finish() {
	a := e.busy
	e.flushHeld()
	if a.running {
		e.emit(&protocol.AgentSettled{Aborted: a.ctx.Err() != nil})
	}
	e.busy = nil
	if a.prompted && a.ctx.Err() == nil && !e.closed {
		if opening := e.takeNext(); opening != nil {
			e.startRun(opening)
		}
	}
	a.stop()
	close(a.done)
}

// abort stops the activity, if there is one, and waits for its end.
func (e *Engine) abort() {
	e.mu.Lock()
	a := e.busy
	if a != nil {
		a.stop()
	}
	e.mu.Unlock()
	if a != nil {
		<-a.done
	}
}

// claim aborts whatever is going on, and begins an activity that release ends.
func (e *Engine) claim() *activity {
	for {
		if a := e.claimIdle(); a != nil {
			return a
		}
		e.abort()
	}
}

// claimIdle begins an activity, or returns nil if there is one.
func (e *Engine) claimIdle() *activity {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.busy != nil {
		return nil
	}
	return e.begin()
}

func (e *Engine) release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.finish()
}

// releaseAndRespond lets the client find the engine idle, and hear the outcome before a queued prompt's events.
func (e *Engine) releaseAndRespond(respond responder, data any, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	respond(data, err)
	e.finish()
}

// flag sets one of an activity's flags, and returns the function that clears it.
func (e *Engine) flag(which *bool) (unflag func()) {
	set := func(on bool) {
		e.mu.Lock()
		defer e.mu.Unlock()
		*which = on
	}
	set(true)
	return func() { set(false) }
}
