package session

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Spec describes a new session.
type Spec struct {
	// Dir is where the file goes; "" keeps the session in memory.
	Dir     string
	WorkDir string
	// ID defaults to a UUID. One from a user must pass CheckID.
	ID string
	// Parent is the file of the session that this one comes from, if any.
	Parent string
}

// CheckID says whether an id is fit to be part of a file name.
func CheckID(id string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if id == "" || len(id) > 200 || strings.Trim(id, alphanumeric+"._-") != "" || strings.Trim(id, "._-") != id {
		return fmt.Errorf("session id %q: use up to 200 letters and digits, with '.', '_' or '-' between them", id)
	}
	return nil
}

// New returns an empty session. Its file appears with its first message.
func New(spec Spec) *Session {
	if spec.ID == "" {
		spec.ID = uuid.Must(uuid.NewV7()).String()
	}
	s := newSession(Header{
		Type: headerType, Version: Version, ID: spec.ID, Timestamp: now(), WorkDir: spec.WorkDir,
		ParentSession: spec.Parent,
	})
	if spec.Dir != "" {
		stamp := strings.NewReplacer(":", "-", ".", "-").Replace(s.header.Timestamp)
		s.journal = &journal{path: filepath.Join(spec.Dir, stamp+"_"+spec.ID+".jsonl")}
	}
	return s
}

// Copy returns a new session with all of this one's branches.
func (s *Session) Copy(spec Spec) (*Session, error) {
	return s.derive(spec, s.Entries())
}

// Fork returns a new session with only the branch that ends at leaf, and the labels on it.
func (s *Session) Fork(spec Spec, leaf *Entry) (*Session, error) {
	return s.derive(spec, Branch(leaf))
}

func (s *Session) derive(spec Spec, entries []*Entry) (*Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	child := New(spec)
	for _, entry := range entries {
		child.index(entry)
	}
	// A label is an entry too, and may lie on another branch than its target.
	for _, target := range slices.Sorted(maps.Keys(s.labels)) {
		if label := s.labels[target]; child.byID[target] != nil && child.labels[target] != label {
			entry := &Entry{Link: Link{Kind: KindLabel}, TargetID: target, Label: label.Label}
			child.place(entry)
			child.index(entry)
		}
	}
	if err := child.save(nil); err != nil {
		if child.journal.file != nil {
			child.journal.close()
			_ = os.Remove(child.Path())
		}
		return nil, err
	}
	return child, nil
}

// ErrNoWorkDir means that the directory in which a session ran is gone.
var ErrNoWorkDir = errors.New("the session's working directory no longer exists")

// Resume opens a stored session to run in its own directory, which for a new file is workDir.
// Unless save is set, the file is left as it is.
func Resume(path, workDir string, save bool) (s *Session, err error) {
	if save {
		s, err = Open(path, workDir)
	} else {
		s, err = Read(path)
	}
	if err != nil {
		return nil, err
	}
	s.header.WorkDir = cmp.Or(s.header.WorkDir, workDir)
	if info, err := os.Stat(s.header.WorkDir); err != nil || !info.IsDir() {
		_ = s.Close()
		return nil, fmt.Errorf("%w: %s; continue in another with --fork %s", ErrNoWorkDir, s.header.WorkDir, path)
	}
	return s, nil
}
