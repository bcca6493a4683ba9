package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"archimedes/internal/store/safefile"
)

var errIrregular = errors.New("it is not a regular file")

// Read returns the state and content of an absolute path, and keeps no copy. It follows no link, not even above
// the file: what lies behind one is another file.
func Read(path string) (State, []byte) {
	if behindLink(path) {
		return State{Kind: Absent}, nil
	}
	found, err := stampOf(path)
	switch {
	case isMissing(err):
		return absent(path, func(dir string) bool {
			above, err := stampOf(dir)
			return err == nil && above.mode.IsDir()
		}), nil
	case err != nil:
		return unknown(err), nil
	}
	return read(path, found)
}

// Keep returns the state of a path, and keeps a copy unless it is large.
func (s *Store) Keep(path string) State {
	state, content := Read(path)
	return kept(state, content, s.put)
}

// KeepDurably is for what Restore is about to replace. Its copy outlives a power cut, and may be of any size.
func (s *Store) KeepDurably(path string) State {
	state, content := Read(path)
	if state.Large() {
		if err := s.putLarge(path, state, true, func() bool { return true }); err != nil {
			return unknown(err)
		}
	}
	return kept(state, content, s.putDurably)
}

// Revise returns the state of a file with other content, and keeps a copy of that which outlives a power cut.
func (s *Store) Revise(file State, content []byte) (State, error) {
	file.Hash = hashOf(content)
	return file, s.putDurably(file.Hash, content)
}

func kept(state State, content []byte, put func(hash string, content []byte) error) State {
	if state.Hash == "" || state.Large() {
		return state
	}
	if err := put(state.Hash, content); err != nil {
		return unknown(err)
	}
	return state
}

func read(path string, found stamp) (State, []byte) {
	var content []byte
	var err error
	switch {
	case found.mode.IsDir():
		return State{Kind: Absent}, nil
	case found.mode&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		if err != nil {
			return unknown(err), nil
		}
		return State{Kind: Link, Hash: hashOf([]byte(target))}, []byte(target)
	case !found.mode.IsRegular():
		err = errIrregular
	case found.size > maxFileBytes:
		var hash string
		hash, err = fingerprint(path)
		if err == nil {
			return State{Kind: File, Hash: hash, Mode: found.mode.Perm()}, nil
		}
	default:
		content, err = os.ReadFile(path)
	}
	if isMissing(err) {
		return State{Kind: Absent}, nil
	} else if err != nil {
		return unknown(err), nil
	}
	return State{Kind: File, Hash: hashOf(content), Mode: found.mode.Perm()}, content
}

func absent(path string, isDir func(string) bool) State {
	state := State{Kind: Absent}
	for dir := filepath.Dir(path); !isRoot(dir) && !isDir(dir); dir = filepath.Dir(dir) {
		state.NewDirs++
	}
	return state
}

func behindLink(path string) bool {
	dir := filepath.Dir(path)
	return safefile.RealPath(dir) != dir
}

func isRoot(dir string) bool { return dir == filepath.Dir(dir) }
