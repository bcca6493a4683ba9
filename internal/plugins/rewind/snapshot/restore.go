package snapshot

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/safefile"
)

var errKept = errors.New("a deleted file could not be brought back, and this one may hold its content")

// Restore takes each file from Before to After, and returns the failures by path. Each file is whole at every moment.
// Nothing is removed before the deleted files are back, but for what is in their way.
func (s *Store) Restore(changes []Change) map[string]error {
	failures := map[string]error{}
	var removals, blocked []Change
	for _, change := range changes {
		if change.After.Kind == Absent {
			removals = append(removals, change)
		}
	}
	lacking := false
	for _, change := range changes {
		if change.After.Kind == Absent {
			continue
		}
		err := s.write(change)
		inTheWay := func(other Change) bool { return nested(change.Path, other.Path) }
		if err != nil && slices.ContainsFunc(removals, inTheWay) {
			blocked = append(blocked, change)
		} else if err != nil {
			failures[change.Path] = err
			lacking = lacking || change.Before.Kind == Absent
		}
	}
	if lacking {
		for _, change := range removals {
			failures[change.Path] = errKept
		}
	} else {
		remove(removals, failures)
	}
	for _, change := range blocked {
		if err := s.write(change); err != nil {
			failures[change.Path] = err
		}
	}
	for _, change := range changes {
		s.Unshare(change.Path, change.Before)
		s.Unshare(change.Path, change.After)
	}
	return failures
}

func nested(a, b string) bool {
	const slash = string(filepath.Separator)
	return strings.HasPrefix(a, b+slash) || strings.HasPrefix(b, a+slash)
}

func remove(changes []Change, failures map[string]error) {
	newDirs := map[string]bool{}
	for _, change := range changes {
		if err := os.Remove(change.Path); err != nil {
			failures[change.Path] = err
		}
		dir := filepath.Dir(change.Path)
		for n := change.After.NewDirs; n > 0 && !isRoot(dir); n-- {
			newDirs[dir] = true
			dir = filepath.Dir(dir)
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(newDirs))) {
		removeIfEmptyDir(dir)
	}
}

// Sweep removes what a Restore of some files has left beside them, if its process died.
func Sweep(paths []string) {
	dirs := map[string]bool{}
	for _, path := range paths {
		dirs[filepath.Dir(path)] = true
	}
	for dir := range dirs {
		names, _ := readNames(dir)
		for _, name := range names {
			if safefile.IsTemporary(name) {
				_ = os.Remove(filepath.Join(dir, name))
			}
		}
	}
}

func (s *Store) write(change Change) error {
	path, now, want := change.Path, change.Before, change.After
	if behindLink(path) {
		return errors.New("its directory has become a link")
	}
	// The first two ways keep the owner and hard links.
	files := now.Kind == File && want.Kind == File
	if files && now.Hash == want.Hash {
		return os.Chmod(path, want.Mode.Perm())
	}
	content, err := s.Content(want)
	if err != nil {
		return err
	}
	if files && now.Mode == want.Mode && now.Mode&0o200 != 0 && !now.Large() && !want.Large() {
		return safefile.Write(path, content, safefile.Options{BackupDir: s.BackupDir})
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp, done := safefile.Temporary(path, s.BackupDir)
	defer done()
	defer os.Remove(temp)
	switch {
	case want.Kind == Link:
		err = os.Symlink(string(content), temp)
	case want.Large():
		err = s.takeLarge(want, temp)
	default:
		err = safefile.Write(temp, content, safefile.Options{Mode: 0o600, BackupDir: s.BackupDir})
	}
	if err == nil && want.Kind == File {
		err = os.Chmod(temp, want.Mode.Perm())
	}
	if err != nil {
		return err
	}
	removeIfEmptyDir(path)
	return os.Rename(temp, path)
}

func removeIfEmptyDir(path string) {
	if found, err := stampOf(path); err == nil && found.mode.IsDir() {
		_ = os.Remove(path) // fails if it holds anything
	}
}
