package todo

import (
	"cmp"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

// Status is how far a todo has got.
type Status string

const (
	pending    Status = "pending"
	inProgress Status = "in_progress"
	completed  Status = "completed"
)

// Item is one todo. Its number is its place in the list, from 1.
type Item struct {
	Content     string `json:"content"`
	Status      Status `json:"status" enum:"pending,in_progress,completed"`
	Description string `json:"description,omitzero"`
}

func done(items []Item) (count int) {
	for _, it := range items {
		if it.Status == completed {
			count++
		}
	}
	return count
}

func allDone(items []Item) bool { return len(items) > 0 && done(items) == len(items) }

// readItems takes a list as models and older sessions write it: also spelled out in a string, or as a lone item.
func readItems(raw jsonx.Value) []Item {
	var value any
	_ = jsonx.Unmarshal(raw, &value) // no value is no list
	if text, ok := value.(string); ok && strings.IndexAny(strings.TrimSpace(text), "[{") == 0 {
		var spelled any
		if jsonx.Unmarshal([]byte(text), &spelled) == nil {
			value = spelled
		}
	}
	values, isList := value.([]any)
	if !isList && value != nil {
		values = []any{value}
	}
	items := make([]Item, len(values))
	for i, value := range values {
		items[i] = readItem(value)
	}
	return items
}

func readItem(value any) Item {
	const titleLength = 60
	if text, ok := value.(string); ok {
		return Item{Content: strings.TrimSpace(text), Status: pending}
	}
	members, _ := value.(map[string]any)
	first := func(names ...string) (found string) {
		for _, name := range names {
			text, _ := members[name].(string)
			found = cmp.Or(found, strings.TrimSpace(text))
		}
		return found
	}
	it := Item{
		Content:     first("content", "title", "step", "task", "text", "name", "label", "activeForm"),
		Description: first("description", "details", "notes", "summary", "context"),
		Status:      readStatus(first("status")),
	}
	if members["done"] == true {
		it.Status = completed
	}
	if letters := []rune(it.Description); it.Content == "" {
		it.Content = string(letters[:min(len(letters), titleLength)])
	}
	return it
}

func readStatus(word string) Status {
	word = strings.ToLower(strings.NewReplacer(" ", "", "-", "", "_", "").Replace(word))
	switch {
	case slices.Contains([]string{"completed", "done", "complete", "finished", "closed", "success", "passed"}, word):
		return completed
	case slices.Contains([]string{"inprogress", "doing", "started", "working", "active", "wip", "ongoing"}, word):
		return inProgress
	}
	return pending
}
