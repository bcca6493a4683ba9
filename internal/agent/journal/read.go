package journal

import (
	"slices"
	"strings"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// Branch returns the active branch.
func (j *Journal) Branch() protocol.Entries { return BranchTo(j.Session, j.Session.Leaf()) }

// BranchTo returns the branch that ends at a leaf. Its moves name only leaves that the session has: a fork lacks
// the other branches of its original.
func BranchTo(s *session.Session, leaf *session.Entry) protocol.Entries {
	entries := session.Branch(leaf)
	for i, entry := range entries {
		var move protocol.Move
		if entry.CustomType != protocol.MoveEntry || jsonx.Unmarshal(entry.Data, &move) != nil || move.From == "" {
			continue
		}
		if _, err := s.Entry(move.From); err != nil {
			entries[i] = new(*entry)
			entries[i].Data = jsonx.MustMarshal(protocol.Move{Version: move.Version})
		}
	}
	return protocol.Entries{Entries: entries, LeafID: idOf(leaf)}
}

// EntriesSince returns the entries that were appended after one, or all of them.
func (j *Journal) EntriesSince(id *string) (protocol.Entries, error) {
	j.mu.Lock() // so that the leaf is among the entries
	defer j.mu.Unlock()
	list := protocol.Entries{Entries: j.Session.Entries(), LeafID: idOf(j.Session.Leaf())}
	if id == nil {
		return list, nil
	}
	cursor, err := j.Session.Entry(*id)
	list.Entries = list.Entries[slices.Index(list.Entries, cursor)+1:]
	return list, err
}

// Tree returns all branches.
func (j *Journal) Tree() protocol.Tree {
	j.mu.Lock()
	defer j.mu.Unlock()
	return protocol.Tree{Tree: j.Session.Tree(), LeafID: idOf(j.Session.Leaf())}
}

// ForkPoints lists the user's messages.
func (j *Journal) ForkPoints() (points protocol.ForkPoints) {
	for _, entry := range j.Session.Entries() {
		if !entry.Is(llm.RoleUser) {
			continue
		}
		if text := entry.Message.Content.Text(); text != "" {
			points.Messages = append(points.Messages, protocol.ForkPoint{EntryID: entry.ID, Text: text})
		}
	}
	return points
}

// LastText returns what the model last said.
func (j *Journal) LastText() protocol.LastText {
	for _, item := range slices.Backward(j.Session.Context()) {
		if item.Message.Role != llm.RoleAssistant {
			continue
		}
		if text := strings.TrimSpace(item.Message.Content.Text()); text != "" {
			return protocol.LastText{Text: &text}
		}
		if item.Message.StopReason == llm.StopDone {
			break
		}
	}
	return protocol.LastText{}
}

// Stats counts the whole session, and how much of a model's window its context takes. The model may be nil.
func (j *Journal) Stats(model *llm.Model) protocol.Stats {
	j.mu.Lock()
	for _, entry := range j.Session.Entries()[j.totals.entries:] {
		j.totals.add(entry)
	}
	stats, usage := j.totals.counts, j.totals.usage
	j.mu.Unlock()

	stats.SessionFile, stats.SessionID = j.Session.Path(), j.Session.Header().ID
	stats.Cost = usage.Cost.Total
	stats.Tokens = protocol.Tokens{
		Input: usage.Input, Output: usage.Output, CacheRead: usage.CacheRead, CacheWrite: usage.CacheWrite,
		Total: usage.Tokens(),
	}
	if model != nil && model.ContextWindow > 0 {
		stats.ContextUsage = contextUsage(j.Session.Context(), model.ContextWindow)
	}
	return stats
}

// totals sums up the first entries of a session, so that each is counted once.
type totals struct {
	entries int
	counts  protocol.Stats
	usage   llm.Usage
}

func (t *totals) add(entry *session.Entry) {
	t.entries++
	t.usage.Add(entry.Usage)
	if entry.Message == nil {
		return
	}
	t.usage.Add(entry.Message.Usage)
	t.counts.TotalMessages++
	switch entry.Message.Role {
	case llm.RoleUser:
		t.counts.UserMessages++
	case llm.RoleAssistant:
		t.counts.AssistantMessages++
		t.counts.ToolCalls += len(entry.Message.Content.Of(llm.BlockToolCall))
	case llm.RoleToolResult:
		t.counts.ToolResults++
	}
}

func contextUsage(items []session.Item, window int) *protocol.ContextUsage {
	usage := &protocol.ContextUsage{ContextWindow: window}
	if tokens, counted := compaction.Size(items, 0); counted || !compaction.Compacted(items) {
		usage.Tokens, usage.Percent = &tokens, new(100*float64(tokens)/float64(window))
	}
	return usage
}

func idOf(entry *session.Entry) *string {
	if entry == nil {
		return nil
	}
	return &entry.ID
}
