package complete

import (
	"context"
	"sync"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/walk"
)

const (
	// A walk stops at either limit, which only a tree such as a whole home directory reaches.
	maxPaths    = 1_000_000
	maxWalkTime = 10 * time.Second
	// patience is how long a query waits for a walk before it makes do with the paths found so far.
	patience = 1500 * time.Millisecond
	// A finished walk serves for minLife, or for lifeFactor times as long as it took.
	minLife    = 3 * time.Second
	lifeFactor = 20
)

// index is the project's paths. A walk outlives the query that began it, since each keystroke cancels that.
type index struct {
	env   environ.Env
	root  string
	limit int

	mu      sync.Mutex
	current *listing
}

// listing is one walk. The index's lock guards it.
type listing struct {
	// paths only grows. Those of directories end with a slash.
	paths []string
	done  chan struct{}
}

// find makes do with the paths found so far only if some of them match.
func (x *index) find(ctx context.Context, query string) []string {
	paths, whole := x.paths(ctx, patience)
	if found := search(ctx, paths, query); len(found) > 0 || whole {
		return found
	}
	paths, _ = x.paths(ctx, maxWalkTime)
	return search(ctx, paths, query)
}

func (x *index) paths(ctx context.Context, patience time.Duration) (_ []string, whole bool) {
	x.mu.Lock()
	if x.current == nil {
		x.current = &listing{done: make(chan struct{})}
		go x.fill(x.current)
	}
	l := x.current
	x.mu.Unlock()

	select {
	case <-l.done:
		whole = true
	case <-ctx.Done():
	case <-time.After(patience):
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return l.paths, whole
}

func (x *index) fill(l *listing) {
	defer close(l.done)
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.Background(), maxWalkTime)
	defer cancel()
	pool := walk.NewPool()
	defer pool.Close()
	for entry := range walk.Tree(ctx, pool, x.env, x.root) {
		if entry.Path == "." {
			continue
		}
		if entry.IsDir {
			entry.Path += "/"
		}
		x.mu.Lock()
		l.paths = append(l.paths, entry.Path)
		x.mu.Unlock()
		if len(l.paths) == x.limit {
			break
		}
	}
	time.AfterFunc(max(minLife, lifeFactor*time.Since(began)), x.forget)
}

func (x *index) forget() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.current = nil
}
