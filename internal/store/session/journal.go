package session

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// ErrInUse means that another process, or another conversation of this one, has the session open.
var ErrInUse = i18n.NewError("the session is open in another process")

// journal appends a session's entries to its file. Each save is one write, so a kill tears at most the last line.
type journal struct {
	path string
	file *os.File
	// identity tells whether path still names the open file.
	identity os.FileInfo
	// saved counts the entries that are in the file for as long as it has that size. A size of 0 is not known.
	saved int
	size  int64
	// unsynced is set by a write, and born by one that began the file, whose directory must then be synced too.
	unsynced, born bool
}

// lock waits a moment for another holder. A child that a killed process had just forked is one, until it execs.
func lock(file *os.File) bool {
	const patience, period = 200 * time.Millisecond, 5 * time.Millisecond
	for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(period) {
		if tryLock(file) {
			return true
		}
	}
	return tryLock(file)
}

func (j *journal) open() error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if !lock(file) {
		err = fmt.Errorf("%s: %w", j.path, ErrInUse)
	} else {
		j.identity, err = file.Stat()
	}
	if err != nil {
		_ = file.Close()
		return err
	}
	j.file, j.size = file, 0
	return nil
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close()
		j.file = nil
	}
}

// catchUp writes the entries that the file lacks, also if it was deleted, replaced or cut short meanwhile, or
// added to by Pi, which takes no lock.
func (j *journal) catchUp(header *Header, entries []*Entry, last []byte) error {
	info, err := os.Stat(j.path)
	if j.file == nil || err != nil || !os.SameFile(info, j.identity) {
		j.close()
		if err := j.open(); err != nil {
			return err
		}
		info = j.identity
	}
	size, missing := info.Size(), entries[j.saved:]
	var text []byte
	switch {
	case size > 0 && size == j.size:
	case isUnborn(j.path):
		if err := os.Truncate(j.path, 0); err != nil {
			return err
		}
		size, missing, text = 0, entries, append(jsonx.MustMarshal(header), '\n')
	default:
		missing, err = j.lacking(header, entries)
		if err != nil {
			j.close()
			return err
		}
	}
	if size > 0 && !j.endsLine(size) {
		text = append(text, '\n')
	}
	if last != nil && len(missing) == 1 && missing[0] == entries[len(entries)-1] {
		text = append(append(text, last...), '\n')
	} else {
		text, err = appendEntries(text, missing)
		if err != nil {
			return err
		}
	}
	if _, err := j.file.Write(text); err != nil {
		j.size = 0
		_ = os.Truncate(j.path, size) // leave no torn line behind
		return err
	}
	j.saved, j.size = len(entries), size+int64(len(text))
	j.unsynced, j.born = true, j.born || size == 0
	return nil
}

// lacking compares the entries with a file that is not as we left it.
func (j *journal) lacking(header *Header, entries []*Entry) ([]*Entry, error) {
	stored, outdated, err := read(j.path)
	if err != nil {
		return nil, err
	}
	if stored.header.ID != header.ID || outdated {
		return nil, fmt.Errorf("%s was replaced by another session or format: move it away", j.path)
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry *Entry) bool {
		return stored.byID[entry.ID] != nil
	}), nil
}

func (j *journal) endsLine(size int64) bool {
	var last [1]byte
	_, _ = j.file.ReadAt(last[:], size-1) // a needless line break does no harm
	return last[0] == '\n'
}

func appendEntries(text []byte, entries []*Entry) (_ []byte, err error) {
	for _, entry := range entries {
		text, err = jsonx.Append(text, entry)
		if err != nil {
			return nil, err
		}
		text = append(text, '\n')
	}
	return text, nil
}
