package editor

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/watch"
)

const (
	// openFilesLast is how long the list of the editor's files is believed. Nobody opens, edits and saves one in less.
	openFilesLast = 250 * time.Millisecond
	// maxPause is how long a command stays paused for an editor that says no more.
	maxPause = 8 * time.Second
)

// writer keeps the writes of one call, command or revert apart from the editor's saves. VS Code looks at a file before
// it saves, but only at its size, and not in the same step. So each write that is announced waits for a save under
// way, and holds the next back, and a command is paused for each save. Where neither can be done, the writer finds the
// saves that may have crossed it. It is a shell.Watcher.
type writer struct {
	ctx    context.Context
	bridge *Bridge
	// running lasts until End.
	running context.Context
	end     context.CancelFunc
	// unwatched says that it may write any file unannounced, and pauses that it has stopped whenever it was asked to.
	unwatched, pauses atomic.Bool

	mu sync.Mutex
	// began is in Unix milliseconds, as all times here are.
	began int64
	// written has the time after which a save of a file is in doubt, by its real path. told has those that were.
	written map[string]int64
	told    map[string]bool
	gates   []*safefile.Observer
	// open has the editor's files as of openAt.
	open   []string
	openAt time.Time
}

func newWriter(ctx context.Context, bridge *Bridge) *writer {
	w := &writer{
		ctx: context.WithoutCancel(ctx), bridge: bridge, began: time.Now().UnixMilli(),
		written: map[string]int64{}, told: map[string]bool{},
	}
	w.running, w.end = context.WithCancel(w.ctx)
	return w
}

// declare is for files that are each replaced in one step, by this process unless the tool is an extension's or Pi's.
func (w *writer) declare(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		path = safefile.RealPath(path)
		w.written[path] = w.began
		w.gates = append(w.gates, safefile.Gate(path, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.hold(path) {
				w.written[path] = time.Now().UnixMilli()
			}
		}))
	}
}

// hold reports whether the editor has the file open, and is not saving it. It needs mu.
func (w *writer) hold(path string) bool {
	if w.unwatched.Load() || time.Since(w.openAt) < openFilesLast && !slices.Contains(w.open, path) {
		return false
	}
	w.ask([]string{path})
	return slices.Contains(w.open, path)
}

// ask has the saves of some files held, or without any those of all. It needs mu.
func (w *writer) ask(paths []string) {
	given := params{"filePaths": paths, "since": w.began, "pauses": w.pauses.Load()}
	open, err := call[[]string](w.ctx, w.bridge, "holdSaves", given)
	w.open = open
	w.openAt = time.Now()
	w.unwatched.Store(err != nil) // an editor that hangs delays only one write
}

// Begin holds all saves, so that none comes before the command can be paused.
func (w *writer) Begin(shell.Command) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ask([]string{})
	w.began = time.Now().UnixMilli()
}

// Before leaves all later saves in doubt, since nothing tells when a command has finished with a file.
func (w *writer) Before(call watch.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if call.Op == watch.Unreadable {
		w.unwatched.Store(true)
	}
	for _, path := range []string{call.Path, call.From} {
		if path != "" && w.hold(path) {
			w.written[path] = w.began
		}
	}
}

func (w *writer) Unwatched(bool) { w.unwatched.Store(true) }

func (*writer) Pauses() bool { return true }

func (w *writer) Started(pause shell.Pause) {
	w.pauses.Store(true)
	go w.pauseForSaves(pause, false, w.began)
}

// toolStarted pauses our servers and extensions for saves. Its work may be done elsewhere, so they stay in doubt.
func (w *writer) toolStarted() { go w.pauseForSaves(shell.PauseServices, true, w.began) }

// pauseForSaves keeps a request open until End, by which the editor also knows that the writer runs. It does without
// mu, which a write holds while it waits for a save.
func (w *writer) pauseForSaves(pause shell.Pause, isTool bool, since int64) {
	id := rand.Text()
	ask := func(limit time.Duration, paused bool, pids []int) ([]string, error) {
		return callWithin[[]string](w.running, limit, w.bridge, "shouldPause", params{
			"id": id, "since": since, "unannounced": isTool || w.unwatched.Load(), "paused": paused, "pids": pids,
		})
	}
	for {
		files, err := ask(patience+maxWait, false, nil)
		if err != nil {
			w.lapse()
			return
		}
		if len(files) == 0 {
			continue
		}
		paused := pause(files)
		if !paused.IsComplete {
			w.lapse()
		}
		if _, err := ask(maxPause, true, paused.PIDs); err != nil {
			w.lapse()
		}
		paused.Resume()
	}
}

// lapse notes that the writer may run during a save.
func (w *writer) lapse() {
	if w.running.Err() == nil {
		w.pauses.Store(false)
	}
}

func (*writer) Detach() {}

func (w *writer) End(bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.end()
	for _, gate := range w.gates {
		gate.Close()
	}
}

// outcome returns the files whose saves it has held, if it has ended.
func (w *writer) outcome() (written []string, ended bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running.Err() == nil {
		return nil, false
	}
	return slices.Collect(maps.Keys(w.written)), true
}

// takeCrossed returns, once each, the files whose save may have erased its change.
func (w *writer) takeCrossed() (crossed []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.written) == 0 && !w.unwatched.Load() {
		return nil
	}
	saves, _ := call[map[string]int64](w.ctx, w.bridge, "getSaveTimes", params{"unguarded": w.pauses.Load()})
	for _, path := range slices.Sorted(maps.Keys(saves)) {
		since, written := w.written[path]
		if (written || w.unwatched.Load()) && saves[path] > max(since, w.began) && !w.told[path] {
			w.told[path] = true
			crossed = append(crossed, path)
		}
	}
	return crossed
}

// writers are those of one agent that have yet to be asked for the last time. A job's outlasts its call.
type writers struct {
	// calls has the id of each one's call, which is "" for a command's.
	calls sync.Map
}

func (all *writers) addCommand(w *writer) *writer {
	all.calls.Store(w, "")
	return w
}

func (all *writers) addCall(ctx context.Context, id string, w *writer) *writer {
	all.calls.Store(w, id)
	context.AfterFunc(ctx, func() { w.End(false) }) // a later guard may refuse it
	return w
}

// collect comes after each call, and ends that one's writer. written has the files of those that have ended.
func (all *writers) collect(callID string) (written, crossed []string) {
	for key, id := range all.calls.Range {
		w := key.(*writer)
		if id == callID {
			w.End(false)
		}
		if paths, ended := w.outcome(); ended {
			written = append(written, paths...)
			all.calls.Delete(w)
		}
		crossed = append(crossed, w.takeCrossed()...)
	}
	slices.Sort(crossed)
	return written, slices.Compact(crossed)
}
