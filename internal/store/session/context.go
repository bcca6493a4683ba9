package session

import (
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Item is a message of the context, with the entry that it came from.
type Item struct {
	Entry   *Entry
	Message *llm.Message
	// Stale marks a message whose usage counts others that were since compacted or edited.
	Stale bool
}

// Context returns the conversation as a model should know it: the active branch, with the latest summary in place
// of what it covers and with context edits applied. The caller must not change the slice.
func (s *Session) Context() []Item {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.context == nil {
		s.context = project(Branch(s.leaf))
	}
	return slices.Clip(s.context)
}

// Messages returns the messages of some items.
func Messages(items []Item) []*llm.Message {
	messages := make([]*llm.Message, len(items))
	for i, item := range items {
		messages[i] = item.Message
	}
	return messages
}

// Items returns the messages that some entries hold, as they were stored.
func Items(entries []*Entry) (items []Item) {
	for _, entry := range entries {
		if message := entry.AsMessage(); message != nil && message.Role != llm.RoleSystem {
			items = append(items, Item{Entry: entry, Message: message})
		}
	}
	return items
}

func project(branch []*Entry) []Item {
	items := make([]Item, 0, len(branch))
	kept := 0
	for at, entry := range slices.Backward(branch) {
		if entry.Kind != KindCompaction {
			continue
		}
		items = append(items, Item{Entry: entry, Message: entry.AsMessage()})
		firstKept := slices.IndexFunc(branch[:at], func(e *Entry) bool { return e.ID == entry.FirstKeptEntryID })
		if firstKept < 0 {
			firstKept = at
		}
		branch, kept = branch[firstKept:], at-firstKept
		break
	}

	edits := map[string]*Entry{}
	for _, entry := range branch {
		if entry.Kind == KindContextEdit {
			edits[entry.TargetID] = entry
		}
	}
	ahead := map[*Entry]bool{} // the edits whose targets are behind us
	for at, entry := range branch {
		delete(ahead, entry)
		message := entry.AsMessage()
		if edit := edits[entry.ID]; edit != nil && message != nil {
			message, ahead[edit] = edited(message, edit), true
		}
		if message != nil && entry.Kind != KindCompaction {
			items = append(items, Item{Entry: entry, Message: message, Stale: at < kept || len(ahead) > 0})
		}
	}
	return items
}

func edited(message *llm.Message, edit *Entry) *llm.Message {
	var replacement *struct {
		Content llm.Content `json:"content"`
	}
	if jsonx.Unmarshal(edit.Replacement, &replacement) != nil {
		return message
	}
	if replacement == nil {
		return nil
	}
	changed := *message
	changed.Content = replacement.Content
	return &changed
}

// Omission returns an entry that takes another out of the context, though not out of the record.
func Omission(target *Entry) *Entry {
	return &Entry{Link: Link{Kind: KindContextEdit}, TargetID: target.ID, Replacement: jsonx.Value("null")}
}
