package subagent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/plugin"
	"archimedes/protocol"
)

const childInstructions = "Another agent has given you one task. It sees only your last message, so make that " +
	"complete. Put temporary files in $TMPDIR, which is yours alone."

// driver takes a run from the queue to its end, once. A run that is started again gets a new one.
type driver struct {
	fleet *fleet
	run   *run
	// owner started it, and takes it down when it ends itself.
	owner *caller
	// path is the name that the child's host gives.
	path string
	// batch is nil unless the owner is to be told of the end.
	batch *batch
	slot  *slot
	first *protocol.Prompt
	child *conversation

	stop context.CancelCauseFunc
	// admitted is closed when it gets a slot, and ended when its outcome is final.
	admitted, ended chan struct{}
}

func newDriver(owner *caller, r *run, first *protocol.Prompt, stop context.CancelCauseFunc) *driver {
	d := &driver{
		fleet: owner.fleet, run: r, owner: owner, path: r.Name(), first: first, child: newConversation(first),
		stop: stop, admitted: make(chan struct{}), ended: make(chan struct{}),
	}
	if owner.driver != nil {
		d.path = owner.driver.path + "/" + r.Name()
	}
	d.slot = &slot{depth: r.Depth, start: func() {
		r.begin()
		close(d.admitted)
	}}
	return d
}

// drive records the run's end whatever happens.
func (d *driver) drive(ctx context.Context) {
	err := safely(func() error { return d.converse(ctx) })
	phase, failure := d.outcome(ctx, err)
	d.wrapUp()
	d.fleet.conclude(d, phase, failure)
}

// safely turns a panic into an error.
func safely(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return do()
}

func (d *driver) outcome(ctx context.Context, err error) (phase status.Phase, failure string) {
	switch {
	case err == nil:
		return status.Completed, ""
	case d.fleet.ctx.Err() != nil:
		return status.Interrupted, ""
	case ctx.Err() != nil:
		return status.Stopped, "It was stopped " + context.Cause(ctx).Error() + "."
	}
	return status.Failed, err.Error()
}

// wrapUp first ends the run's own children and all others in its worktree, since they may be writing to that.
func (d *driver) wrapUp() {
	_ = d.child.close(errNoAnswer) // for one that never started
	runs := d.fleet.runs
	children := runs.stopOwned(d.run, errAborted)
	guests := runs.stop(errEvicted, func(other *driver) bool { return other.run.worktreeHolder() == d.run })
	d.stop(nil)
	children.wait()
	guests.wait()
	d.fleet.trees.close(d.run)
}

// converse waits for a slot, and runs the child until it has nothing left to do, or is stopped.
func (d *driver) converse(ctx context.Context) error {
	select {
	case <-d.admitted:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := d.fleet.budget.afford(ctx, 0); err != nil { // one that makes no call is checked nowhere else
		return err
	}
	spec, err := d.prepare(ctx)
	if err != nil {
		return err
	}
	conn, err := d.owner.host.Spawn(spec)
	if err != nil {
		return err
	}
	agent := d.child.start(conn, d.observe)
	select {
	case <-d.child.closed:
	case <-agent.Done():
	case <-ctx.Done():
	}
	err = d.child.close(errNoAnswer)
	// Its children stop first, so that they take its closing for a stop and not for a failure.
	d.fleet.runs.stopOwned(d.run, errAborted)
	agent.Close()
	<-agent.Done()
	return err
}

func (d *driver) prepare(ctx context.Context) (child plugin.Child, err error) {
	f, r := d.fleet, d.run
	if _, err := os.Stat(r.WorkDir); err != nil {
		return child, fmt.Errorf("its directory is gone: %w", err)
	}
	if err := f.trees.open(ctx, r); err != nil {
		return child, err
	}
	scratch, err := f.scratch()
	if err != nil {
		return child, err
	}
	history := r.transcript.resume()
	if len(history) == 0 && d.first.Message != r.Task {
		d.first.Message = r.Task + "\n\n" + d.first.Message // it was stopped before it got its task
	}
	child = plugin.Child{
		Name: r.Name(), WorkDir: r.WorkDir, TempDir: filepath.Join(scratch, strconv.Itoa(r.Number)),
		Model: r.Pattern, Thinking: r.Thinking, Tools: r.Tools, Denied: r.Denied,
		SessionFile: r.transcript.file, History: history, Instructions: childInstructions,
	}
	f.trees.place(r, &child)
	agent, _ := f.catalog.find(r.Agent) // one that has since been deleted goes on without its body
	if agent.Replaces {
		child.System = agent.Body
	} else if agent.Body != "" {
		child.Instructions += "\n\n" + agent.Body
	}
	return child, os.MkdirAll(child.TempDir, 0o700)
}

// observe takes in the child's events.
func (d *driver) observe(events []protocol.Record) {
	runs, r := d.fleet.runs, d.run
	runs.mu.Lock()
	defer runs.mu.Unlock()
	for _, event := range events {
		if r.Kept && r.transcript.capture(event) {
			runs.wake()
		}
		if r.track(event) {
			runs.changed()
		}
	}
}
