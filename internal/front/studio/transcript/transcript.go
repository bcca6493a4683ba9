// Package transcript turns a conversation and its events into the rows that a page draws, and tells each page what
// has changed since it last asked. Nothing here is safe for concurrent use.
package transcript

import (
	"slices"

	"archimedes/client"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// Transcript is a client.Transcript as rows. The zero value is empty.
type Transcript struct {
	source client.Transcript
	// rows are the items that a page shows, in order.
	rows      []*client.Item
	followers map[*Follower]bool
	// epoch counts the loads, since each gives the indexes a new meaning.
	epoch int
	// named is the last call whose row was given its path.
	named *client.Item
}

// Apply follows a record of the engine's.
func (t *Transcript) Apply(record protocol.Record) {
	if t.source.OnChange == nil {
		t.source.OnChange = t.follow
	}
	t.source.Apply(record)
}

// StartShell adds a command of the user's, which was sent with that id. It must follow the load of a branch.
func (t *Transcript) StartShell(id string, command protocol.Bash) { t.source.StartShell(id, command) }

// Shells counts the user's commands that are running.
func (t *Transcript) Shells() int { return t.source.Shells() }

func (t *Transcript) follow(change client.Change) {
	switch change.Op {
	case client.Cleared:
		t.rows = nil
		t.epoch++
	case client.Added:
		// The retry of a summary is not stored, and a page counts down to it in its status.
		if it := change.Item; it.Kind != client.KindRetry || it.Message != nil {
			t.rows = append(t.rows, it)
		}
	case client.Grew:
		t.changed(t.indexOf(change.Item), len(change.Item.Text)-len(change.Text))
	case client.Updated, client.Started:
		if it := change.Item; !t.onlyArgumentsGrew(it) {
			t.changed(t.indexOf(it), whole)
		}
	}
}

// onlyArgumentsGrew is true of a change that no row shows. Of arguments that are arriving, a row has just the path.
func (t *Transcript) onlyArgumentsGrew(it *client.Item) bool {
	if it.Call == nil || it.Call.Args != nil || it.Message != nil || !it.Live {
		return false
	}
	if it.Call.Path == "" || it == t.named {
		return true
	}
	t.named = it
	return false
}

func (t *Transcript) indexOf(it *client.Item) int {
	index, _ := slices.BinarySearchFunc(t.rows, it, func(a, b *client.Item) int { return a.Index - b.Index })
	return index
}

// Rows returns those from one index up to another, as far as there are any.
func (t *Transcript) Rows(from, to int) (rows []Row) {
	for i := max(from, 0); i < min(to, len(t.rows)); i++ {
		rows = append(rows, rowOf(t.rows[i]))
	}
	return rows
}

// Len counts the rows.
func (t *Transcript) Len() int { return len(t.rows) }

// Epoch names the load that indexes refer to.
func (t *Transcript) Epoch() int { return t.epoch }

// Images returns a row's. They are kept apart, so that a page fetches only those that it shows.
func (t *Transcript) Images(index int) llm.Content {
	if index < 0 || index >= len(t.rows) {
		return nil
	}
	return imagesOf(t.rows[index])
}

// Prompts yields the user's texts, oldest first.
func (t *Transcript) Prompts(yield func(string) bool) {
	for _, it := range t.rows {
		if it.Kind == client.KindPrompt && it.Text != "" && !yield(it.Text) {
			return
		}
	}
}

// PromptAt finds in the branch the user's message that a row shows or answers, or returns nil.
func (t *Transcript) PromptAt(index int, branch []*session.Entry) *session.Entry {
	var prompts []*llm.Message
	for _, it := range t.rows[:max(min(index+1, len(t.rows)), 0)] {
		if it.Kind == client.KindPrompt {
			prompts = append(prompts, it.Message)
		}
	}
	seen := 0
	for _, entry := range branch {
		if !entry.Is(llm.RoleUser) {
			continue
		}
		seen++
		if seen == len(prompts) && entry.Message.Timestamp == prompts[seen-1].Timestamp {
			return entry
		}
	}
	return nil
}
