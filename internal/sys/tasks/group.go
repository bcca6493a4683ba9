// Package tasks runs goroutines that end together, and jobs that keep their order.
package tasks

import (
	"context"
	"sync"
	"sync/atomic"
)

// Group is a set of goroutines with one context. It is safe for concurrent use.
type Group struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running atomic.Int32

	// mu keeps a task from joining once the context has ended.
	mu      sync.Mutex
	awaited sync.WaitGroup
}

// NewGroup returns a group that lasts until Cancel or Close.
func NewGroup() *Group {
	g := new(Group)
	g.ctx, g.cancel = context.WithCancel(context.Background())
	return g
}

// Context ends with the group.
func (g *Group) Context() context.Context { return g.ctx }

// Running counts the tasks.
func (g *Group) Running() int { return int(g.running.Load()) }

// Go starts a task, or reports false if the group has ended.
func (g *Group) Go(work func(ctx context.Context)) bool {
	t := &task{group: g}
	if !t.join() {
		return false
	}
	go func() {
		defer t.finish()
		work(context.WithValue(g.ctx, taskKey{}, t))
	}()
	return true
}

// Bind returns a context that also ends with the group.
func (g *Group) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(g.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

// Cancel ends the context.
func (g *Group) Cancel() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.cancel()
}

// Close ends the context, and waits for the tasks.
func (g *Group) Close() {
	g.Cancel()
	g.awaited.Wait()
}

// Detach lets a task wait for something that closes its own group: until reattach, Close does not wait for it.
// It returns nil if ctx is not a task's.
func Detach(ctx context.Context) (reattach func()) {
	t, ok := ctx.Value(taskKey{}).(*task)
	if !ok || !t.leave() {
		return nil
	}
	return func() { t.join() }
}

type taskKey struct{}

type task struct {
	group *Group
	// The group's mu guards these. A goroutine that the task started may still hold its context.
	joined, finished bool
}

func (t *task) join() bool {
	g := t.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil || t.finished {
		return false
	}
	g.awaited.Add(1)
	g.running.Add(1)
	t.joined = true
	return true
}

func (t *task) leave() bool {
	g := t.group
	g.mu.Lock()
	defer g.mu.Unlock()
	if !t.joined {
		return false
	}
	t.joined = false
	g.running.Add(-1)
	g.awaited.Done()
	return true
}

func (t *task) finish() {
	t.group.mu.Lock()
	t.finished = true
	t.group.mu.Unlock()
	t.leave()
}
