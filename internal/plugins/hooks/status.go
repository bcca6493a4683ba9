package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"archimedes/plugin"
)

// statusDelay keeps a quick hook from flickering.
const statusDelay = 500 * time.Millisecond

// status says which hook the agent is waiting for.
type status struct {
	display plugin.Display

	mu   sync.Mutex
	slow []*hook
}

// show names a hook if it takes a while, until done.
func (s *status) show(h *hook) (done func()) {
	shown := make(chan struct{})
	timer := time.AfterFunc(statusDelay, func() {
		defer close(shown)
		s.change(func() { s.slow = append(s.slow, h) })
	})
	return func() {
		if timer.Stop() {
			return
		}
		<-shown
		s.change(func() {
			at := slices.Index(s.slow, h)
			s.slow = slices.Delete(s.slow, at, at+1)
		})
	}
}

func (s *status) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	text := ""
	if len(s.slow) > 0 {
		text = cmp.Or(s.slow[0].status, fmt.Sprintf("%s hook…", s.slow[0].event))
	}
	s.display.SetStatus(text)
}
