package rewind

import (
	"context"
	"slices"
	"sync"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/safefile"
)

// window watches files for as long as some calls run that may change them.
type window struct {
	// watcher is set if it watches a work tree. The commands that overlap there share one window.
	watcher *snapshot.Watcher
	calls   int
	compare comparison
	// began counts the records at the time with which compare compares.
	began int
}

// comparison returns the changes since it was made, or last called.
type comparison func(context.Context) ([]snapshot.Change, error)

// windows are those of all agents. Whenever a call ends, all of them are compared, the oldest first. So a file's
// records form one chain from its earliest state, in whichever order the calls end.
type windows struct {
	// mu comes before the keeper's.
	mu   sync.Mutex
	open []*window
	// records counts those of this stay, and recordOf has the latest for each path.
	records  int
	recordOf map[string]int
}

// watch opens a window on a work tree, or else on some files. leave may be called twice.
func (k *keeper) watch(ctx context.Context, watcher *snapshot.Watcher, paths []string) (w *window, leave func()) {
	all := &k.windows
	all.mu.Lock()
	defer all.mu.Unlock()
	if at := slices.IndexFunc(all.open, func(w *window) bool { return w.watcher == watcher }); watcher != nil && at >= 0 {
		w = all.open[at]
	} else {
		w = &window{watcher: watcher, began: all.records, compare: watchFiles(k.store, paths)}
		if watcher != nil {
			w.compare = watchTree(ctx, watcher)
		}
		all.open = append(all.open, w)
	}
	w.calls++
	return w, sync.OnceFunc(func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		if w.calls--; w.calls == 0 {
			all.open = slices.DeleteFunc(all.open, func(other *window) bool { return other == w })
		}
	})
}

// settle records what the open windows have seen, and that of a call which has ended, even if it was left.
func (k *keeper) settle(ctx context.Context, ended *window) {
	k.windows.mu.Lock()
	defer k.windows.mu.Unlock()
	due := k.windows.open
	if !slices.Contains(due, ended) {
		due = append([]*window{ended}, due...)
	}
	for _, w := range due {
		changes, err := w.compare(ctx)
		if k.record(changes, err, w.began); err == nil {
			w.began = k.windows.records
		}
	}
}

func watchFiles(store *snapshot.Store, paths []string) comparison {
	var checks []func() (snapshot.Change, bool)
	for _, path := range paths {
		checks = append(checks, store.Watch(safefile.RealPath(path)))
	}
	return func(context.Context) (changes []snapshot.Change, _ error) {
		for _, check := range checks {
			if change, changed := check(); changed {
				changes = append(changes, change)
			}
		}
		return changes, nil
	}
}

func watchTree(ctx context.Context, watcher *snapshot.Watcher) comparison {
	last, blind := watcher.Look(ctx)
	return func(ctx context.Context) ([]snapshot.Change, error) {
		now, err := watcher.Look(ctx)
		if err != nil {
			return nil, err
		}
		before := last
		if last = now; before == nil {
			return nil, blind
		}
		return watcher.Between(ctx, before, now)
	}
}
