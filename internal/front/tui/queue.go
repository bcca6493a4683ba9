package tui

import (
	"context"
	"sync"
)

// queue hands jobs to one goroutine, in order. Adding to it never waits.
type queue struct {
	mu     sync.Mutex
	jobs   []func()
	filled chan struct{}
}

func newQueue() *queue { return &queue{filled: make(chan struct{}, 1)} }

func (q *queue) add(job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
	select {
	case q.filled <- struct{}{}:
	default:
	}
}

// serve passes each batch of jobs to run, until ctx ends.
func (q *queue) serve(ctx context.Context, run func(jobs)) {
	for {
		select {
		case <-q.filled:
			run(q.take())
		case <-ctx.Done():
			return
		}
	}
}

func (q *queue) take() jobs {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.jobs
	q.jobs = nil
	return batch
}

type jobs []func()

func (batch jobs) run() {
	for _, job := range batch {
		job()
	}
}
