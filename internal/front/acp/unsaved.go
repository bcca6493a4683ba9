package acp

import (
	"os"
	"path/filepath"
	"time"

	"archimedes/internal/store/session"
)

const unsavedFor = 30 * 24 * time.Hour

// unsaved is a directory with an empty file for each id that an editor was given, and whose session has no file yet.
// Editors load such ids, also after a restart. Failures are ignored: they cost no more than an empty session.
type unsaved string

func (u unsaved) add(id string) {
	marks, _ := os.ReadDir(string(u))
	for _, mark := range marks {
		if info, err := mark.Info(); err == nil && time.Since(info.ModTime()) > unsavedFor {
			u.remove(mark.Name())
		}
	}
	_ = os.MkdirAll(string(u), 0o700)
	_ = os.WriteFile(filepath.Join(string(u), id), nil, 0o600)
}

func (u unsaved) has(id string) bool {
	_, err := os.Stat(filepath.Join(string(u), id))
	return err == nil && session.CheckID(id) == nil
}

func (u unsaved) remove(id string) { _ = os.Remove(filepath.Join(string(u), id)) }

// settle forgets a session that has been saved, so that it does not come back empty once it is deleted.
func (u unsaved) settle(s *session.Session) {
	if _, err := os.Stat(s.Path()); err == nil && u.has(s.Header().ID) {
		u.remove(s.Header().ID)
	}
}
