//go:build amd64 || arm64

package watch

import "sync"

// hold keeps answers back.
type hold struct {
	// mu is locked for reading during an answer.
	mu sync.RWMutex
	// released is nil unless they are held.
	released chan struct{}
}

// Hold has the calls wait until release or Stop, so that no process opens a file meanwhile. One that was let go on
// just before may still be under way.
func (l *Listener) Hold() (release func()) {
	released := make(chan struct{})
	l.hold.set(released)
	return func() {
		l.hold.set(nil)
		close(released)
	}
}

func (h *hold) set(released chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.released = released
}

// try gives an answer, or else returns what to wait for.
func (h *hold) try(answer func()) (released <-chan struct{}) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	if h.released == nil {
		answer()
	}
	return h.released
}

// await gives an answer once it may, or at the latest at the end.
func (h *hold) await(end <-chan struct{}, answer func()) {
	for released := h.try(answer); released != nil; released = h.try(answer) {
		select {
		case <-released:
		case <-end:
			answer()
			return
		}
	}
}
