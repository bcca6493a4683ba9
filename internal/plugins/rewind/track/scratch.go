package track

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxScratchDirs bounds the directories that are monitored for one step's scratch files.
const maxScratchDirs = 4_000

// scratchFile is one that running steps write off the record, such as in /tmp.
type scratchFile struct {
	// expected is for the calls of all steps, so that none takes another for the person.
	expected expectedEvents
	// makers are the steps that made it, for as long as nobody else is seen to write it. What they take from it is
	// their own work.
	makers []*Step
}

// scratchFiles are by their paths.
type scratchFiles map[string]*scratchFile

// notice forgets a file that has gone, and takes one that someone else has written from its makers.
func (files scratchFiles) notice(ev event) {
	file := files[ev.path]
	switch {
	case ev.kind == overflowed:
		for _, file := range files {
			file.disown()
		}
	case file == nil || ev.kind == altered:
	case ev.kind == departed:
		delete(files, ev.path)
	case !file.expected.explains(ev.kind, false):
		file.disown()
	}
}

func (f *scratchFile) disown() {
	for _, maker := range f.makers {
		maker.inputs.noteUnlisted()
	}
	f.makers = nil
}

// leave forgets a step that has ended, and the files that no other has made or has open.
func (files scratchFiles) leave(ended *Step) {
	maps.DeleteFunc(files, func(_ string, file *scratchFile) bool {
		file.makers = slices.DeleteFunc(file.makers, func(s *Step) bool { return s == ended })
		return len(file.makers) == 0 && file.expected.closes == 0
	})
}

func (s *Step) madeScratch(path string) bool {
	file := s.tracker.scratch[path]
	return file != nil && slices.Contains(file.makers, s)
}

// followScratch returns the file that is about to be at path, in a directory that is now at dir. It is nil for one
// that is on record, or that cannot be monitored and so is nobody's own.
func (s *Step) followScratch(path, dir string) *scratchFile {
	t := s.tracker
	s.scratchDirs[dir] = true
	if len(s.scratchDirs) > maxScratchDirs || t.entries[path] != nil || !t.monitorDir(dir, filepath.Dir(path)) {
		return nil
	}
	if t.scratch[path] == nil {
		t.scratch[path] = &scratchFile{}
	}
	return t.scratch[path]
}

// scratchArrives notes a file of the step's own that is about to be moved, and that some have yet to close.
func (s *Step) scratchArrives(from, to string, closes int) {
	dir, arrivals := filepath.Dir(to), 1
	if s.scope.moving {
		dir, arrivals = filepath.Dir(from), 0 // it moves with its directory
	}
	if file := s.followScratch(to, dir); file != nil {
		*file = scratchFile{expectedEvents{closes: closes, arrivals: arrivals}, []*Step{s}}
	}
}

// renameScratch keeps up with a file or directory that is about to be moved. A file keeps its old name too until it
// has left, since a move to another file system fails, and is then made by a copy.
func (s *Step) renameScratch(from, to string) {
	files := s.tracker.scratch
	if s.madeScratch(from) {
		s.scratchArrives(from, to, files[from].expected.closes)
		return
	}
	if info, err := os.Lstat(from); err != nil || !info.IsDir() {
		return
	}
	for _, path := range slices.Collect(maps.Keys(files)) {
		if !within(path, from) {
			continue
		}
		if file := s.followScratch(to+strings.TrimPrefix(path, from), filepath.Dir(path)); file != nil {
			*file = *files[path]
		}
		delete(files, path)
	}
}
