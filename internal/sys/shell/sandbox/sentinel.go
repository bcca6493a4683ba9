package sandbox

import (
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/shell/watch"
)

// lookPeriod is how often a sentinel looks while its tree changes files.
const lookPeriod = 20 * time.Millisecond

// sentinel guards the protected files that do not exist yet, on which nothing can be mounted. The listener refuses to
// make one, but judges a path in the caller's memory, which another thread can change. So one that appears while a
// call of the tree is under way is moved aside. One that appears at any other time is the person's, and stays.
type sentinel struct {
	mu      sync.Mutex
	missing []string
	// calls have been let go on, and are not known to have ended. A thread makes one at a time.
	calls map[watch.Process]watch.Pending
	// blind says that the tree has no listener, and so may be making a call at any time.
	blind bool
	timer *time.Timer
	notes []string
}

func newSentinel(policy *Policy) *sentinel {
	s := &sentinel{calls: map[watch.Process]watch.Pending{}}
	for _, rule := range policy.ordered() {
		if rule.Access != Write && policy.Access(filepath.Dir(rule.Path)) == Write && !exists(rule.Path) {
			s.missing = append(s.missing, rule.Path)
		}
	}
	return s
}

// Proceeds implements watch.Guard.
func (s *sentinel) Proceeds(call watch.Pending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.calls) == 0 {
		s.missing = slices.DeleteFunc(s.missing, exists)
	}
	s.calls[call.Process] = call
	s.lookSoon()
}

func (s *sentinel) setBlind(blind bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.look()
	s.blind = blind
	s.lookSoon()
}

// SetAside words what has been moved aside up to now.
func (s *sentinel) SetAside() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.look()
	return slices.Clone(s.notes)
}

func (s *sentinel) isWary() bool { return len(s.missing) > 0 && (s.blind || len(s.calls) > 0) }

func (s *sentinel) lookSoon() {
	if s.timer != nil || !s.isWary() {
		return
	}
	s.timer = time.AfterFunc(lookPeriod, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.timer = nil
		s.look()
		s.lookSoon()
	})
}

func (s *sentinel) look() {
	if !s.isWary() {
		return
	}
	// This comes first, since a call that has ended by now has made what it will.
	maps.DeleteFunc(s.calls, func(_ watch.Process, call watch.Pending) bool { return call.HasEnded() })
	for _, path := range s.missing {
		if exists(path) {
			s.moveAside(path)
		}
	}
}

func (s *sentinel) moveAside(path string) {
	dir, aside := filepath.Dir(path), path+".refused-"+strings.ToLower(rand.Text()[:6])
	if info, err := os.Stat(dir); err == nil && info.Mode()&0o200 == 0 {
		_ = os.Chmod(dir, info.Mode()|0o200) // renaming says what is wrong
	}
	outcome := "It was moved to " + aside + "."
	if err := os.Rename(path, aside); err != nil {
		outcome = "It could not be moved aside: " + err.Error() + "."
	}
	if len(s.notes) < maxRefusals {
		s.notes = append(s.notes, "The sandbox protects "+path+", which appeared while this command was changing files. "+
			outcome+" Tell the user, who may have made it.")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
