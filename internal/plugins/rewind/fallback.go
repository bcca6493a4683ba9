package rewind

import (
	"context"
	"sync"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/plugins/rewind/track"
	"archimedes/internal/sys/i18n"
)

const gapSkipped i18n.ID = "what unwatched commands changed in ignored folders and nested repositories"

// fallback compares the project before and after the calls that cannot be watched. It cannot tell who made a change.
// Calls that overlap share one comparison.
type fallback struct {
	*project

	mu      sync.Mutex
	scanner *snapshot.Scanner
	calls   int
	// last is the tree to compare with, or else scanErr says why there is none.
	last    *snapshot.Tree
	scanErr error
	head    string
	// recorded has what watched steps left in files, where that is later than last.
	recorded map[string]snapshot.State
}

func (f *fallback) open(ctx context.Context) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls++
	if f.calls > 1 {
		return
	}
	if f.scanner == nil {
		tracked := f.tracked()
		f.scanner = snapshot.NewScanner(tracked.Root, f.repo(), f.store, tracked.Own...)
	}
	f.head = f.repo().Head(ctx)
	f.recorded = map[string]snapshot.State{}
	f.last, f.scanErr = f.scanner.Scan(ctx)
}

// compare returns the changes so far that no tracked step accounts for. closing says that one of its own calls ends.
func (f *fallback) compare(ctx context.Context, tracked track.Report, closing bool) (found track.Report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls == 0 {
		return found
	}
	if closing {
		f.calls--
	}
	changes, err := f.advance(ctx)
	if err != nil {
		found.Gaps = []string{history.Unseen(err.Error())}
	} else if f.scanner.Skips(f.last) {
		found.Gaps = []string{gapSkipped}
	}
	found.Head = f.head
	for _, change := range changes {
		if left, known := f.recorded[change.Path]; known {
			change.Before = left
		}
		delete(f.recorded, change.Path)
		if before, held := tracked.Held(change.Path); held {
			change.After = before
		}
		if !change.Before.Same(change.After) {
			found.Changes = append(found.Changes, track.Change{Change: change, Shared: true})
		}
	}
	for _, change := range tracked.Changes {
		f.recorded[change.Path] = change.After
	}
	return found
}

func (f *fallback) advance(ctx context.Context) ([]snapshot.Change, error) {
	now, err := f.scanner.Scan(ctx)
	if err != nil {
		return nil, err
	}
	before := f.last
	f.last = now
	if before == nil {
		return nil, f.scanErr
	}
	return f.scanner.Between(ctx, before, now)
}
