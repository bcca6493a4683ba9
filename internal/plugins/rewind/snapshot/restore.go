package snapshot

import (
	"crypto/rand"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"archimedes/internal/safefile"
)

// Restore takes each file from Before to After, and returns the failures by path. Each file is whole at every moment.
// Removals come first, since a file may have to take the place of a directory.
func (s *Store) Restore(changes []Change) map[string]error {
	failures, newDirs := map[string]error{}, map[string]bool{}
	for _, change := range changes {
		if change.After.Kind != Absent {
			continue
		}
		if err := os.Remove(change.Path); err != nil {
			failures[change.Path] = err
		}
		for dir, n := filepath.Dir(change.Path), change.After.NewDirs; n > 0 && !isRoot(dir); dir, n = filepath.Dir(dir), n-1 {
			newDirs[dir] = true
		}
	}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(newDirs))) {
		removeIfEmptyDir(dir)
	}
	for _, change := range changes {
		if change.After.Kind == Absent {
			continue
		}
		if err := s.write(change); err != nil {
			failures[change.Path] = err
		}
	}
	return failures
}

func (s *Store) write(change Change) error {
	path, want := change.Path, change.After
	content, err := s.Content(want)
	if err != nil {
		return err
	}
	if behindLink(path) {
		return errors.New("its directory has become a link")
	}
	if now := change.Before; now.Kind == File && want.Kind == File {
		// These two ways keep the owner and hard links.
		switch {
		case now.Hash == want.Hash:
			return os.Chmod(path, want.Mode.Perm())
		case now.Mode == want.Mode && now.Mode&0o200 != 0:
			return safefile.Write(path, content, safefile.Options{BackupDir: s.dir})
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := filepath.Join(filepath.Dir(path), ".archimedes-"+rand.Text()[:12]+".tmp")
	defer os.Remove(temp)
	if want.Kind == Link {
		err = os.Symlink(string(content), temp)
	} else if err = safefile.Write(temp, content, safefile.Options{Mode: 0o600}); err == nil {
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
