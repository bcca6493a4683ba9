package chats

import (
	"os"
	"path/filepath"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/tasks"
)

// unread knows the sessions whose work ended while no page showed them. Each has an empty file, so that the mark
// outlasts the process. A mark that cannot be written is only missed.
type unread struct {
	dir    string
	listed *calls.Changes
	writes tasks.Queue
}

func newUnread(agentDir string, listed *calls.Changes) *unread {
	return &unread{dir: filepath.Join(agentDir, "archimedes", "unread", "v1"), listed: listed}
}

func (u *unread) mark(id string) {
	u.writes.Add(func() {
		if safefile.Write(filepath.Join(u.dir, id), nil, safefile.Options{}) == nil {
			u.listed.Announce()
		}
	})
}

func (u *unread) clear(id string) {
	u.writes.Add(func() {
		if os.Remove(filepath.Join(u.dir, id)) == nil {
			u.listed.Announce()
		}
	})
}

func (u *unread) all() map[string]bool {
	ids := map[string]bool{}
	files, _ := os.ReadDir(u.dir)
	for _, file := range files {
		ids[file.Name()] = true
	}
	return ids
}
