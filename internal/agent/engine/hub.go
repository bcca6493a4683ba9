package engine

import (
	"context"
	"slices"
	"sync"

	"archimedes/protocol"
)

// maxBacklog is how many records a client may fall behind before the engine waits for it.
const maxBacklog = 256

// hub hands each event to every mailbox, in one order for all. No event is ever dropped.
type hub struct {
	mu        sync.Mutex
	mailboxes []*mailbox
	closed    bool
}

// mailbox holds the records that one reader has yet to take. The hub's mu guards it.
type mailbox struct {
	records []protocol.Record
	// only is the type of event that a plugin observes. It is "" for a client, which alone may hold the engine up.
	only string
	// additions is set for a client that wants the events that Pi lacks.
	additions, follows bool
	closed             bool
	filled             chan struct{}
	// emptied is made by whoever waits for the reader to catch up.
	emptied chan struct{}
}

func (h *hub) open(only string) *mailbox {
	h.mu.Lock()
	defer h.mu.Unlock()
	m := &mailbox{only: only, closed: h.closed, filled: make(chan struct{}, 1)}
	h.mailboxes = append(h.mailboxes, m)
	return m
}

func (h *hub) broadcast(event protocol.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		if m.wants(event) {
			m.put(event)
		}
	}
}

// isAddition passes warnings, for which a front end has other places than the protocol.
func isAddition(event protocol.Record) bool {
	switch event.(type) {
	case *protocol.PluginState, *protocol.PluginNews, *protocol.Navigated, *protocol.Charged, *protocol.CommandsChanged:
		return true
	}
	return false
}

func (h *hub) send(m *mailbox, record protocol.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m.put(record)
}

func (h *hub) upgrade(m *mailbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m.additions = true
}

// receive waits for records, and returns nil once the mailbox is closed and empty.
func (h *hub) receive(m *mailbox) []protocol.Record {
	for {
		h.mu.Lock()
		records, closed := m.records, m.closed
		m.records = nil
		m.unblock()
		h.mu.Unlock()
		if len(records) > 0 || closed {
			return records
		}
		<-m.filled
	}
}

// pace waits until no client is far behind. Producers call it where they hold no lock.
func (h *hub) pace(ctx context.Context) {
	for emptied := h.laggard(); emptied != nil; emptied = h.laggard() {
		select {
		case <-emptied:
		case <-ctx.Done():
			return
		}
	}
}

func (h *hub) laggard() (emptied <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		if m.only == "" && len(m.records) > maxBacklog {
			if m.emptied == nil {
				m.emptied = make(chan struct{})
			}
			return m.emptied
		}
	}
	return nil
}

func (h *hub) remove(m *mailbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mailboxes = slices.DeleteFunc(h.mailboxes, func(other *mailbox) bool { return other == m })
	m.close()
}

func (h *hub) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, m := range h.mailboxes {
		m.close()
	}
	h.mailboxes, h.closed = nil, true
}

func (m *mailbox) wants(event protocol.Record) bool {
	if m.only != "" {
		return m.only == event.Type()
	}
	switch event.(type) {
	case *protocol.StateChanged, *protocol.WorkspaceChanged, *protocol.BranchLoaded, *protocol.CommandsListed:
		return m.follows
	}
	return m.additions || !isAddition(event)
}

func (m *mailbox) put(record protocol.Record) {
	if !m.closed {
		m.records = append(m.records, record)
		m.wake()
	}
}

func (m *mailbox) close() {
	m.closed = true
	m.wake()
	m.unblock()
}

func (m *mailbox) wake() {
	select {
	case m.filled <- struct{}{}:
	default:
	}
}

func (m *mailbox) unblock() {
	if m.emptied != nil {
		close(m.emptied)
		m.emptied = nil
	}
}

func (h *hub) follow(m *mailbox) {
	h.mu.Lock()
	defer h.mu.Unlock()
	m.follows = true
}
