package transcript

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"archimedes/plugin/view"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

func lookOf(width int) Look {
	return Look{
		Screen: term.Screen{Width: width, Theme: theme.Builtin(true)}, Pad: 1, ExpandKey: "ctrl+o",
		Thinking: view.ThinkingStyle{Label: "Thinking..."},
	}
}

func newTranscript(look Look) *Transcript {
	t := New(Helpers{
		RenderTool:    func(view.ToolView, term.Screen, func([]string)) bool { return false },
		RenderClaimed: func(view.ToolView, term.Screen, func([]string)) bool { return false },
		ToolTitle:     func(string) string { return "" },
	})
	t.SetLook(look)
	return t
}

func (t *Transcript) all() []string { return t.Lines(0, t.Len()) }

func anyLook(t *rapid.T) Look {
	look := lookOf(rapid.IntRange(12, 90).Draw(t, "width"))
	look.Expanded, look.HideThinking = rapid.Bool().Draw(t, "expanded"), rapid.Bool().Draw(t, "hidden")
	return look
}

func anyText(t *rapid.T) string {
	words := rapid.SampledFrom([]string{
		"word ", "界界", "👩‍👩‍👧", "\n", "\n\n", "\t", "\x1b[2J", "\x1b]2;x\a", "\r", strings.Repeat("x", 70),
	})
	return "a" + strings.Join(rapid.SliceOfN(words, 0, 30).Draw(t, "words"), "")
}

// anyTurn returns the messages of a prompt, a reply and a call.
func anyTurn(t *rapid.T, id string) []*llm.Message {
	name := rapid.SampledFrom([]string{"bash", "read", "a tool\x1b[1m with quite a long name"}).Draw(t, "tool")
	args := jsonx.MustMarshal(map[string]string{"path": anyText(t), "other": anyText(t)})
	return []*llm.Message{
		{Role: llm.RoleUser, Content: llm.Content{llm.Text(anyText(t))}},
		{Role: llm.RoleAssistant, Content: llm.Content{
			{Type: llm.BlockThinking, Thinking: anyText(t)}, llm.Text(anyText(t)), {
				Type: llm.BlockToolCall, ID: id, Name: name, Arguments: args,
			},
		}},
		{
			Role: llm.RoleToolResult, ToolCallID: id, IsError: rapid.Bool().Draw(t, "failed"),
			Content: llm.Content{llm.Text(anyText(t))},
		},
	}
}

// eventsOf returns what an engine says on the way to a message.
func eventsOf(m *llm.Message) (events []protocol.Record) {
	for index, block := range m.Content {
		switch kind := llm.TextDelta; {
		case m.Role == llm.RoleToolResult:
			update := new(protocol.ToolUpdate)
			update.ToolCallID, update.PartialResult = m.ToolCallID, tool.Text("so far")
			events = append(events, update)
		case m.Role != llm.RoleAssistant:
		case block.Type == llm.BlockToolCall:
			events = append(events, &protocol.MessageUpdate{
				Delta: llm.Delta{Kind: llm.ToolCallStart, Index: index, ToolName: block.Name},
			})
		default:
			if block.Type == llm.BlockThinking {
				kind = llm.ThinkingDelta
			}
			for piece := range slices.Chunk([]rune(block.Text+block.Thinking), 23) {
				events = append(events, &protocol.MessageUpdate{
					Delta: llm.Delta{Kind: kind, Index: index, Text: string(piece)},
				})
			}
		}
	}
	return append(events, &protocol.MessageEnd{Message: m})
}

func TestAWatchedConversationEndsUpAsAStoredOneIsDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		look := anyLook(t)
		watched, branch := newTranscript(look), []*session.Entry(nil)
		for turn := range rapid.IntRange(1, 3).Draw(t, "turns") {
			for _, message := range anyTurn(t, fmt.Sprint(turn)) {
				branch = append(branch, session.MessageEntry(message))
				for _, event := range eventsOf(message) {
					watched.Apply(event)
					if rapid.IntRange(0, 9).Draw(t, "change") == 0 {
						look = anyLook(t)
						watched.SetLook(look)
					}
					for _, line := range watched.all() {
						require.LessOrEqual(t, term.Width(line), look.Screen.Width, "%q", line)
						require.Equal(t, term.Plain(term.Unstyled(line)), term.Unstyled(line))
						require.NotContains(t, line, "\x1b[2J")
					}
				}
			}
		}
		stored := newTranscript(look)
		stored.Apply(&protocol.BranchLoaded{Entries: branch, Running: true})
		require.Equal(t, stored.all(), watched.all())
		require.Equal(t, watched.Len(), watched.Settled())
	})
}

func TestLoadingKeepsWarningsButNotTheEndOfTheReplyThatItStopped(t *testing.T) {
	transcript := newTranscript(lookOf(40))
	transcript.Note(protocol.SeverityWarning, "From before the move")
	transcript.Mark()
	transcript.Apply(&protocol.AgentEnd{
		Messages: []*llm.Message{{Role: llm.RoleAssistant, StopReason: llm.StopAborted}},
	})
	transcript.Note(protocol.SeverityWarning, "Mind this")
	require.Contains(t, strings.Join(transcript.all(), ""), "Stopped")
	transcript.Apply(&protocol.BranchLoaded{})
	assert.Equal(t, " ! Mind this", term.Unstyled(strings.Join(transcript.all(), "")))
}

func TestAViewportScrollsAsOneOverAFlatListWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		transcript, height := newTranscript(lookOf(40)), rapid.IntRange(1, 12).Draw(t, "height")
		viewport, top, following, added := NewViewport(transcript), 0, true, 0
		end := func() int { return max(len(transcript.all())-height, 0) }
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				lines := make([]string, rapid.IntRange(0, 15).Draw(t, "lines"))
				for i := range lines {
					added++
					lines[i] = fmt.Sprint(added)
				}
				transcript.Show(func(term.Screen) []string { return lines })
			},
			"scroll": func(t *rapid.T) {
				lines := rapid.IntRange(-20, 20).Draw(t, "by")
				viewport.Scroll(lines)
				top = min(max(top+lines, 0), end())
				following = top == end()
			},
			"": func(t *rapid.T) {
				if following {
					top = end()
				}
				all := transcript.all()
				require.Equal(t, append([]string{}, all[top:min(top+height, len(all))]...), viewport.View(height))
				require.Equal(t, !following, viewport.Scrolled())
			},
		})
	})
}

func TestOnlyWhatIsOnScreenIsDrawnAndOnlyOnce(t *testing.T) {
	transcript, drawn := newTranscript(lookOf(40)), 0
	for range 50_000 {
		transcript.Show(func(term.Screen) []string { drawn++; return []string{"line"} })
	}
	viewport := NewViewport(transcript)
	viewport.View(20)
	viewport.View(20)
	assert.Equal(t, 10, drawn)
	transcript.SetLook(lookOf(30))
	viewport.View(20)
	assert.Equal(t, 20, drawn)
}

func TestACallThatNeverGotItsResultShowsAsInterrupted(t *testing.T) {
	transcript := newTranscript(lookOf(40))
	reply := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{
		{Type: llm.BlockToolCall, ID: "1", Name: "bash", Arguments: jsonx.Value(`{"command":"make","timeout":60}`)},
	}}
	transcript.Apply(&protocol.BranchLoaded{Entries: []*session.Entry{session.MessageEntry(reply)}})
	assert.Equal(t, "\n ✗ bash make  timeout: 60\n   Interrupted\n\n ■ The reply was interrupted", term.Unstyled(strings.Join(transcript.all(), "\n")))
}
