package transcript

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// page does with patches what web/src/chat/rowStore.ts does.
type page struct {
	*Follower
	rows  map[int]Row
	count int
}

func (p *page) catchUp(t *rapid.T) {
	patch := p.Take()
	if patch == nil {
		return
	}
	p.count = patch.Count
	if patch.Reset {
		p.rows = map[int]Row{}
	}
	maps.Copy(p.rows, patch.Rows)
	for index, text := range patch.Appended {
		row, known := p.rows[index]
		require.True(t, known, "text for row %d, which the page lacks", index)
		row.Text += text
		p.rows[index] = row
	}
}

// turn returns the events of a prompt and a reply, whose calls all get a result.
func turn(t *rapid.T, n int) []protocol.Record {
	events := []protocol.Record{&protocol.MessageEnd{Message: llm.UserMessage(llm.Text(fmt.Sprint("prompt ", n)))}}
	reply := &llm.Message{Role: llm.RoleAssistant}
	var results []protocol.Record
	if rapid.Bool().Draw(t, "retried") { // this is an item, but no row
		events = append(events, &protocol.SummaryRetryScheduled{})
	}
	for index := range rapid.IntRange(0, 4).Draw(t, "blocks") {
		text, id := rapid.StringMatching(`[a-zé世]{1,6}`).Draw(t, "text"), fmt.Sprint(n, "-", index)
		kind := rapid.SampledFrom([]llm.DeltaKind{llm.TextDelta, llm.ThinkingDelta, llm.ToolCallStart}).Draw(t, "kind")
		for _, piece := range text {
			events = append(events, &protocol.MessageUpdate{
				Delta: llm.Delta{Kind: kind, Index: index, Text: string(piece), ToolName: "ls"},
			})
		}
		reply.Content = append(reply.Content, map[llm.DeltaKind]llm.Block{
			llm.TextDelta: llm.Text(text), llm.ThinkingDelta: {Type: llm.BlockThinking, Thinking: text},
			llm.ToolCallStart: {Type: llm.BlockToolCall, ID: id, Name: "ls"},
		}[kind])
		if result := tool.Text(text); kind == llm.ToolCallStart {
			results = append(results,
				&protocol.ToolUpdate{ToolCallID: id, PartialResult: tool.Text("so far")},
				&protocol.ToolEnd{ToolCallID: id, Result: result},
				&protocol.MessageEnd{
					Message: &llm.Message{Role: llm.RoleToolResult, ToolCallID: id, Content: result.Content},
				})
		}
	}
	return append(append(events, &protocol.MessageEnd{Message: reply}), results...)
}

func TestPagesAgreeWithTheTranscriptWheneverTheyLook(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var live Transcript
		var branch []*session.Entry
		pages := []*page{{Follower: live.Follow()}, {Follower: live.Follow()}}
		for n := range rapid.IntRange(1, 30).Draw(t, "turns") {
			for _, event := range turn(t, n) {
				live.Apply(event)
				if end, ok := event.(*protocol.MessageEnd); ok {
					branch = append(branch, session.MessageEntry(end.Message))
				}
				// The second page is one that sleeps for long.
				for i, odds := range []int{2, 200} {
					if p := pages[i]; rapid.IntRange(0, odds).Draw(t, "look") == odds {
						p.catchUp(t)
						if index := rapid.IntRange(0, p.count-1).Draw(t, "fetched"); p.rows[index].Kind == "" {
							p.rows[index] = live.Rows(index, index+1)[0]
						}
					}
				}
			}
			if rapid.IntRange(0, 9).Draw(t, "reload") == 9 {
				live.Apply(&protocol.BranchLoaded{Entries: branch, Running: true})
			}
		}

		var stored Transcript
		stored.Apply(&protocol.BranchLoaded{Entries: branch, Running: true})
		want := stored.Rows(0, stored.Len())
		require.Equal(t, want, live.Rows(0, live.Len()))
		for _, p := range pages {
			p.catchUp(t)
			require.Equal(t, len(want), p.count)
			require.Contains(t, p.rows, len(want)-1)
			for index, row := range p.rows {
				require.Equal(t, want[index], row)
			}
			require.Nil(t, p.Take())
		}
	})
}

func TestACallThatACrashLeftOpenIsShownAsInterrupted(t *testing.T) {
	var shown Transcript
	shown.Apply(&protocol.BranchLoaded{Entries: []*session.Entry{session.MessageEntry(&llm.Message{
		Role: llm.RoleAssistant, Content: llm.Content{{Type: llm.BlockToolCall, ID: "a", Name: "bash"}},
	})}})
	want := []Row{{Kind: Call, ID: "a", Name: "bash", Text: "Interrupted", Failed: true}, {Kind: Interrupted}}
	assert.Equal(t, want, shown.Rows(-5, 5))
}
