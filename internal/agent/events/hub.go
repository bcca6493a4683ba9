// Package events hands an agent's events to its clients and plugins, in one order for all, and drops none.
package events

import (
	"context"
	"slices"
	"sync"

	"archimedes/protocol"
)

// maxBacklog is how many records a client may fall behind before the agent waits for it.
const maxBacklog = 256

// Hub is safe for concurrent use, and the zero value is ready. Only Pace waits, so the rest may be called under any
// lock.
type Hub struct {
	mu        sync.Mutex
	mailboxes []*Mailbox
	closed    bool
}

// Filter picks the events that a reader wants.
type Filter func(event protocol.Record) bool

// Connect opens a client's mailbox. A client that falls behind holds up Pace.
func (h *Hub) Connect(wants Filter) *Mailbox { return h.open(&Mailbox{wants: wants, paces: true}) }

// Subscribe opens a mailbox for one type of event, whose reader holds up nothing.
func (h *Hub) Subscribe(eventType string) *Mailbox {
	return h.open(&Mailbox{wants: func(event protocol.Record) bool { return event.Type() == eventType }})
}

func (h *Hub) open(m *Mailbox) *Mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	m.hub, m.closed, m.filled = h, h.closed, make(chan struct{}, 1)
	h.mailboxes = append(h.mailboxes, m)
	return m
}

// Emit puts an event in each mailbox that wants it.
func (h *Hub) Emit(event protocol.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		if m.wants(event) {
			m.put(event)
		}
	}
}

// Warn tells the person of something that does not stop the agent.
func (h *Hub) Warn(message string) { h.Emit(&protocol.Warning{Message: message}) }

// Pace waits until no client is far behind. Producers call it where they hold no lock.
func (h *Hub) Pace(ctx context.Context) {
	for emptied := h.laggard(); emptied != nil; emptied = h.laggard() {
		select {
		case <-emptied:
		case <-ctx.Done():
			return
		}
	}
}

func (h *Hub) laggard() (emptied <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		if m.paces && len(m.records) > maxBacklog {
			if m.emptied == nil {
				m.emptied = make(chan struct{})
			}
			return m.emptied
		}
	}
	return nil
}

// Close closes every mailbox.
func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		m.close()
	}
	h.mailboxes, h.closed = nil, true
}

// Mailbox holds the records that one reader has yet to take. The hub's mu guards it.
type Mailbox struct {
	hub     *Hub
	wants   Filter
	paces   bool
	records []protocol.Record
	closed  bool
	filled  chan struct{}
	// emptied is made by whoever waits for the reader to catch up.
	emptied chan struct{}
}

// SetFilter applies to the events that follow.
func (m *Mailbox) SetFilter(wants Filter) {
	m.hub.mu.Lock()
	defer m.hub.mu.Unlock()
	m.wants = wants
}

// Put adds a record for this reader alone.
func (m *Mailbox) Put(record protocol.Record) {
	m.hub.mu.Lock()
	defer m.hub.mu.Unlock()
	m.put(record)
}

// Receive waits for records, and returns nil once the mailbox is closed and empty.
func (m *Mailbox) Receive() []protocol.Record {
	for {
		m.hub.mu.Lock()
		records, closed := m.records, m.closed
		m.records = nil
		m.unblock()
		m.hub.mu.Unlock()
		if len(records) > 0 || closed {
			return records
		}
		<-m.filled
	}
}

// Close lets the reader take what is there, and adds no more.
func (m *Mailbox) Close() {
	h := m.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mailboxes = slices.DeleteFunc(h.mailboxes, func(other *Mailbox) bool { return other == m })
	m.close()
}

func (m *Mailbox) put(record protocol.Record) {
	if !m.closed {
		m.records = append(m.records, record)
		m.wake()
	}
}

func (m *Mailbox) close() {
	m.closed = true
	m.wake()
	m.unblock()
}

func (m *Mailbox) wake() {
	select {
	case m.filled <- struct{}{}:
	default:
	}
}

func (m *Mailbox) unblock() {
	if m.emptied != nil {
		close(m.emptied)
		m.emptied = nil
	}
}
