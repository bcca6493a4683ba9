package subagent

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/client"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

func TestALateWatcherGetsWhatEachOpenCallHasShown(t *testing.T) {
	saying := func(text string) tool.Result { return tool.Result{Content: llm.Content{llm.Text(text)}} }
	reply := &llm.Message{Role: llm.RoleAssistant}
	for _, id := range []string{"saved", "running", "ended"} {
		reply.Content = append(reply.Content, llm.Block{Type: llm.BlockToolCall, ID: id, Name: "read"})
	}
	var kept transcript
	for _, event := range []protocol.Record{
		&protocol.MessageEnd{Message: reply},
		&protocol.ToolStart{ToolCallID: "saved"},
		&protocol.ToolStart{ToolCallID: "running"},
		&protocol.ToolStart{ToolCallID: "ended"},
		&protocol.ToolUpdate{ToolCallID: "running", PartialResult: saying("one")},
		&protocol.ToolUpdate{ToolCallID: "running", PartialResult: saying("one two")},
		&protocol.ToolEnd{ToolCallID: "ended", Result: saying("last")},
		&protocol.ToolEnd{ToolCallID: "saved", Result: saying("first")},
		&protocol.MessageEnd{
			Message: &llm.Message{Role: llm.RoleToolResult, ToolCallID: "saved", Content: saying("first").Content},
		},
	} {
		kept.capture(event)
	}

	kept.watch(1)
	feed, ok := kept.takeFeed()
	require.True(t, ok)
	assert.Len(t, feed.Pieces, 6, "two messages, and a start and one output for each open call")
	var shown []string
	replayed := client.Transcript{}
	for _, event := range feed.Events() {
		replayed.Apply(event)
	}
	for _, item := range replayed.Items() {
		shown = append(shown, item.Call.Result.Content.Text())
	}
	assert.Equal(t, []string{"first", "one two", "last"}, shown)
}
