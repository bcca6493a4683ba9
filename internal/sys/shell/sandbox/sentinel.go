package sandbox

import (
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/shell/watch"
)

const (
	// lookPeriod is how often a sentinel looks while its tree changes files.
	lookPeriod = 20 * time.Millisecond
	// checkPeriod is how often at most it notes, before a call, what the person has made.
	checkPeriod = time.Millisecond
	// effectTime is how long a program gets to write to a file that it has opened.
	effectTime = 100 * time.Millisecond
)

// sentinel guards the protected files that do not exist yet, on which nothing can be mounted. The listener refuses to
// make one, but judges a path in the caller's memory, which another thread or a new link can lead elsewhere. So one is
// moved aside if it appears during a call that could be misled, and that does nothing to the file that it named. Any other
// is the person's.
type sentinel struct {
	mu      sync.Mutex
	missing []string
	checked time.Time
	// calls have been let go on, and have neither shown their effect nor ended. A thread makes one at a time.
	calls map[watch.Process]*watch.Pending
	// doubt is what the calls could have made that have ended without an effect since the last look.
	doubt watch.Kinds
	// hasLinked says that the tree has made a link with which a path could lead to a missing file.
	hasLinked bool
	// blind says that the tree has no listener, and so may be making a call at any time.
	blind bool
	timer *time.Timer
	notes []string
}

func newSentinel(policy *Policy) *sentinel {
	s := &sentinel{calls: map[watch.Process]*watch.Pending{}}
	for _, rule := range policy.ordered() {
		if rule.Access != Write && policy.Access(filepath.Dir(rule.Path)) == Write && !exists(rule.Path) {
			s.missing = append(s.missing, rule.Path)
		}
	}
	return s
}

// Proceeds implements watch.Guard.
func (s *sentinel) Proceeds(call *watch.Pending) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropShown() // this call may remove what they have made
	s.end(call.Process)
	s.hasLinked = s.hasLinked || s.isNameOfMissing(call.LinksTo)
	mayBeMisled := call.Name == "" || s.hasLinked || s.isNameOfMissing(call.Name)
	if mayBeMisled && call.Makes != 0 && len(s.missing) > 0 {
		if !s.isWary() && time.Since(s.checked) > checkPeriod {
			s.missing, s.checked = slices.DeleteFunc(s.missing, exists), time.Now()
		}
		s.calls[call.Process] = call
		s.lookSoon()
	}
}

func (s *sentinel) dropShown() {
	maps.DeleteFunc(s.calls, func(_ watch.Process, call *watch.Pending) bool { return call.HasShown() })
}

// end takes the last call of a thread, if that has shown no effect.
func (s *sentinel) end(thread watch.Process) {
	if call := s.calls[thread]; call != nil {
		s.doubt |= call.Makes
		delete(s.calls, thread)
	}
}

func (s *sentinel) isNameOfMissing(name string) bool {
	return slices.ContainsFunc(s.missing, func(path string) bool { return filepath.Base(path) == name })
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

func (s *sentinel) isWary() bool {
	return len(s.missing) > 0 && (s.blind || len(s.calls) > 0 || s.doubt != 0)
}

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
	s.dropShown()
	// This comes first, since a call that has ended by now has made what it will.
	ended := slices.DeleteFunc(slices.Collect(maps.Values(s.calls)), func(call *watch.Pending) bool { return !call.HasEnded() })
	s.missing = slices.DeleteFunc(s.missing, func(path string) bool {
		info, err := os.Lstat(path)
		isSuspect := err == nil && (s.blind || s.mayHaveMade(info))
		if isSuspect {
			s.moveAside(path)
		}
		return err == nil && !isSuspect
	})
	for _, call := range ended {
		s.end(call.Process)
	}
	s.doubt = 0
}

// mayHaveMade gives the calls under way time to show their effect. No other is let go on meanwhile.
func (s *sentinel) mayHaveMade(file fs.FileInfo) bool {
	if file.Name() == ".git" { // a repository that a hostile program makes in any other place does as much harm
		return false
	}
	for deadline := time.Now().Add(effectTime); len(s.calls) > 0 && time.Now().Before(deadline); s.dropShown() {
		time.Sleep(time.Millisecond)
	}
	made := s.doubt
	for _, call := range s.calls {
		made |= call.Makes
	}
	if file.IsDir() {
		return made&watch.Directories != 0
	}
	return made&watch.Files != 0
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
