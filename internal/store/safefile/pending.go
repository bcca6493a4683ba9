package safefile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A write that is under way has these files in the backup directory, named by a random id.
const (
	// lockSuffix is that of a file which the writer holds, and the system lets go when the writer dies.
	lockSuffix = ".pending"
	// targetSuffix is that of the path which the write may leave in a bad state: a temporary file, or the one that is
	// written in place.
	targetSuffix = ".target"
	// These two hold the content before and after a write in place.
	oldSuffix = ".bak"
	newSuffix = ".new"
)

// longestWrite tells a writer's own changes from later ones.
const longestWrite = time.Minute

// BackupDir returns the directory for Options and Recover.
func BackupDir(agentDir string) string { return filepath.Join(agentDir, "archimedes", "backups") }

// pending is the record of one write, by which Recover clears up if its process is killed.
type pending struct {
	stem string
	lock *flock.Flock
}

func begin(dir string) (*pending, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	p := pendingAt(filepath.Join(dir, rand.Text()[:12]))
	_ = p.lock.Lock() // without locks, Recover cannot take it either, and leaves the record alone
	return p, nil
}

func pendingAt(stem string) *pending { return &pending{stem, flock.New(stem + lockSuffix)} }

// end removes the record, and the backup unless that is to stay.
func (p *pending) end(keepBackup bool) {
	_ = os.Remove(p.stem + targetSuffix)
	_ = os.Remove(p.stem + newSuffix)
	if !keepBackup {
		_ = os.Remove(p.stem + oldSuffix)
	}
	_ = p.lock.Close() // Windows removes no open file
	_ = os.Remove(p.stem + lockSuffix)
}

// Recover clears up after the writes whose process was killed, and returns what the person should know of that.
// With none, it costs one look at an empty directory.
func Recover(backupDir string) (notices []string) {
	entries, _ := os.ReadDir(backupDir)
	for _, entry := range entries {
		stem, isLock := strings.CutSuffix(filepath.Join(backupDir, entry.Name()), lockSuffix)
		if !isLock {
			continue
		}
		p := pendingAt(stem)
		if free, _ := p.lock.TryLock(); !free {
			continue
		}
		if notice := p.recover(); notice != "" {
			notices = append(notices, notice)
		}
	}
	return notices
}

func (p *pending) recover() (notice string) {
	target, err := os.ReadFile(p.stem + targetSuffix)
	path, keepBackup := string(target), false
	switch {
	case err != nil && time.Since(modified(p.stem+lockSuffix)) < longestWrite:
		_ = p.lock.Close() // its writer may be about to take it
		return ""
	case IsTemporary(path):
		_ = os.Remove(path)
	case path != "":
		mended, err := p.mend(path)
		keepBackup = err != nil
		if keepBackup {
			notice = fmt.Sprintf("a write to %s was cut off, and the file is left as it is: %v; "+
				"what it held before is in %s",
				path, err, p.stem+oldSuffix)
		} else if mended {
			notice = fmt.Sprintf("a write to %s was cut off, and the file has its earlier content again", path)
		}
	}
	p.end(keepBackup)
	return notice
}

// mend puts the old content back if the file is just as a write that stopped half way would leave it.
func (p *pending) mend(path string) (mended bool, _ error) {
	before, errBefore := os.ReadFile(p.stem + oldSuffix)
	after, errAfter := os.ReadFile(p.stem + newSuffix)
	now, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, errors.New("it has been moved or deleted since")
	case errors.Join(errBefore, errAfter, err) != nil:
		return false, errors.Join(errBefore, errAfter, err)
	case bytes.Equal(now, before) || bytes.Equal(now, after):
		return false, nil
	case !isTorn(now, before, after) || modified(path).Sub(modified(p.stem+targetSuffix)) > longestWrite:
		return false, errors.New("it has been changed since")
	}
	return true, fill(path, 0, 0, before)
}

// isTorn reports whether content is a start of after, and from there on the rest of before.
func isTorn(content, before, after []byte) bool {
	written := 0
	for written < min(len(content), len(after)) && content[written] == after[written] {
		written++
	}
	return bytes.Equal(content[written:], before[min(written, len(before)):])
}
