package session

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Read loads a session without claiming its file. What is appended to the result stays in memory.
func Read(path string) (*Session, error) {
	s, _, err := read(path)
	return s, err
}

// Open loads a session in order to continue it, and holds its file until Close. A file that is missing, empty or
// torn inside its header starts a new session there, in workDir.
func Open(path, workDir string) (*Session, error) {
	j := &journal{path: path}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		s := New(Spec{WorkDir: workDir})
		s.journal = j
		return s, nil
	}
	if _, err := ReadHeader(path); err != nil && !isUnborn(path) {
		return nil, err
	}
	s, err := j.load(workDir)
	if err != nil {
		j.close()
		return nil, err
	}
	s.journal = j
	return s, nil
}

// ReadHeader reads only a session's first line.
func ReadHeader(path string) (Header, error) {
	lines, err := openLines(path)
	if err != nil {
		return Header{}, err
	}
	lines.close()
	return lines.header, nil
}

// load claims the file and reads it, rewriting it first if it is outdated.
func (j *journal) load(workDir string) (*Session, error) {
	if err := j.open(); err != nil {
		return nil, err
	}
	if isUnborn(j.path) {
		return New(Spec{WorkDir: workDir}), nil
	}
	s, outdated, err := read(j.path)
	if err != nil {
		return nil, err
	}
	if outdated {
		j.close() // Windows replaces no open file
		if err := s.rewrite(j.path); err != nil {
			return nil, err
		}
		if err := j.open(); err != nil {
			return nil, err
		}
	}
	j.saved, j.size, s.spoken = len(s.entries), j.identity.Size(), true
	return s, nil
}

// isUnborn reports whether a file holds no more than the start of a header, as a kill during its first write leaves it.
func isUnborn(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxHeaderSize {
		return false
	}
	text, err := os.ReadFile(path)
	opening := []byte(`{"type":"` + headerType + `","version":`)
	if err != nil || !bytes.HasPrefix(text, opening[:min(len(text), len(opening))]) || bytes.ContainsAny(text, "\r\n") {
		return false
	}
	_, err = jsontext.NewDecoder(bytes.NewReader(text), jsonx.Options).ReadValue()
	return len(text) == 0 || errors.Is(err, io.ErrUnexpectedEOF)
}

// read also reports whether the file must be rewritten before it can take our lines.
func read(path string) (s *Session, outdated bool, err error) {
	lines, err := openLines(path)
	if err != nil {
		return nil, false, err
	}
	defer lines.close()
	version := lines.header.Version
	if version > Version {
		return nil, false, fmt.Errorf("%s has format version %d, newer than this program's %d", path, version, Version)
	}
	batches, err := lines.decode()
	if err != nil {
		return nil, false, err
	}
	s = newSession(lines.header)
	s.header.Version = Version
	for _, decoded := range batches {
		for _, line := range *decoded {
			if line.entry == nil {
				s.damaged = append(s.damaged, line.damaged)
				continue
			}
			s.migrate(line.entry, version)
			s.adopt(line.entry)
		}
	}
	// A byte order mark may mean UTF-16, and Pi reads no session that has one.
	return s, version < Version || lines.hasByteOrderMark(), nil
}

// adopt adds an entry that was read. One whose parent was on a damaged line follows the entry before it.
func (s *Session) adopt(entry *Entry) {
	if entry.ParentID != nil {
		if parent := s.byID[*entry.ParentID]; parent != nil {
			entry.follow(parent)
		} else if len(s.damaged) > 0 {
			entry.follow(s.leaf)
		}
	}
	s.index(entry)
}

func (s *Session) migrate(entry *Entry, version int) {
	if version < 3 && entry.Is("hookMessage") {
		entry.Message.Role = llm.RoleCustom
	}
	if version >= 2 {
		return
	}
	// Version 1 is a list without ids. A compaction names its first kept entry by line, the header being 0.
	entry.ID = s.freshID()
	entry.follow(s.leaf)
	var old struct {
		Line int         `json:"firstKeptEntryIndex"`
		Rest jsonx.Value `json:",embed"`
	}
	if entry.Kind == KindCompaction && jsonx.Unmarshal(entry.Unknown, &old) == nil {
		entry.Unknown, entry.FirstKeptEntryID = old.Rest, entry.ID
		if 1 <= old.Line && old.Line <= len(s.entries) {
			entry.FirstKeptEntryID = s.entries[old.Line-1].ID
		}
	}
}

// rewrite replaces a file by the session. Damaged lines move to the top, where a person can still mend them.
func (s *Session) rewrite(path string) error {
	text := append(jsonx.MustMarshal(&s.header), '\n')
	for _, line := range s.damaged {
		text = append(append(text, line...), '\n')
	}
	text, err := appendEntries(text, s.entries)
	if err != nil {
		return err
	}
	return safefile.Write(path, text, safefile.Options{})
}
