package client_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/client"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// plain copies what a view would show of an item.
func plain(it *client.Item) client.Item {
	copied := *it
	if it.Call != nil {
		copied.Call = new(*it.Call)
		copied.Call.Started = false
		copied.Since = time.Time{} // a stored branch has no clock
	}
	return copied
}

func plainItems(t *client.Transcript) (items []client.Item) {
	for _, it := range t.Items() {
		items = append(items, plain(it))
	}
	return items
}

// mirror knows a transcript only by its changes.
type mirror struct{ items []client.Item }

func (m *mirror) apply(change client.Change) {
	switch change.Op {
	case client.Cleared:
		m.items = nil
	case client.Added:
		m.items = append(m.items, plain(change.Item))
	case client.Grew:
		m.items[change.Item.Index].Text += change.Text
	case client.Updated:
		m.items[change.Item.Index] = plain(change.Item)
	}
}

// anyReply returns a reply, and the events that stream it.
func anyReply(t *rapid.T) (reply *llm.Message, events []protocol.Record) {
	reply = &llm.Message{Role: llm.RoleAssistant}
	streams := rapid.Bool().Draw(t, "streams")
	for index := range rapid.IntRange(0, 4).Draw(t, "blocks") {
		text := rapid.StringMatching(`[a-zé世]{1,6}`).Draw(t, "text")
		kinds := []llm.DeltaKind{llm.TextDelta, llm.ThinkingDelta, llm.ToolCallStart}
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		reply.Content = append(reply.Content, map[llm.DeltaKind]llm.Block{
			llm.TextDelta:     llm.Text(text),
			llm.ThinkingDelta: {Type: llm.BlockThinking, Thinking: text},
			llm.ToolCallStart: {
				Type: llm.BlockToolCall, ID: fmt.Sprint(index), Name: "ls", Arguments: jsonx.Value("{}"),
			},
		}[kind])
		for _, piece := range text {
			if delta := (llm.Delta{Kind: kind, Index: index, Text: string(piece), ToolName: "ls"}); streams {
				events = append(events, &protocol.MessageUpdate{Delta: delta})
			}
		}
	}
	return reply, append(events, &protocol.MessageEnd{Message: reply})
}

// anyRun returns the events of a prompt and its reply. That fails, or its calls end in any order.
func anyRun(t *rapid.T) []protocol.Record {
	reply, streamed := anyReply(t)
	events := append([]protocol.Record{&protocol.MessageEnd{Message: llm.UserMessage(llm.Text("a prompt"))}},
		streamed...)
	reply.StopReason = rapid.SampledFrom([]llm.StopReason{llm.StopDone, llm.StopAborted, llm.StopError}).Draw(t, "stop")
	if !reply.Failed() {
		var ends, results []protocol.Record
		for _, call := range reply.Content.Of(llm.BlockToolCall) {
			result, failed := tool.Text("result "+call.ID), rapid.Bool().Draw(t, "failed")
			events = append(events,
				&protocol.ToolStart{ToolCallID: call.ID},
				&protocol.ToolUpdate{ToolCallID: call.ID, PartialResult: tool.Text("so far")})
			ends = append(ends, &protocol.ToolEnd{ToolCallID: call.ID, Result: result, IsError: failed})
			stored := &llm.Message{
				Role: llm.RoleToolResult, ToolCallID: call.ID, Content: result.Content, IsError: failed,
			}
			results = append(results, &protocol.MessageEnd{Message: stored})
		}
		events = append(append(events, rapid.Permutation(ends).Draw(t, "ends")...), results...)
	}
	return append(events, &protocol.AgentEnd{Messages: []*llm.Message{reply}})
}

func TestEventsAndTheStoredBranchGiveTheSameTranscript(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var view mirror
		var branch []*session.Entry
		live, joined := client.Transcript{OnChange: view.apply}, client.Transcript{}
		for range rapid.IntRange(1, 6).Draw(t, "runs") {
			for _, event := range anyRun(t) {
				if end, ok := event.(*protocol.MessageEnd); ok {
					branch = append(branch, session.MessageEntry(end.Message))
					// The second client joins after a message is stored, and before its event.
					if !end.Message.Failed() && rapid.IntRange(0, 5).Draw(t, "joins") == 0 {
						joined.Apply(&protocol.BranchLoaded{Entries: branch, Running: true})
					}
				}
				live.Apply(event)
				joined.Apply(event)
				require.Equal(t, plainItems(&live), view.items, "a change was not reported")
			}
		}
		var stored client.Transcript
		stored.Apply(&protocol.BranchLoaded{Entries: branch, Running: true}) // the last results may await a reply
		require.Equal(t, plainItems(&stored), plainItems(&live))
		require.Equal(t, plainItems(&stored), plainItems(&joined))
		for _, it := range live.Items() {
			require.False(t, it.Live)
		}
	})
}

