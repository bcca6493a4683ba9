package runner

import (
	"context"
	"sync/atomic"

	"archimedes/llm"
	"archimedes/protocol"
)

// activity is the one thing that may be changing the conversation: a run, a summary, a move or a pause.
type activity struct {
	*attached
	ctx  context.Context
	stop context.CancelFunc
	done chan struct{}

	summarizing atomic.Bool
	// backingOff is set while it waits to retry.
	backingOff atomic.Bool

	// The runner's mu guards the rest.
	running bool
	// prompted is set when a prompt arrived that is to start a run as soon as this is over.
	prompted bool
	// asked is a compaction that waits for a gap in the run.
	asked *askedCompaction
}

// begin starts an activity on an idle runner. It needs mu.
func (r *Runner) begin() *activity {
	a := &activity{attached: r.agent, done: make(chan struct{})}
	a.ctx, a.stop = context.WithCancel(context.Background())
	r.busy = a
	return a
}

// start needs mu, an idle runner and a model.
func (r *Runner) start(opening []*llm.Message) {
	a := r.begin()
	a.running = true
	a.Journal.MarkInterruption()
	choice := a.Models.Current()
	a.Journal.RecordModel(choice.Model, choice.Thinking)
	go newRun(r, a).work(opening)
}

// finish ends the activity. It needs mu.
func (r *Runner) finish() {
	a := r.busy
	r.saveHeld()
	if a.running {
		r.events.Emit(&protocol.AgentSettled{Aborted: a.ctx.Err() != nil})
	}
	r.busy = nil
	switch stopped := a.ctx.Err() != nil; {
	case a.asked != nil && stopped:
		a.asked.report(nil, ErrCompactionCancelled)
	case a.asked != nil:
		r.compactAlone(r.begin(), *a.asked)
	case a.prompted && !stopped:
		if opening := r.queues.takeNext(r.agent.Workspace.Settings()); opening != nil {
			r.start(opening)
		}
	}
	r.tellIfIdle()
	a.stop()
	close(a.done)
}

// release ends an activity that is no run. What report emits comes ahead of a queued prompt's events, and whoever
// hears it finds the runner idle.
func (r *Runner) release(report func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	report()
	r.finish()
}

// Abort stops the activity, if there is one, and waits for its end.
func (r *Runner) Abort() {
	r.mu.Lock()
	a := r.busy
	if a != nil {
		a.stop()
	}
	r.mu.Unlock()
	if a != nil {
		<-a.done
	}
}

// WhenIdle calls idle under the runner's lock, as soon as there is no activity and none is about to follow.
func (r *Runner) WhenIdle(idle func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.awaitingIdle = append(r.awaitingIdle, idle)
	r.tellIfIdle()
}

// tellIfIdle needs mu.
func (r *Runner) tellIfIdle() {
	if r.busy != nil {
		return
	}
	for _, idle := range r.awaitingIdle {
		idle()
	}
	r.awaitingIdle = nil
}

// AbortRetry stops an activity that waits to retry.
func (r *Runner) AbortRetry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.busy != nil && r.busy.backingOff.Load() {
		r.busy.stop()
	}
}

// Pause keeps an idle runner from starting anything until resume. It returns nil if the runner is busy.
func (r *Runner) Pause() (resume func()) {
	if r.claimIdle() == nil {
		return nil
	}
	return func() { r.release(func() {}) }
}

// Stop is Pause after aborting whatever is going on.
func (r *Runner) Stop() (resume func()) {
	r.claim()
	return func() { r.release(func() {}) }
}

// claim aborts whatever is going on, and begins an activity that release ends.
func (r *Runner) claim() *activity {
	for {
		if a := r.claimIdle(); a != nil {
			return a
		}
		r.Abort()
	}
}

// claimIdle begins an activity, or returns nil if there is one.
func (r *Runner) claimIdle() *activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.busy != nil {
		return nil
	}
	return r.begin()
}
