package subagent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/worker"
	"archimedes/plugin"
	"archimedes/protocol"
)

// The causes of a stop. Each completes "It was stopped …".
var (
	errByPerson    = errors.New("by the user")
	errByAgent     = errors.New("by an agent above it")
	errAborted     = errors.New("with the agent that started it")
	errEvicted     = errors.New("with the agent in whose worktree it worked")
	errOverBudget  = errors.New("at the cap on spending")
	errOwnerIsGone = errors.New("this agent is being stopped")
)

// fleet is all the subagents of one session: it starts and ends their runs. It ends when the root agent leaves that
// session. Its fields do not change.
type fleet struct {
	ctx  context.Context
	root plugin.Host

	runs    *registry
	slots   *scheduler
	sites   sites
	budget  *budget
	catalog *catalog
	trees   worktrees
	// scratch returns the directory that holds each run's temporary files.
	scratch func() (string, error)
}

func openFleet(ctx context.Context, root plugin.Host, program worker.Program) *fleet {
	dir := filepath.Join(root.Info().AgentDir, "archimedes", "fleet")
	runs := newRegistry(root, dir)
	f := &fleet{
		ctx: ctx, root: root, runs: runs,
		slots:   &scheduler{limit: maxRunning.Get(root)},
		sites:   loadSites(root, program),
		budget:  newBudget(root, func() { runs.stop(errOverBudget, func(*driver) bool { return true }) }),
		catalog: &catalog{root: root},
		trees:   worktrees{root: root, runs: runs, dir: filepath.Join(dir, "worktrees")},
	}
	f.scratch = sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp(root.Shell("").Env.Get("TMPDIR"), "archimedes-fleet-")
		if err == nil {
			root.Go(func(ctx context.Context) { f.sweep(ctx, dir) })
		}
		return dir, err
	})
	f.catalog.load()
	runs.restore(root.Branch())
	plugin.Costs.Listen(ctx, root.Bus(), func(cost plugin.Cost) {
		f.budget.charge(cost)
		runs.charge(cost)
	})
	root.Go((&publisher{root: root, runs: runs}).run)
	return f
}

// sweep removes the scratch directory once the session is over and no run can write to it.
func (f *fleet) sweep(ctx context.Context, dir string) {
	<-ctx.Done()
	f.runs.stopOwned(nil, ctx.Err()).wait()
	_ = os.RemoveAll(dir)
}

// launch queues a run that is not live, under an owner, with its first prompt. It needs runs.mu.
func (f *fleet) launch(owner *caller, r *run, first *protocol.Prompt, notice *batch) error {
	if f.ctx.Err() != nil || owner.driver != nil && owner.driver.child.isClosed() {
		return errOwnerIsGone
	}
	ctx, stop := context.WithCancelCause(f.ctx)
	d := newDriver(owner, r, first, stop)
	d.batch = notice
	if !f.root.Go(func(context.Context) { d.drive(ctx) }) {
		stop(nil)
		return errOwnerIsGone
	}
	f.runs.live[d.path] = r
	r.queue(d)
	notice.add(r)
	owner.slot().await(1)
	d.slot.among.enqueue(d.slot)
	f.runs.save(r)
	f.admit()
	return nil
}

// conclude makes a run's outcome final.
func (f *fleet) conclude(d *driver, phase status.Phase, failure string) {
	f.runs.mu.Lock()
	defer f.runs.mu.Unlock()
	delete(f.runs.live, d.path)
	d.run.end(phase, failure)
	d.slot.among.release(d.slot)
	d.owner.slot().await(-1)
	if !d.batch.abandoned() {
		f.runs.save(d.run)
	}
	d.batch.ended()
	f.admit()
	close(d.ended)
}

// admit needs runs.mu.
func (f *fleet) admit() {
	f.slots.admit()
	for _, s := range f.sites {
		s.slots.admit()
	}
	f.runs.changed()
}

// slotsFor gives a run whose worker is no longer in the settings our own, where it fails at its turn.
func (f *fleet) slotsFor(r *run) *scheduler {
	if on, err := f.sites.find(r.Worker); r.Worker != "" && err == nil {
		return on.slots
	}
	return f.slots
}

// yieldSlot is for an agent that waits for a run which someone else has started again, and which may be queued.
func (f *fleet) yieldSlot(waiter *slot) (reclaim func()) {
	await := func(by int) {
		f.runs.mu.Lock()
		defer f.runs.mu.Unlock()
		waiter.await(by)
		f.admit()
	}
	if waiter == nil {
		return func() {}
	}
	await(1)
	return func() { await(-1) }
}

// send gives a run a prompt. One that has ended, or is just ending, is started again under the sender.
func (f *fleet) send(
	ctx context.Context, sender *caller, r *run, prompt *protocol.Prompt, notice *batch,
) (restarted bool, err error) {
	if strings.TrimSpace(prompt.Message) == "" {
		return false, errors.New("the message is empty")
	}
	for {
		d, err := f.restartIfEnded(sender, r, prompt, notice)
		if d == nil {
			return err == nil, err
		}
		if d.child.send(prompt) {
			return false, nil
		}
		select {
		case <-d.ended:
		case <-ctx.Done():
			return false, errors.New("the subagent is ending")
		}
	}
}

// restartIfEnded returns the driver of a run that was live already.
func (f *fleet) restartIfEnded(owner *caller, r *run, prompt *protocol.Prompt, notice *batch) (*driver, error) {
	f.runs.mu.Lock()
	defer f.runs.mu.Unlock()
	switch holder := r.worktreeHolder(); {
	case r.driver != nil:
		return r.driver, nil
	case !r.Kept:
		return nil, fmt.Errorf("%s has ended, and with fleetInspector off its conversation was not kept", r.Name())
	case holder != nil && (holder.driver == nil || holder.driver.child.isClosed()): // nobody would commit its work
		return nil, fmt.Errorf("%s works in the worktree of %s, which has ended. Follow up on that one",
			r.Name(), holder.Name())
	}
	return nil, f.launch(owner, r, prompt, notice)
}