func applied(records ...protocol.Record) (kinds []client.Kind) {
	var transcript client.Transcript
	for _, record := range records {
		transcript.Apply(record)
	}
	for _, it := range transcript.Items() {
		kinds = append(kinds, it.Kind)
	}
	return kinds
}

func TestNotes(t *testing.T) {
	warning, load := &protocol.Warning{Message: "mind this"}, &protocol.BranchLoaded{}
	assert.Len(t, applied(warning, warning), 1, "a warning is not repeated")
	assert.Len(t, applied(warning, &protocol.AgentSettled{}, warning), 2, "until the agent has settled")
	assert.Len(t, applied(warning, load), 1, "a warning from the start outlasts the first branch")
	assert.Empty(t, applied(warning, load, load))

	failed := &protocol.AgentEnd{Messages: []*llm.Message{{StopReason: llm.StopError}}}
	assert.Equal(t, []client.Kind{client.KindFailure}, applied(failed))
	assert.Equal(t, []client.Kind{client.KindOverflow},
		applied(failed, &protocol.CompactionStart{Reason: protocol.CompactOverflow}))
}

func TestAShellCommandEndsWithItsResponse(t *testing.T) {
	var transcript client.Transcript
	transcript.StartShell("7", protocol.Bash{Command: "make"})
	transcript.Apply(&protocol.BashUpdate{ID: "7", Delta: "so far"})
	transcript.Apply(&protocol.Response{ID: "6", Success: true})
	it := transcript.Items()[0]
	assert.Equal(t, "so far", it.Shell.Result.Output)
	assert.Equal(t, 1, transcript.Shells())

	transcript.Apply(&protocol.Response{
		ID: "7", Success: true, Data: protocol.BashResult{Output: "all", ExitCode: new(2)},
	})
	assert.Equal(t, "all", it.Shell.Result.Output)
	assert.True(t, it.Failed && !it.Live)
	assert.Zero(t, transcript.Shells())
}

func TestACopyOfAStatusIsASnapshot(t *testing.T) {
	var status client.Status
	status.Apply(&protocol.UIRequest{Method: "setStatus", StatusKey: "k", StatusText: "text"})
	status.Apply(&protocol.UIRequest{Method: "setWidget", WidgetKey: "k", WidgetLines: []string{"line"}})
	status.Apply(&protocol.FormOpened{ID: "f"})
	before := status
	status.Apply(&protocol.UIRequest{Method: "setStatus", StatusKey: "k"})
	status.Apply(&protocol.UIRequest{Method: "setWidget", WidgetKey: "k"})
	status.Apply(&protocol.FormClosed{ID: "f"})

	assert.Empty(t, status.Texts)
	assert.Empty(t, status.Widgets)
	assert.Empty(t, status.Forms)
	assert.Equal(t, map[string]string{"k": "text"}, before.Texts)
	assert.Equal(t, client.Widget{Lines: []string{"line"}, Place: protocol.AboveEditor}, before.Widgets["k"])
	assert.Equal(t, "f", before.Forms[0].ID)
}

func TestAStreamingEditNamesItsFile(t *testing.T) {
	var transcript client.Transcript
	stream := func(delta llm.Delta) { transcript.Apply(&protocol.MessageUpdate{Delta: delta}) }
	stream(llm.Delta{Kind: llm.ToolCallStart, ToolName: "write"})
	for _, r := range `{"content": "{\"path\": \"decoy\"}", "path": "src/a \"b\".go", "more` {
		stream(llm.Delta{Text: string(r)})
	}
	assert.Equal(t, `src/a "b".go`, transcript.Items()[0].Call.Path)
}

func TestAWaitForApprovalIsNoPartOfACallsTime(t *testing.T) {
	var transcript client.Transcript
	reply := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{{Type: llm.BlockToolCall, ID: "1"}}}
	transcript.Apply(&protocol.MessageEnd{Message: reply})
	transcript.Apply(&protocol.ToolStart{ToolCallID: "1", Since: 1000})
	transcript.Apply(&protocol.ToolHeld{ToolCallID: "1", Held: true})
	assert.Zero(t, transcript.Items()[0].Since)
	transcript.Apply(&protocol.ToolHeld{ToolCallID: "1", Since: 9000})
	assert.Equal(t, time.UnixMilli(9000), transcript.Items()[0].Since)
}
