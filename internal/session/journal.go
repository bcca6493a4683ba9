package session

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"archimedes/internal/jsonx"
)

// ErrInUse means that another process, or another conversation of this one, has the session open.
var ErrInUse = errors.New("the session is open in another process")

// journal appends a session's entries to its file, one write for each, so a kill tears at most the last line.
type journal struct {
	path string
	file *os.File
	// identity tells whether path still names the open file.
	identity os.FileInfo
	// saved counts the entries that are in the file.
	saved int
	// size is where our last whole line ended. Any other size means a torn line or another writer.
	size int64
}

func (j *journal) open() error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if j.identity, err = file.Stat(); err == nil && !tryLock(file) {
		err = fmt.Errorf("%s: %w", j.path, ErrInUse)
	}
	if err != nil {
		_ = file.Close()
		return err
	}
	j.file, j.size = file, -1
	return nil
}

func (j *journal) close() {
	if j.file != nil {
		_ = j.file.Close()
		j.file = nil
	}
}

// catchUp writes the entries that the file lacks. If the file was deleted meanwhile, that is all of them.
func (j *journal) catchUp(header *Header, entries []*Entry) error {
	info, err := os.Stat(j.path)
	if j.file == nil || err != nil || !os.SameFile(info, j.identity) {
		j.close()
		if err := j.open(); err != nil {
			return err
		}
		info = j.identity
	}
	if err := j.startLine(header, info.Size()); err != nil {
		return err
	}
	for _, entry := range entries[j.saved:] {
		if err := j.writeLine(entry); err != nil {
			return err
		}
		j.saved++
	}
	return nil
}

// startLine makes sure that the file has its header and that the next write begins a line.
func (j *journal) startLine(header *Header, size int64) error {
	if size == 0 {
		j.saved, j.size = 0, 0
		err := j.writeLine(header)
		if err != nil {
			_ = os.Truncate(j.path, 0) // half a header would make it no session
		}
		return err
	}
	if size == j.size {
		return nil
	}
	j.size = size
	last := make([]byte, 1)
	if _, err := j.file.ReadAt(last, size-1); err != nil || last[0] == '\n' {
		return err
	}
	return j.write([]byte("\n"))
}

func (j *journal) writeLine(v any) error {
	line, err := jsonx.Marshal(v)
	if err != nil {
		return err
	}
	return j.write(append(line, '\n'))
}

func (j *journal) write(data []byte) error {
	_, err := j.file.Write(data)
	if err == nil {
		j.size += int64(len(data))
	} else {
		j.size = -1
	}
	return err
}
