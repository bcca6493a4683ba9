package client

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// streamed is a block of the reply that is streaming. Its text grows in a builder, so that adding to it copies nothing.
type streamed struct {
	*Item
	text strings.Builder
	// unsearched is the end of a call's arguments, in which its path may have begun.
	unsearched string
}

// pathMember cannot match inside a string, whose quotes are escaped.
var pathMember = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:path|file_path|file|filename)"\s*:\s*("(?:[^"\\]|\\.)*")`)
})

// findPath looks for the file of an edit or a write in the next piece of its arguments.
func (s *streamed) findPath(piece string) {
	const maxMember = 1024
	if s.Call.Path != "" || s.Call.Name != "edit" && s.Call.Name != "write" {
		return
	}
	text := s.unsearched + piece
	s.unsearched = text[max(len(text)-maxMember, 0):]
	if found := pathMember().FindStringSubmatch(text); found != nil {
		_ = jsonx.Unmarshal([]byte(found[1]), &s.Call.Path) // a malformed one names no file
	}
}

func (t *Transcript) stream(delta llm.Delta) {
	block := t.reply[delta.Index]
	if block == nil {
		it := itemStartedBy(delta)
		if it == nil {
			return
		}
		// Some APIs end thinking only with the whole reply.
		if before := t.reply[delta.Index-1]; before != nil && before.Kind == KindThinking {
			t.endStream(before.Item)
		}
		block = &streamed{Item: it}
		put(&t.reply, delta.Index, block)
		t.add(it)
	}

	if call := block.Call; call != nil {
		call.Received += len(delta.Text)
		block.findPath(delta.Text)
		if delta.ToolCall != nil {
			call.Args = delta.ToolCall.Arguments
		}
		t.changed(Updated, block.Item)
		return
	}
	if delta.Text != "" {
		block.text.WriteString(delta.Text)
		block.Text = block.text.String()
		t.report(Change{Op: Grew, Item: block.Item, Text: delta.Text})
	}
	if delta.Content != nil && *delta.Content == block.Text {
		t.endStream(block.Item)
	}
}

func itemStartedBy(delta llm.Delta) *Item {
	switch delta.Kind {
	case llm.TextDelta:
		return &Item{Kind: KindText, Live: true}
	case llm.ThinkingDelta:
		return &Item{Kind: KindThinking, Live: true}
	case llm.ToolCallStart:
		return &Item{Kind: KindCall, Live: true, Call: &ToolCall{ID: delta.ID, Name: delta.ToolName}}
	}
	return nil
}

func (t *Transcript) endStream(it *Item) {
	if it.Live {
		it.Live = false
		t.changed(Updated, it)
	}
}

// finishReply makes the items agree with the whole message, which has the last word.
func (t *Transcript) finishReply(m *llm.Message) {
	final := finalText(m)
	for index, block := range m.Content {
		it := itemOf(block)
		it.Message, it.Final = m, index == final
		switch shown := t.reply[index]; {
		case shown != nil && shown.Kind == it.Kind:
			it.Index = shown.Index
			*shown.Item, it = *it, shown.Item
			delete(t.reply, index)
			t.changed(Updated, it)
		case it.Call != nil || it.Text != "":
			t.add(it)
		}
		if it.Call != nil {
			t.calls = append(t.calls, it)
		}
	}
	for _, dropped := range t.reply {
		if dropped.Call != nil {
			t.interrupt(dropped.Item)
		}
		t.endStream(dropped.Item)
	}
	clear(t.reply)
}

func itemOf(block llm.Block) *Item {
	switch block.Type {
	case llm.BlockThinking:
		return &Item{Kind: KindThinking, Text: block.Thinking, Redacted: block.Redacted}
	case llm.BlockToolCall:
		return &Item{Kind: KindCall, Live: true, Call: &ToolCall{ID: block.ID, Name: block.Name, Args: block.Arguments}}
	}
	return &Item{Kind: KindText, Text: block.Text}
}

// finalText returns the index of the text with which a reply ends the model's turn, or -1.
func finalText(reply *llm.Message) int {
	final := -1
	for index, block := range reply.Content {
		if block.Type == llm.BlockToolCall || reply.Failed() {
			return -1
		}
		if block.Text != "" {
			final = index
		}
	}
	return final
}

// findCall returns the first open call with that id that fits, or nil. Some servers give all calls the same id.
func (t *Transcript) findCall(id string, fits func(*Item) bool) *Item {
	for _, it := range t.calls {
		if it.Call.ID == id && fits(it) {
			return it
		}
	}
	return nil
}

func awaitsResult(it *Item) bool { return it.Live || it.Call.Interrupted }

func (t *Transcript) runningCall(id string) *Item { return t.findCall(id, awaitsResult) }

func (t *Transcript) startCall(start *protocol.ToolStart) {
	it := t.findCall(start.ToolCallID, func(it *Item) bool { return !it.Call.Started })
	if it == nil {
		return
	}
	it.Call.Started = true
	it.Since = timeOrNow(start.Since)
	t.changed(Started, it)
}

func (t *Transcript) holdCall(hold *protocol.ToolHeld) {
	it := t.runningCall(hold.ToolCallID)
	if it == nil {
		return
	}
	it.Since = time.Time{}
	if !hold.Held {
		it.Since = timeOrNow(hold.Since)
	}
	t.changed(Updated, it)
}

func timeOrNow(unixMs int64) time.Time {
	if unixMs == 0 {
		return time.Now()
	}
	return time.UnixMilli(unixMs)
}

func (t *Transcript) setResult(it *Item, result tool.Result, partial, failed bool) {
	if it == nil {
		return
	}
	it.Call.Result, it.Call.Interrupted = result, false
	it.Live, it.Failed = partial, failed
	t.changed(Updated, it)
}

func (t *Transcript) storeResult(id string, result tool.Result, failed bool) {
	at := slices.IndexFunc(t.calls, func(it *Item) bool { return it.Call.ID == id })
	if at < 0 {
		return
	}
	it := t.calls[at]
	t.calls = slices.Delete(t.calls, at, at+1)
	it.Call.Started = true
	if awaitsResult(it) {
		t.setResult(it, result, false, failed)
	}
	t.changed(Stored, it)
}

func (t *Transcript) interrupt(it *Item) {
	if it.Live {
		it.Call.Result, it.Call.Interrupted = tool.Text("Interrupted"), true
		it.Live, it.Failed = false, true
		t.changed(Updated, it)
	}
}

func (t *Transcript) interruptCalls() {
	for _, it := range t.calls {
		t.interrupt(it)
	}
}

// closeCalls ends the calls that will get no result.
func (t *Transcript) closeCalls() {
	t.interruptCalls()
	t.calls = t.calls[:0]
}
