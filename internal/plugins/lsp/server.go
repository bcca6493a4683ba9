package lsp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/agent/tools/problems"
)

const (
	// maxStarts is how often a server that crashes or hangs is started.
	maxStarts = 3
	// hangLimit is how long a server may take over one job before it is killed.
	hangLimit = 2*workPatience + time.Minute
)

// job is work for a server: an edit to check, or else something to do with its files.
type job struct {
	author *agent
	edit   *edit
	do     func(ctx context.Context, files *documents) error

	// done is closed when the job is over, and err then says how it went.
	done chan struct{}
	err  error
}

type edit struct {
	path, before, after string
	isNew               bool
}

// server is one language server for one root. Its goroutine does all the talking, so no agent can get stuck on it.
type server struct {
	spec          Spec
	program, root string
	ledger        ledger
	// stale says that something other than an edit may have changed files.
	stale atomic.Bool
	// late says that an edit has stopped waiting for it, and that it has not caught up since.
	late atomic.Bool
	// warm says that it has been given a file.
	warm atomic.Bool
	wake chan struct{}

	mu sync.Mutex
	// queue starts with the jobs that are being done.
	queue []*job

	// The rest belongs to the goroutine. files is nil while no process runs.
	files   *documents
	starts  int
	failure error
	// author made the last edit, and gets the errors that are pushed after it. It is nil once others may be the cause.
	author *agent
}

func (s *server) submit(j *job) *job {
	j.done = make(chan struct{})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, j)
	signal(s.wake)
	return j
}

// lastJob returns the last of the unfinished jobs that fits, or nil.
func (s *server) lastJob(fits func(*job) bool) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range slices.Backward(s.queue) {
		if fits(j) {
			return j
		}
	}
	return nil
}

func (s *server) hasJob(fits func(*job) bool) bool { return s.lastJob(fits) != nil }

func (s *server) isEdited(path string) bool {
	return s.hasJob(func(j *job) bool { return j.edit != nil && j.edit.path == path })
}

// next returns the first job, and with an edit those of the same agent that follow it.
func (s *server) next() []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(s.queue), 1)
	for n < len(s.queue) && s.queue[0].edit != nil && s.queue[n].edit != nil && s.queue[n].author == s.queue[0].author {
		n++
	}
	return slices.Clone(s.queue[:n])
}

func (s *server) finish(jobs []*job, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = slices.Delete(s.queue, 0, len(jobs))
	if len(s.queue) == 0 {
		s.late.Store(false)
	}
	for _, j := range jobs {
		j.err = err
		close(j.done)
	}
}

// run does the jobs until ctx ends, and returns once no process is left.
func (s *server) run(ctx context.Context) {
	defer s.stop()
	for ctx.Err() == nil {
		if jobs := s.next(); len(jobs) > 0 {
			s.finish(jobs, s.work(ctx, jobs))
			continue
		}
		var news <-chan struct{}
		if s.author != nil {
			news = s.files.feed.news
		}
		select {
		case <-s.wake:
		case <-news:
			if !s.stale.Load() {
				_ = s.attempt(ctx, func(ctx context.Context) error { return s.check(ctx, s.author) }) // nobody waits
			}
		case <-ctx.Done():
		}
	}
}

func (s *server) stop() {
	if s.files != nil {
		s.files.close()
	}
	s.files, s.author = nil, nil
}

// work starts the server again if it has died since the last job, or dies over these.
func (s *server) work(ctx context.Context, jobs []*job) error {
	author := jobs[0].author
	for ctx.Err() == nil {
		if s.files == nil && s.starts >= maxStarts {
			return s.failure
		}
		var err error
		if s.files == nil {
			err = s.start(ctx, author)
		}
		if err == nil {
			err = s.attempt(ctx, func(ctx context.Context) error { return s.perform(ctx, jobs) })
		}
		if s.files != nil {
			return err
		}
		s.failure = fmt.Errorf("the language server %s does not work: %w", s.spec.Name, err)
		if s.starts >= maxStarts && ctx.Err() == nil {
			author.warn(s.failure.Error())
		}
	}
	return ctx.Err()
}

func (s *server) start(ctx context.Context, author *agent) error {
	s.starts++
	l, err := author.launch(ctx, s)
	if err != nil {
		return err
	}
	c, err := dial(ctx, l)
	if err != nil {
		return err
	}
	s.files = &documents{conn: c, open: map[string]*document{}}
	s.stale.Store(true)
	if err = s.attempt(ctx, c.initialize); err != nil {
		s.starts = maxStarts // it would go the same way again
		s.stop()
	}
	return err
}

// attempt stops a server that hangs over something, or has broken the line.
func (s *server) attempt(ctx context.Context, do func(context.Context) error) error {
	c := s.files.conn
	hung := fmt.Errorf("it gave no answer in %s", hangLimit)
	ctx, cancel := context.WithTimeoutCause(ctx, hangLimit, hung)
	defer cancel()
	spare := context.AfterFunc(ctx, c.kill) // which also ends a write that it does not read
	defer spare()
	go func() {
		select {
		case <-c.rpc.DisconnectNotify():
			cancel()
		case <-ctx.Done():
		}
	}()
	err := do(ctx)
	if c.isOpen() && ctx.Err() == nil {
		return err
	}
	s.stop()
	if errors.Is(context.Cause(ctx), hung) {
		return hung
	}
	return c.ending
}

func (s *server) perform(ctx context.Context, jobs []*job) error {
	s.author = nil
	s.files.withheld = jobs[0].author.withheld(ctx)
	s.files.trim()
	if s.stale.Swap(false) {
		s.files.rescan(ctx, s.isEdited)
	}
	s.files.refresh(s.isEdited)
	if jobs[0].edit == nil {
		return jobs[0].do(ctx, s.files)
	}
	return s.checkEdits(ctx, jobs)
}

// checkEdits shows the server the files as they were, and then as they are. So an edit never waits before it is made.
func (s *server) checkEdits(ctx context.Context, jobs []*job) error {
	firsts, lasts := map[string]*edit{}, map[string]*edit{}
	for _, j := range jobs {
		if firsts[j.edit.path] == nil {
			firsts[j.edit.path] = j.edit
		}
		lasts[j.edit.path] = j.edit
	}
	for path, first := range firsts {
		if !first.isNew {
			s.files.set(path, first.before)
			s.files.openUsers(path, s.isEdited)
		}
	}
	found, changes, err := s.files.check(ctx)
	if err != nil {
		return err
	}
	// The server may have found a new file by itself.
	isInNewFile := func(p problems.Problem) bool { return firsts[p.Path] != nil && firsts[p.Path].isNew }
	s.ledger.update(slices.DeleteFunc(found, isInNewFile), changes, nil)
	for path, last := range lasts {
		s.files.set(path, last.after)
		s.files.saved(path, firsts[path].isNew)
	}
	s.author = jobs[0].author
	return s.check(ctx, s.author)
}

func (s *server) check(ctx context.Context, author *agent) error {
	found, changes, err := s.files.check(ctx)
	if err == nil {
		s.ledger.update(found, changes, author)
	}
	return err
}
