package lsp

import (
	"context"
	"sync"
	"time"

	"archimedes/internal/agent/tools/problems"
)

const (
	unversioned = -1
	// A server is done when it has been silent for this long. Without versions, a push may be for an older text.
	silence, unversionedSilence = 100 * time.Millisecond, 400 * time.Millisecond
	// Some servers push nothing if nothing has changed. These are how long a file's push is waited for.
	openPatience, changePatience = 10 * time.Second, 2 * time.Second
	// workPatience bounds the wait for a server that says it is at work. To give up on one that is still loading the
	// project would make its old errors look new.
	workPatience = 5 * time.Minute
)

// feed holds what a server says by itself: the errors that it pushes, and whether it is at work.
type feed struct {
	// news has a value when something has been heard.
	news chan struct{}

	mu     sync.Mutex
	errors map[string][]problems.Problem
	// versions are those of the open files. due says until when a push is awaited for each.
	versions  map[string]int
	due       map[string]time.Time
	working   map[string]time.Time
	last      time.Time
	versioned bool
}

func newFeed() *feed {
	return &feed{
		news: make(chan struct{}, 1), errors: map[string][]problems.Problem{}, versions: map[string]int{},
		due: map[string]time.Time{}, working: map[string]time.Time{},
	}
}

// expect comes before a version of a file is sent.
func (f *feed) expect(path string, version int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	patience := changePatience
	if _, open := f.versions[path]; !open || f.versioned {
		patience = openPatience
	}
	f.versions[path], f.due[path] = version, time.Now().Add(patience)
}

// stir comes when the server is told something that it may answer with pushes.
func (f *feed) stir() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = time.Now()
}

func (f *feed) forget(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.versions, path)
	delete(f.due, path)
}

func (f *feed) push(path string, version int, found []problems.Problem) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.versioned = f.versioned || version > 0
	if version == unversioned || version >= f.versions[path] {
		f.errors[path] = found
		delete(f.due, path)
	}
	f.hear()
}

func (f *feed) setWorking(token string, working bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, known := f.working[token]; working && known {
		return
	} else if working {
		f.working[token] = time.Now().Add(workPatience)
	} else {
		delete(f.working, token)
	}
	f.hear()
}

// hear needs mu.
func (f *feed) hear() {
	f.last = time.Now()
	signal(f.news)
}

// signal leaves a value in a channel with room for one.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

// settle returns the pushed errors once the server seems done. canPull says that it need not push for each file.
func (f *feed) settle(ctx context.Context, canPull func() bool) (found []problems.Problem) {
	for limit := time.Now().Add(workPatience); ctx.Err() == nil; {
		wait := min(time.Until(f.doneAt(canPull())), time.Until(limit))
		if wait <= 0 {
			break
		}
		select {
		case <-f.news:
		case <-time.After(min(wait, silence)): // canPull may change
		case <-ctx.Done():
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, ofFile := range f.errors {
		found = append(found, ofFile...)
	}
	return found
}

func (f *feed) doneAt(pulls bool) time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	done := f.last.Add(unversionedSilence)
	if f.versioned || pulls {
		done = f.last.Add(silence)
	}
	putOff := func(until map[string]time.Time) {
		for _, limit := range until {
			if limit.After(done) {
				done = limit
			}
		}
	}
	putOff(f.working)
	if !pulls {
		putOff(f.due)
	}
	return done
}
