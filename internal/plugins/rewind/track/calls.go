package track

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/snapshot"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/shell/watch"
)

// Before keeps what a command's call is about to change.
func (s *Step) Before(call watch.Call) {
	t := s.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	t.drainEvents() // what the last call did is known before anyone can add to it
	switch call.Op {
	case watch.Unreadable:
		s.addGap(gapUnreadable)
		s.markDestroyed()
	case watch.Mkdir:
		if t.project.holds(call.Path) {
			t.newDirs[call.Path] = true
		}
	case watch.Rename:
		if s.dropsStash(call.Path) {
			s.markDestroyed()
		}
		s.move(call.From, call.Path)
		s.renameScratch(call.From, call.Path)
	case watch.Exchange:
		s.move(call.From, call.Path)
		s.move(call.Path, call.From)
	case watch.Write, watch.Truncate, watch.Chmod:
		s.followHardLinks(call.Op, call.Path)
		s.change(call.Op, call.Path)
	case watch.Create:
		s.scope.hardLinks = nil
		s.change(call.Op, call.Path)
	case watch.Remove:
		s.change(call.Op, call.Path)
	}
	if e := t.entries[call.Path]; e != nil && e.steps[s] && call.Op != watch.Remove && call.Op != watch.Chmod {
		s.inputs.beforeWrite(call.Process, call.Path)
	}
}

func (s *Step) change(op watch.Op, path string) {
	if op == watch.Remove && s.tracker.entries[path] == nil {
		if _, err := os.Lstat(path); err != nil {
			return
		}
	}
	e, existed := s.follow(path, op == watch.Remove || op != watch.Chmod && s.tracker.project.holds(path))
	if e == nil {
		if op == watch.Remove && strings.HasSuffix(path, "/.git/HEAD") && s.tracker.project.holds(path) {
			s.addGap(gapRepository)
		}
		if op != watch.Chmod {
			s.changeOffRecord(op, path)
		}
		return
	}
	// A large file is kept if it is the one that was found here or moved here, and not each time that it grows.
	if op == watch.Remove || op != watch.Chmod && e.expected.closes == 0 && !e.written {
		s.tracker.store.KeepLarge(path, op == watch.Remove)
		e.written = op != watch.Remove
	}
	e.expected.expect(op, existed)
	if op == watch.Remove {
		s.mark(path, e, &e.removed)
	}
}

func (s *Step) changeOffRecord(op watch.Op, path string) {
	info, _ := os.Lstat(path)
	foreign := s.scope.holdsForeignContent(path, info)
	if foreign {
		s.sampleOriginal(path)
	}
	if op == watch.Remove || s.scope.isDisposable(path) {
		return
	}
	if file := s.followScratch(path, filepath.Dir(path)); file != nil {
		file.expected.expect(op, info != nil)
		if !foreign && !s.madeScratch(path) {
			file.makers = append(file.makers, s)
		}
	}
}

// follow returns the entry of a file that is to be on record, and monitors its directory, or else nil.
func (s *Step) follow(path string, destructive bool) (e *entry, exists bool) {
	t := s.tracker
	info, _ := os.Lstat(path)
	if t.entries[path] == nil && !s.scope.covers(path, info, destructive) {
		return nil, info != nil
	}
	seen := t.monitorDir(filepath.Dir(path), filepath.Dir(path))
	t.drainEvents()
	e = s.touch(path)
	if !seen && !s.scope.moving {
		s.mark(path, e, &e.shared)
	}
	return e, info != nil
}

func (s *Step) mark(path string, e *entry, flag *bool) {
	if !*flag {
		*flag = true
		s.tracker.journal.add(e.line(path))
	}
}

func (s *Step) move(from, to string) {
	info, err := os.Lstat(from)
	switch {
	case err != nil:
	case info.IsDir():
		s.moveDir(from, to)
	case info.Mode().IsRegular() || info.Mode()&fs.ModeSymlink != 0:
		source, target := s.moveFile(from, to, info)
		if source != nil {
			source.expected.departures++
		}
		if target != nil {
			target.expected.arrivals++
		}
	}
}

// moveFile makes no copy of a large file: it lives on under its new name.
func (s *Step) moveFile(from, to string, info fs.FileInfo) (source, target *entry) {
	source, _ = s.follow(from, false)
	if source != nil {
		s.mark(from, source, &source.removed)
	}
	target, _ = s.follow(to, true)
	if target == nil {
		s.sampleOriginal(to)
		delete(s.tracker.scratch, to)
		if source != nil && !source.before.Filled() && !source.moved && !source.shared && !s.scope.isDisposable(to) {
			s.scratchArrives(from, to, source.expected.closes)
		}
		return source, nil
	}
	s.tracker.store.KeepLarge(to, true)
	target.moved, target.written = true, false
	target.mode = info.Mode().Perm()
	if source == nil && s.scope.holdsForeignContent(from, info) {
		s.mark(to, target, &target.imported)
	}
	return source, target
}

// moveDir records all of a directory's files or none, so that a revert leaves it whole under one name.
func (s *Step) moveDir(from, to string) {
	t := s.tracker
	if !s.scope.coversDir(from) && !s.scope.coversDir(to) {
		return
	}
	var dirs []string
	files, size := map[string]fs.FileInfo{}, int64(0)
	err := filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		switch name := strings.TrimPrefix(path, from); {
		case err != nil:
			return err
		case info.Name() == "__pycache__":
			return filepath.SkipDir
		case info.IsDir() && (info.Name() == ".git" || snapshot.Generated(info.Name())):
			return errUnmovable
		case info.IsDir():
			dirs = append(dirs, name)
		default:
			files[name] = info
			size += min(info.Size(), maxWeighedBytes)
		}
		if len(files) > maxMovedFiles || size > maxMovedBytes {
			return errUnmovable
		}
		return nil
	})
	if err != nil {
		s.addGap(i18n.New(changes.GapMove, t.project.Name(from), t.project.Name(to)).Text)
		return
	}
	s.scope.moving = true
	for name, info := range files {
		source, target := s.moveFile(from+name, to+name, info)
		for _, e := range []*entry{source, target} {
			if e != nil {
				e.leavingDir = from
			}
		}
	}
	s.scope.moving = false
	for _, name := range dirs {
		t.monitorDir(from+name, to+name)
		t.newDirs[to+name] = true
	}
}
