package export

import (
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
)

// JSONL writes the active branch to path, as a session with the same id.
func JSONL(s *session.Session, path string) error {
	if err := check(s.Context(), path); err != nil {
		return err
	}
	branch, err := s.Fork(session.Spec{}, s.Leaf())
	if err != nil {
		return err
	}
	text := append(jsonx.MustMarshal(new(s.Header())), '\n')
	for _, entry := range branch.Entries() {
		text, err = jsonx.Append(text, entry)
		if err != nil {
			return err
		}
		text = append(text, '\n')
	}
	return safefile.Write(path, text, safefile.Options{Mode: 0o600})
}
