// Package jobs hands work to a goroutine that owns some state.
package jobs

import (
	"context"
	"sync"
	"time"
)

// Batch is jobs to be run in order.
type Batch []func()

// Run runs them on the caller's goroutine.
func (batch Batch) Run() {
	for _, job := range batch {
		job()
	}
}

// Queue hands jobs to one goroutine, in order.
type Queue struct {
	mu     sync.Mutex
	jobs   Batch
	filled chan struct{}
}

// NewQueue returns an empty queue.
func NewQueue() *Queue { return &Queue{filled: make(chan struct{}, 1)} }

// Post may be called from any goroutine, and never waits.
func (q *Queue) Post(job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
	select {
	case q.filled <- struct{}{}:
	default:
	}
}

// After runs a job once the time has passed, unless cancel, called on the queue's goroutine, comes first.
func (q *Queue) After(delay time.Duration, job func()) (cancel func()) {
	cancelled := false
	timer := time.AfterFunc(delay, func() {
		q.Post(func() {
			if !cancelled {
				job()
			}
		})
	})
	return func() {
		cancelled = true
		timer.Stop()
	}
}

// Serve passes each batch of jobs to run, until ctx ends.
func (q *Queue) Serve(ctx context.Context, run func(Batch)) {
	for ctx.Err() == nil {
		select {
		case <-q.filled:
			run(q.take())
		case <-ctx.Done():
		}
	}
}

func (q *Queue) take() Batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.jobs
	q.jobs = nil
	return batch
}
