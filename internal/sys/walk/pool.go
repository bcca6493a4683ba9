package walk

import (
	"runtime"
	"sync"
)

const poolQueue = 256

// Pool does work ahead of one goroutine that needs the results in a fixed order.
type Pool struct {
	queue   chan func()
	workers sync.WaitGroup
}

// NewPool starts a worker for each core.
func NewPool() *Pool {
	p := &Pool{queue: make(chan func(), poolQueue)}
	for range runtime.GOMAXPROCS(0) {
		p.workers.Go(func() {
			for work := range p.queue {
				work()
			}
		})
	}
	return p
}

// Close drops the work that has not started, and waits for the rest.
func (p *Pool) Close() {
	close(p.queue)
	for range p.queue { //nolint:revive // discarding is the point
	}
	p.workers.Wait()
}

// Ahead offers work to the pool and returns a function for its result, which does the work itself if no worker
// has begun it. A panic reaches whoever asks for the result.
func Ahead[T any](p *Pool, work func() T) func() T {
	result := sync.OnceValue(work)
	select {
	case p.queue <- func() {
		defer func() { _ = recover() }()
		result()
	}:
	default:
	}
	return result
}
