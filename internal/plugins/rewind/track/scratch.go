package track

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxScratchDirs bounds the directories that one step has monitored for its scratch files.
const maxScratchDirs = 4_000

// scratch has the files that a step made off the record, such as those in /tmp, for as long as nobody else is seen to
// write them. What it takes from one of these is its own work. A file that cannot be monitored is not among them.
type scratch struct {
	step  *Step
	files map[string]*expectedEvents
	dirs  map[string]bool
}

func newScratch(step *Step) scratch {
	return scratch{step: step, files: map[string]*expectedEvents{}, dirs: map[string]bool{}}
}

func (s *scratch) holds(path string) bool { return s.files[path] != nil }

// add notes a file that is about to be at path, in a directory that is now at dir. It returns the events to expect,
// or nil.
func (s *scratch) add(path, dir string) *expectedEvents {
	t := s.step.tracker
	s.dirs[dir] = true
	if len(s.dirs) > maxScratchDirs || t.entries[path] != nil || !t.monitorDir(dir, filepath.Dir(path)) {
		return nil
	}
	if !s.holds(path) {
		s.files[path] = &expectedEvents{}
	}
	return s.files[path]
}

// movedHere notes a file that is about to be moved to path, while as many of its writers have yet to close it.
func (s *scratch) movedHere(from, to string, closes int) {
	dir, arrivals := filepath.Dir(to), 1
	if s.step.scope.moving {
		dir, arrivals = filepath.Dir(from), 0 // it moves with its directory
	}
	if expected := s.add(to, dir); expected != nil {
		*expected = expectedEvents{closes: closes, arrivals: arrivals}
	}
}

// renamed keeps up with a file or directory that is about to be moved. A file keeps its old name too until it has
// left, since a move to another file system fails, and is then made by a copy.
func (s *scratch) renamed(from, to string) {
	if expected := s.files[from]; expected != nil {
		s.movedHere(from, to, expected.closes)
		return
	}
	if info, err := os.Lstat(from); err != nil || !info.IsDir() {
		return
	}
	for _, path := range slices.Collect(maps.Keys(s.files)) {
		if !within(path, from) {
			continue
		}
		if expected := s.add(to+strings.TrimPrefix(path, from), filepath.Dir(path)); expected != nil {
			*expected = *s.files[path]
		}
		delete(s.files, path)
	}
}

// notice gives up a file that has gone, or that someone else has written.
func (s *scratch) notice(ev event) {
	expected := s.files[ev.path]
	switch {
	case ev.kind == overflowed:
		clear(s.files)
	case expected == nil || ev.kind == altered:
	case ev.kind == departed:
		delete(s.files, ev.path)
	case !expected.explains(ev.kind, false):
		delete(s.files, ev.path)
		s.step.inputs.reconsider(ev.path)
	}
}
