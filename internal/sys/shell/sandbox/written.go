package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/watch"
)

// How long after a call what comes into its file counts as the caller's. Later it may be the person's, who fills in
// a .env that a script has just made. A key may be opened long before it has been found.
const (
	variablesTime = 2 * time.Second
	keyTime       = 30 * time.Second
)

// Written knows the files with the names of secrets whose content comes from confined commands.
// The zero value is ready, and safe for concurrent use.
type Written struct {
	mu    sync.Mutex
	spans map[string]span
}

// span is when a file's changes are those of a command.
type span struct{ from, until time.Time }

// Has reports whether nobody else has changed a file since a command wrote it.
func (w *Written) Has(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.has(path)
}

func (w *Written) has(path string) bool {
	own, isKnown := w.spans[path]
	if !isKnown {
		return false
	}
	changed := changeTime(path)
	return changed.After(own.from) && changed.Before(own.until)
}

// exemptions end with what the files have now, but for those that are yet to be filled.
func (w *Written) exemptions() (all []Exemption) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for path := range w.spans {
		if info, err := os.Stat(path); err == nil && w.has(path) {
			if info.Size() > 0 {
				w.seal(path)
			}
			all = append(all, Exemption{path, w.spans[path].until})
		}
	}
	return all
}

// end takes those of a tree that writes no more. What comes into its files from now on is the person's.
func (w *Written) end(tree *Written) {
	tree.mu.Lock()
	paths := slices.Collect(maps.Keys(tree.spans))
	tree.mu.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, path := range paths {
		if w.has(path) {
			w.seal(path)
		}
	}
}

func (w *Written) seal(path string) {
	w.spans[path] = span{w.spans[path].from, changeTime(path).Add(time.Nanosecond)}
}

// note takes a call that is about to be let go on.
func (w *Written) note(call watch.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch call.Op {
	case watch.Remove:
		delete(w.spans, call.Path)
	case watch.Rename:
		moved := map[string]span{}
		for path, own := range w.spans {
			if within(call.From, path) {
				moved[call.Path+path[len(call.From):]] = own
				delete(w.spans, path)
			}
		}
		maps.Copy(w.spans, moved)
		w.extend(call.Path)
	case watch.Write, watch.Create:
		w.extend(call.Path)
	default:
		if w.has(call.Path) {
			w.extend(call.Path)
		}
	}
}

func (w *Written) extend(path string) {
	name, now := filepath.Base(path), time.Now()
	if !secret.MayNameFile(name) {
		return
	}
	own := span{now.Add(-clockGrain), now.Add(keyTime)}
	if secret.NamesVariables(name) {
		own.until = now.Add(variablesTime)
	}
	if w.has(path) {
		own.from = w.spans[path].from
	}
	if w.spans == nil {
		w.spans = map[string]span{}
	}
	w.spans[path] = own
}
