package subagent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/worker"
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
	// remote is the session of its own run or of an ancestor, once there is one.
	remote *worker.Session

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
	d.slot = &slot{among: owner.fleet.slotsFor(r), depth: r.Depth, start: func() {
		r.begin()
		close(d.admitted)
	}}
	return d
}

// drive records the run's end whatever happens.
func (d *driver) drive(ctx context.Context) {
	err := safely(func() error { return d.converse(ctx) })
	phase, failure := d.outcome(ctx, err)
	if err := d.wrapUp(); err != nil && phase == status.Completed {
		phase, failure = status.Failed, err.Error()
	}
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
func (d *driver) wrapUp() error {
	_ = d.child.close(errNoAnswer) // for one that never started
	runs := d.fleet.runs
	children := runs.stopOwned(d.run, errAborted)
	guests := runs.stop(errEvicted, func(other *driver) bool { return other.run.worktreeHolder() == d.run })
	d.stop(nil)
	children.wait()
	guests.wait()
	if d.remote != nil && d.run.Tree != nil {
		return d.fleet.trees.closeRemote(d.run, d.remote)
	}
	d.fleet.trees.close(d.run)
	return nil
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
	var lost <-chan struct{}
	if d.remote != nil {
		lost = d.remote.Lost()
	}
	select {
	case <-d.child.closed:
	case <-agent.Done():
	case <-lost:
	case <-ctx.Done():
	}
	err = d.child.close(errNoAnswer)
	if d.remote != nil {
		err = cmp.Or(d.remote.Err(), err)
	}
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
	if err := d.open(ctx); err != nil {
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
	if d.remote == nil {
		f.trees.place(r, &child)
	} else {
		child.Worker, child.Copy = d.remote, d.remote.Top
		child.Instructions += " " + remoteInstructions
	}
	agent, _ := f.catalog.find(r.Agent) // one that has since been deleted goes on without its body
	if agent.Replaces {
		child.System = agent.Body
	} else if agent.Body != "" {
		child.Instructions += "\n\n" + agent.Body
	}
	return child, os.MkdirAll(child.TempDir, 0o700)
}

// open makes the place where the run works.
func (d *driver) open(ctx context.Context) error {
	f, r := d.fleet, d.run
	if r.Worker == "" {
		return f.trees.open(ctx, r)
	}
	if r.Tree == nil {
		f.runs.locked(func() {
			if holder := r.worktreeHolder(); holder != nil && holder.driver != nil {
				d.remote = holder.driver.remote
			}
		})
		if d.remote == nil {
			return errEvicted
		}
		return nil
	}
	on, err := f.sites.find(r.Worker)
	if err != nil {
		return err
	}
	session, err := f.trees.openRemote(ctx, r, on.Worker)
	f.runs.locked(func() { d.remote = session })
	return err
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
