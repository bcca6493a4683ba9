package sandbox

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const lookPeriod = 20 * time.Millisecond

// sentinel is for a tree without a listener, where nothing can refuse to make a protected file that is missing, nor tell
// who has made it. It moves aside each that appears. The zero value guards none.
type sentinel struct {
	mu      sync.Mutex
	missing []string
	notes   []string
}

// stand comes before the tree starts.
func (s *sentinel) stand(policy *Policy) {
	for _, rule := range policy.ordered() {
		if rule.Access != Write && policy.Access(filepath.Dir(rule.Path)) == Write && !exists(rule.Path) {
			s.missing = append(s.missing, rule.Path)
		}
	}
	go func() {
		for s.look() {
			time.Sleep(lookPeriod)
		}
	}()
}

func (s *sentinel) standDown() {
	s.look()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.missing = nil
}

// SetAside words what has been moved aside up to now.
func (s *sentinel) SetAside() []string {
	s.look()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.notes)
}

func (s *sentinel) look() (guardsAny bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, path := range s.missing {
		if exists(path) {
			s.moveAside(path)
		}
	}
	return len(s.missing) > 0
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
		s.notes = append(s.notes, "The sandbox protects "+path+", which appeared while this command ran. "+
			outcome+" Tell the user, who may have made it.")
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
