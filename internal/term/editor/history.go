package editor

import (
	"slices"
	"strings"
)

const maxHistory = 500

// history is the earlier texts, oldest first.
type history struct {
	entries []string
	// depth is how far back the text in the editor is from: 0 for the draft, 1 for the newest entry.
	depth int
	// visited holds the text at each depth as it was left, so that browsing loses neither the draft nor a change.
	visited map[int]string
}

func (h *history) leave() { h.depth, h.visited = 0, nil }

// Remember adds text to the history. If it is the editor's own, its pastes come back collapsed.
func (e *Editor) Remember(text string) {
	trimmed := strings.TrimSpace(text)
	if e.Masked || trimmed == "" {
		return
	}
	h, entry := &e.history, e.admit(text)
	if own := e.text.String(); strings.Contains(own, pasteOpen) && strings.TrimSpace(e.Text()) == trimmed {
		entry = own
	}
	h.leave()
	if len(h.entries) == 0 || h.entries[len(h.entries)-1] != entry {
		h.entries = append(h.entries[max(len(h.entries)-maxHistory+1, 0):], entry)
	}
}

// RememberOlder puts texts, oldest first, before all that the history has.
func (e *Editor) RememberOlder(texts []string) {
	h := &e.history
	var older []string
	for _, text := range texts[max(len(texts)+len(h.entries)-maxHistory, 0):] {
		if entry := e.admit(text); !slices.Contains(h.entries, entry) {
			older = append(older, entry)
		}
	}
	h.entries = append(older, h.entries...)
}

// recall goes back by one entry, or forward by -1, and reports whether there was one.
func (e *Editor) recall(back int) bool {
	h := &e.history
	depth := h.depth + back
	if depth < 0 || depth > len(h.entries) {
		return false
	}
	if h.visited == nil {
		h.visited = map[int]string{}
	}
	h.visited[h.depth], h.depth = e.text.String(), depth
	text, visited := h.visited[depth]
	if !visited {
		text = h.entries[len(h.entries)-depth]
	}
	e.edit(recalling, 0, e.text.len(), text)
	if back > 0 && len(e.text.rows) > 1 {
		e.caret = 0 // so that the same key goes further back
	}
	return true
}
