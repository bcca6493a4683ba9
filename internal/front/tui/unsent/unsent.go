// Package unsent keeps a terminal's draft and queued messages on disk, for the next start in the same directory.
package unsent

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const version = 1

// Draft is what has not reached the model.
type Draft struct {
	Version int     `json:"version"`
	Session string  `json:"session,omitempty"`
	Text    string  `json:"text"`
	Images  []Image `json:"images,omitempty"`
}

// Image is an attachment, with what stands for it in the text.
type Image struct {
	Marker string    `json:"marker"`
	Block  llm.Block `json:"image"`
}

// File is one process's. Its lock, which ends with the process, tells others that the draft is still in use.
// It is safe for concurrent use.
type File struct {
	dir, prefix, path string

	mu      sync.Mutex
	lock    *flock.Flock
	edition int
}

// New touches nothing yet.
func New(agentDir, workDir string) *File {
	f := &File{
		dir:    filepath.Join(agentDir, "archimedes", "unsent"),
		prefix: fmt.Sprintf("%.8x-", sha256.Sum256([]byte(workDir))),
	}
	f.path = filepath.Join(f.dir, f.prefix+rand.Text()+".json")
	return f
}

// Save does nothing if a later edition has overtaken this one. An empty draft leaves no file.
func (f *File) Save(edition int, draft Draft) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if edition < f.edition {
		return nil
	}
	f.edition = edition
	if strings.TrimSpace(draft.Text) == "" {
		held := f.lock
		f.lock = nil
		if held == nil {
			return nil
		}
		return remove(f.path, held)
	}
	if f.lock == nil {
		if err := os.MkdirAll(f.dir, 0o700); err != nil {
			return err
		}
		f.lock = flock.New(f.path + ".lock")
		_, _ = f.lock.TryLock() // a file system without locks still keeps the draft
	}
	draft.Version = version
	return safefile.Write(f.path, jsonx.MustMarshal(draft), safefile.Options{Mode: 0o600})
}

// Orphans returns the drafts of processes that have ended: all, or those of one session. Call forget once they are
// saved anew.
func (f *File) Orphans(session string) (drafts []Draft, forget func()) {
	held := map[string]*flock.Flock{}
	entries, _ := os.ReadDir(f.dir) // without the directory there are none
	for _, entry := range entries {
		path := filepath.Join(f.dir, entry.Name())
		if !strings.HasPrefix(entry.Name(), f.prefix) || filepath.Ext(path) != ".json" || path == f.path {
			continue
		}
		// To hold the lock of another's draft, even for a moment, could keep it from its owner.
		if _, wanted := read(path, session); !wanted {
			continue
		}
		lock := flock.New(path + ".lock")
		if free, err := lock.TryLock(); !free && err == nil {
			continue
		}
		draft, wanted := read(path, session)
		if !wanted {
			_ = lock.Unlock()
			continue
		}
		drafts, held[path] = append(drafts, draft), lock
	}
	return drafts, func() {
		for path, lock := range held {
			_ = remove(path, lock) // at worst it is offered again
		}
	}
}

func read(path, session string) (draft Draft, wanted bool) {
	text, _ := os.ReadFile(path)
	known := jsonx.Unmarshal(text, &draft) == nil && draft.Version == version
	return draft, known && (session == "" || draft.Session == "" || draft.Session == session)
}

func remove(path string, lock *flock.Flock) error {
	err := os.Remove(path)
	_ = lock.Unlock()
	_ = os.Remove(lock.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
