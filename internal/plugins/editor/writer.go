package editor

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/watch"
)

// openFilesLast is how long the list of the editor's files is believed. Nobody opens, edits and saves one in less.
const openFilesLast = 250 * time.Millisecond

// writer keeps the writes of one call, command or revert apart from the editor's saves. VS Code looks at a file before
// it saves, but only at its size, and not in the same step. So each write waits for a save that is under way, and holds
// the next back. That cannot be done for long, nor for a write that nobody announces, so the writer also finds the
// saves that may have crossed it. It is a shell.Watcher.
type writer struct {
	ctx    context.Context
	bridge *Bridge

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
	// unwatched says that it may write any file unannounced.
	unwatched, ended bool
}

func newWriter(ctx context.Context, bridge *Bridge) *writer {
	return &writer{
		ctx: context.WithoutCancel(ctx), bridge: bridge, began: time.Now().UnixMilli(),
		written: map[string]int64{}, told: map[string]bool{},
	}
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
	if w.unwatched || time.Since(w.openAt) < openFilesLast && !slices.Contains(w.open, path) {
		return false
	}
	w.ask([]string{path})
	return slices.Contains(w.open, path)
}

// ask has the saves of some files held, or without any those of all. It needs mu.
func (w *writer) ask(paths []string) {
	open, err := call[[]string](w.ctx, w.bridge, "holdSaves", params{"filePaths": paths, "since": w.began})
	w.open = open
	w.openAt = time.Now()
	w.unwatched = err != nil // an editor that hangs delays only one write
}

// Begin holds all saves, so that a short command meets none, even where it is not watched. VS Code empties a file to
// save it, and nothing tells when a command reads one.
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
	w.unwatched = w.unwatched || call.Op == watch.Unreadable
	for _, path := range []string{call.Path, call.From} {
		if path != "" && w.hold(path) {
			w.written[path] = w.began
		}
	}
}

func (w *writer) Unwatched(bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unwatched = true
}

func (*writer) Detach() {}

func (w *writer) End(bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	for _, gate := range w.gates {
		gate.Close()
	}
}

// outcome returns the files whose saves it has held, if it has ended.
func (w *writer) outcome() (written []string, ended bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.ended {
		return nil, false
	}
	return slices.Collect(maps.Keys(w.written)), true
}

// takeCrossed returns, once each, the files whose save may have erased its change.
func (w *writer) takeCrossed() (crossed []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.written) == 0 && !w.unwatched {
		return nil
	}
	saves, _ := call[map[string]int64](w.ctx, w.bridge, "getSaveTimes", nil)
	for _, path := range slices.Sorted(maps.Keys(saves)) {
		since, written := w.written[path]
		if (written || w.unwatched) && saves[path] > max(since, w.began) && !w.told[path] {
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
