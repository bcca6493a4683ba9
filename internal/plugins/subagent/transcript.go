package subagent

import (
	"slices"
	"sync"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// transcript holds a run's messages, in memory while it is live or has no file, and the events that its watchers have
// yet to be sent. They put those through client.Transcript.
type transcript struct {
	// file is "" if it is not saved.
	file string

	mu       sync.Mutex
	messages []*llm.Message
	// growing has the pieces of the reply that is streaming, or of the calls whose results are not saved yet.
	growing []plugin.Piece
	// feed is nil unless a client watches.
	feed     *plugin.Feed
	watchers int
}

// capture reports whether there is news for a watcher.
func (t *transcript) capture(event protocol.Record) bool {
	piece, ok := plugin.PieceOf(event)
	if !ok {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.growing = withoutOutdated(t.growing, piece)
	if piece.Message != nil {
		t.messages = append(t.messages, piece.Message)
	} else {
		t.growing = append(t.growing, piece)
	}
	if t.feed != nil {
		t.feed.Pieces = append(t.feed.Pieces, piece)
	}
	return t.feed != nil
}

// withoutOutdated drops the pieces whose place the next one takes.
func withoutOutdated(pieces []plugin.Piece, next plugin.Piece) []plugin.Piece {
	switch {
	case next.Progress != nil || next.Result != nil:
		return slices.DeleteFunc(pieces, func(p plugin.Piece) bool {
			return p.Progress != nil && callOf(p) == callOf(next)
		})
	case next.Message == nil:
		return pieces
	case next.Message.Role == llm.RoleToolResult:
		return slices.DeleteFunc(pieces, func(p plugin.Piece) bool { return callOf(p) == next.Message.ToolCallID })
	}
	return nil
}

// callOf returns the id of the call that a piece is a step of, or "".
func callOf(piece plugin.Piece) string {
	switch {
	case piece.Start != nil:
		return piece.Start.ToolCallID
	case piece.Held != nil:
		return piece.Held.ToolCallID
	case piece.Progress != nil:
		return piece.Progress.ToolCallID
	case piece.Result != nil:
		return piece.Result.ToolCallID
	}
	return ""
}

// resume brings the messages into memory until release, and returns them.
func (t *transcript) resume() []*llm.Message {
	history := t.history()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.messages = slices.Clip(history)
	return history
}

func (t *transcript) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.growing = nil
	if t.file != "" {
		t.messages = nil
	}
}

// watch starts the feed over.
func (t *transcript) watch(number int) {
	messages := t.history()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.messages != nil { // they may have grown meanwhile
		messages = t.messages
	}
	t.watchers++
	t.feed = &plugin.Feed{Number: number, Anew: true}
	for _, message := range messages {
		t.feed.Pieces = append(t.feed.Pieces, plugin.Piece{Message: message})
	}
	t.feed.Pieces = append(t.feed.Pieces, t.growing...)
}

// unwatch leaves the feed to any other client that watches.
func (t *transcript) unwatch() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watchers = max(t.watchers-1, 0)
	if t.watchers == 0 {
		t.feed = nil
	}
}

// takeFeed returns what the watchers have yet to be sent, if there is anything.
func (t *transcript) takeFeed() (news plugin.Feed, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.feed == nil || !t.feed.Anew && t.feed.Pieces == nil {
		return news, false
	}
	news = *t.feed
	t.feed = &plugin.Feed{Number: news.Number}
	return news, true
}

// history returns the messages so far, from the file if need be.
func (t *transcript) history() []*llm.Message {
	t.mu.Lock()
	messages := t.messages
	t.mu.Unlock()
	if messages != nil || t.file == "" {
		return messages
	}
	stored, err := session.Read(t.file)
	if err != nil {
		return nil // it has not got as far as a message
	}
	for _, entry := range session.Branch(stored.Leaf()) {
		if message := entry.AsMessage(); message != nil {
			messages = append(messages, message)
		}
	}
	return messages
}
