package tasks

import "sync"

// Queue runs jobs one at a time, in order, on a goroutine that lasts only while there are some. The zero value is
// ready.
type Queue struct {
	mu sync.Mutex
	// jobs starts with the one that is running.
	jobs []func()
	// idle is closed when the last job has ended.
	idle chan struct{}
}

// Add does not wait.
func (q *Queue) Add(job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs = append(q.jobs, job)
	if len(q.jobs) == 1 {
		q.idle = make(chan struct{})
		go q.run(job)
	}
}

// Busy reports whether a job is running.
func (q *Queue) Busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs) > 0
}

// Wait returns once no job is left.
func (q *Queue) Wait() {
	q.mu.Lock()
	idle := q.idle
	q.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

func (q *Queue) run(job func()) {
	for ; job != nil; job = q.next() {
		job()
	}
}

func (q *Queue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs[0] = nil
	q.jobs = q.jobs[1:]
	if len(q.jobs) == 0 {
		close(q.idle)
		return nil
	}
	return q.jobs[0]
}
