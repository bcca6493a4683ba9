package track

import (
	"path/filepath"

	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/store/safefile"
)

// declaration is a tool's word that it will write a file.
type declaration struct {
	observer *safefile.Observer
	explains func(before, after []byte) bool
	// monitored says that anyone's writes to the file are reported.
	monitored bool
}

// Declare is for a step that says which file it will write. explains reports whether the call accounts for a change.
// It is asked only when nothing better tells.
func (s *Step) Declare(path string, explains func(before, after []byte) bool) {
	t := s.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, known := s.declared[path]; known {
		return
	}
	monitored := t.monitorDir(filepath.Dir(path), filepath.Dir(path))
	t.drainEvents()
	t.store.KeepLarge(path, false)
	e := s.touch(path)
	e.declared++
	e.expected.saves++
	s.declared[path] = declaration{safefile.Observe(path), explains, monitored}
}

// differsFromDeclared reports whether a declared file holds something other than what the tool wrote.
func (s *Step) differsFromDeclared(change snapshot.Change) bool {
	t := s.tracker
	d, declared := s.declared[change.Path]
	if !declared || len(t.entries[change.Path].steps) > 1 || change.Before.Same(change.After) {
		return false
	}
	if change.Before.Kind == snapshot.File && change.Before.Mode != change.After.Mode {
		return true
	}
	if written := d.observer.LastHash(); written != "" {
		return written != snapshot.ContentHash(change.Path, change.After)
	}
	if d.monitored {
		return false
	}
	before, _ := t.store.Content(change.Before)
	after, _ := t.store.Content(change.After)
	return change.After.Large() || !d.explains(before, after)
}

func (s *Step) endDeclarations() {
	for path, d := range s.declared {
		d.observer.Close()
		e := s.tracker.entries[path]
		e.declared--
		e.expected.saves = min(e.expected.saves, e.declared)
	}
}
