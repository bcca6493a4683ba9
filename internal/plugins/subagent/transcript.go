package subagent

import (
	"path/filepath"
	"slices"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// transcript is a run's conversation, in memory while it is live or has no file.
type transcript struct {
	messages []*llm.Message
	// growing has the pieces of the reply that is streaming.
	growing []plugin.Piece
	// feed is nil unless a client watches. It holds what the clients have yet to be sent.
	feed     *plugin.Feed
	watchers int
}

// capture reports whether there is news for a watcher.
func (t *transcript) capture(event protocol.Record) bool {
	var piece plugin.Piece
	switch event := event.(type) {
	case *protocol.MessageUpdate:
		piece.Delta = &event.Delta
		t.growing = append(t.growing, piece)
	case *protocol.MessageEnd:
		piece.Message = event.Message
		t.messages, t.growing = append(t.messages, event.Message), nil
	case *protocol.ToolUpdate:
		piece.Progress = event
	case *protocol.ToolEnd:
		piece.Result = event
	default:
		return false
	}
	if t.feed != nil {
		t.feed.Pieces = append(t.feed.Pieces, piece)
	}
	return t.feed != nil
}

func (t *transcript) resume(history []*llm.Message) { t.messages = slices.Clip(history) }

func (t *transcript) release(saved bool) {
	t.growing = nil
	if saved {
		t.messages = nil
	}
}

// watch starts the feed over. stored stands in for messages that are not in memory.
func (t *transcript) watch(number int, stored []*llm.Message) {
	t.feed = &plugin.Feed{Number: number, Anew: true}
	t.watchers++
	if t.messages != nil {
		stored = t.messages
	}
	for _, message := range stored {
		t.feed.Pieces = append(t.feed.Pieces, plugin.Piece{Message: message})
	}
	t.feed.Pieces = append(t.feed.Pieces, t.growing...)
}

// unwatch leaves the feed to any other client that watches.
func (t *transcript) unwatch() {
	t.watchers = max(t.watchers-1, 0)
	if t.watchers == 0 {
		t.feed = nil
	}
}

func (f *fleet) transcriptPath(r *run) string { return filepath.Join(f.dir, r.ID+".jsonl") }

// history returns a run's conversation so far, from its file if need be.
func (f *fleet) history(r *run) (messages []*llm.Message) {
	f.mu.Lock()
	messages, saved := r.transcript.messages, r.Saved
	f.mu.Unlock()
	if messages != nil || !saved {
		return messages
	}
	stored, err := session.Read(f.transcriptPath(r))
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
