package snapshot

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/store/safefile"
)

const lockName = "lock"

var (
	errFull   = errors.New("the session's copies have reached 1 GiB")
	errNoCopy = errors.New("its copy is missing or damaged")
)

// Store holds one session's copies in a directory, each under its hash. It is safe for concurrent use.
type Store struct {
	// BackupDir is where a restore keeps what mends a file after a kill.
	BackupDir string
	dir       string

	mu sync.Mutex
	// lock is held from Open on, and tells Prune in any process that the session is live.
	lock   *flock.Flock
	closed bool
	used   int64
	// usedLarge counts the large files that this process has copied.
	usedLarge atomic.Int64
}

// NewStore touches no file.
func NewStore(root, sessionID string) *Store {
	dir := sessionDir(root, sessionID)
	return &Store{dir: dir, BackupDir: dir}
}

// sessionDir hashes the id, which comes from a file and may be anything.
func sessionDir(root, sessionID string) string {
	return filepath.Join(root, hashOf([]byte(sessionID))[:32])
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Path returns the place for a file that is to live as long as the copies.
func (s *Store) Path(name string) string { return filepath.Join(s.dir, filepath.Base(name)) }

// Open makes the directory, and keeps it from being pruned until Close. It may be called again.
func (s *Store) Open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		return nil // also after Close, since the jobs that end with the session are recorded last
	}
	if s.closed {
		return os.ErrClosed
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	s.lock = flock.New(s.Path(lockName))
	_, _ = s.lock.TryRLock() // without locks, being the latest in use spares it
	_ = os.Chtimes(s.dir, time.Time{}, time.Now())
	for _, info := range list(s.dir) {
		if !strings.HasPrefix(info.Name(), largePrefix) {
			s.used += info.Size()
		}
	}
	return nil
}

// Close lets the directory be pruned.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.lock != nil {
		_ = s.lock.Close()
	}
}

// Adopt shares a copy that the store of another session has, as a fork needs. One that is gone stays missing.
func (s *Store) Adopt(sessionID string, state State) {
	if state.Hash != "" && s.Open() == nil {
		theirs := sessionDir(filepath.Dir(s.dir), sessionID)
		_ = os.Link(filepath.Join(theirs, filepath.Base(state.Hash)), s.Path(state.Hash))
	}
}

// Has reports whether there is a copy for a state that needs one.
func (s *Store) Has(state State) bool {
	if state.Large() {
		hash, _ := fingerprint(s.Path(state.Hash))
		return hash == state.Hash
	}
	_, err := os.Stat(s.Path(state.Hash))
	return state.Kind == Absent || state.Known() && err == nil
}

// Content returns a file's bytes or a link's target, and nothing for a file that is absent or large.
func (s *Store) Content(state State) ([]byte, error) {
	if !state.Known() {
		return nil, errors.New("no copy was made: " + cmp.Or(state.Why, "its record cannot be read"))
	}
	if state.Large() && !s.Has(state) {
		return nil, errNoLargeCopy
	}
	if state.Kind == Absent || state.Large() {
		return nil, nil
	}
	content, err := os.ReadFile(s.Path(state.Hash))
	if err != nil || hashOf(content) != state.Hash {
		return nil, errNoCopy
	}
	return content, nil
}

// put does not wait for the disk, since a tool waits for it. Content notices a copy that a power cut has torn.
func (s *Store) put(hash string, content []byte) error {
	if err := s.Open(); err != nil {
		return err
	}
	if held, err := os.Stat(s.Path(hash)); err == nil && held.Size() == int64(len(content)) {
		return nil
	}
	if !s.reserve(int64(len(content))) {
		return errFull
	}
	temp := s.Path(rand.Text() + ".tmp")
	err := os.WriteFile(temp, content, 0o600)
	if err == nil {
		err = os.Rename(temp, s.Path(hash))
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}

// putDurably is for what is about to be overwritten, and so is not subject to the session's bound.
func (s *Store) putDurably(hash string, content []byte) error {
	if err := s.Open(); err != nil {
		return err
	}
	return safefile.Write(s.Path(hash), content, safefile.Options{Mode: 0o600})
}

func (s *Store) reserve(size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used+size > maxSessionBytes {
		return false
	}
	s.used += size
	return true
}
