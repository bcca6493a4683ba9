package session

import (
	"errors"
	"io/fs"

	"archimedes/internal/sys/jsonx"
)

// Mirror returns a copy of a session that another program writes, as far as its file has it. The path may be "".
// It changes through Learn and MoveTo alone.
func Mirror(header Header, path string) (*Session, error) {
	s, _, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		s, err = newSession(header), nil
	}
	if err != nil {
		return nil, err
	}
	s.header, s.mirrored = header, path
	return s, nil
}

// Learn adds entries that the other program has appended, and returns those that are new.
func (s *Session) Learn(lines []jsonx.Value) (learnt []*Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range lines {
		if entry := parseEntry(line); entry != nil && s.byID[entry.ID] == nil {
			s.adopt(entry)
			s.context, learnt = nil, append(learnt, entry)
		}
	}
	return learnt
}
