package session

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/safefile"
)

const (
	maxLineSize   = 256 << 20
	maxHeaderSize = 1 << 20
)

// Read loads a session without claiming its file. What is appended to the result stays in memory.
func Read(path string) (*Session, error) {
	s, _, err := read(path)
	return s, err
}

// Open loads a session in order to continue it, and holds its file until Close. An empty or missing file starts
// a new session there, in workDir.
func Open(path, workDir string) (*Session, error) {
	j := &journal{path: path}
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		s := New(Spec{WorkDir: workDir})
		s.journal = j
		return s, nil
	}
	if _, err := ReadHeader(path); err != nil {
		return nil, err
	}
	if err := j.open(); err != nil {
		return nil, err
	}
	s, stale, err := read(path)
	if err == nil && stale {
		j.close()
		if err = safefile.Write(path, s.encode(), safefile.Options{}); err == nil {
			err = j.open()
		}
	}
	if err != nil {
		j.close()
		return nil, err
	}
	j.saved, s.journal, s.spoken = len(s.entries), j, true
	return s, nil
}

// ReadHeader reads only a session's first line.
func ReadHeader(path string) (Header, error) {
	lines, err := openLines(path)
	if err != nil {
		return Header{}, err
	}
	defer lines.file.Close()
	lines.Buffer(make([]byte, 512), maxHeaderSize)
	return lines.header()
}

// read also reports whether the file must be rewritten before it can take our lines.
func read(path string) (s *Session, stale bool, err error) {
	lines, err := openLines(path)
	if err != nil {
		return nil, false, err
	}
	defer lines.file.Close()
	lines.Buffer(make([]byte, 256<<10), maxLineSize)
	header, err := lines.header()
	if err != nil {
		return nil, false, err
	}
	if header.Version > Version {
		return nil, false, fmt.Errorf("%s has format version %d, newer than this program's %d", path, header.Version, Version)
	}
	version := max(header.Version, 1)
	header.Version = Version
	s = newSession(header)
	for line := lines.next(); line != nil; line = lines.next() {
		if entry := parseEntry(line); entry == nil || entry.ID == "" && version > 1 {
			s.damaged++
		} else {
			s.migrate(entry, version)
			s.adopt(entry)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, false, fmt.Errorf("%s has a line longer than the limit of %d MB", path, maxLineSize>>20)
	} else if err != nil {
		return nil, false, err
	}
	// A byte order mark may mean UTF-16, and Pi reads no session that has one.
	first := make([]byte, 1)
	_, err = lines.file.ReadAt(first, 0)
	return s, version < Version || first[0] >= 0xEF, err
}

// adopt adds an entry that was read. One whose parent was on a damaged line follows the entry before that line.
func (s *Session) adopt(entry *Entry) {
	if entry.ParentID != nil {
		if entry.parent = s.byID[*entry.ParentID]; entry.parent == nil && s.damaged > 0 && s.leaf != nil {
			entry.parent, entry.ParentID = s.leaf, &s.leaf.ID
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
	if entry.ID = s.freshID(); s.leaf != nil {
		entry.ParentID = &s.leaf.ID
	}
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

func (s *Session) encode() []byte {
	out := append(jsonx.MustMarshal(&s.header), '\n')
	for _, entry := range s.entries {
		out = append(append(out, jsonx.MustMarshal(entry)...), '\n')
	}
	return out
}

type lineReader struct {
	*bufio.Scanner
	file *os.File
}

func openLines(path string) (lineReader, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return lineReader{}, fmt.Errorf("%s is not a session file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return lineReader{}, err
	}
	var text io.Reader = transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	return lineReader{bufio.NewScanner(text), file}, nil
}

// next returns the next line that is not blank, or nil.
func (r lineReader) next() []byte {
	for r.Scan() {
		if line := bytes.TrimSpace(r.Bytes()); len(line) > 0 {
			return line
		}
	}
	return nil
}

func (r lineReader) header() (header Header, err error) {
	if jsonx.Unmarshal(r.next(), &header) != nil || header.Type != "session" || header.ID == "" {
		return Header{}, fmt.Errorf("%s is not a session file: its first line is no session header", r.file.Name())
	}
	return header, nil
}
