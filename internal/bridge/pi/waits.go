package pi

import (
	"sync"
	"sync/atomic"
)

// mailbox holds what one goroutine has yet to take. Nobody waits to put something in.
type mailbox[T any] struct {
	mu     sync.Mutex
	items  []T
	filled chan struct{}
}

func newMailbox[T any]() *mailbox[T] { return &mailbox[T]{filled: make(chan struct{}, 1)} }

func (m *mailbox[T]) put(item T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.items = append(m.items, item)
	select {
	case m.filled <- struct{}{}:
	default:
	}
}

// next waits for items. It returns nil once done is closed and there are none.
func (m *mailbox[T]) next(done <-chan struct{}) []T {
	for last := false; ; {
		m.mu.Lock()
		items := m.items
		m.items = nil
		m.mu.Unlock()
		if items != nil || last {
			return items
		}
		select {
		case <-m.filled:
		case <-done:
			last = true
		}
	}
}

// waits are numbered mailboxes for the answers to orders. The zero value is ready.
type waits[T any] struct {
	last atomic.Int64
	all  sync.Map
}

func (w *waits[T]) open() (int, *mailbox[T]) {
	id, m := int(w.last.Add(1)), newMailbox[T]()
	w.all.Store(id, m)
	return id, m
}

func (w *waits[T]) close(id int) { w.all.Delete(id) }

// tell drops what nobody waits for.
func (w *waits[T]) tell(id int, item T) {
	if m, ok := w.all.Load(id); ok {
		m.(*mailbox[T]).put(item)
	}
}
