package compaction_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/compaction"
	"archimedes/llm"
	"archimedes/protocol"
)

// noteTaker is a model whose real window may be smaller than the declared one.
type noteTaker struct {
	window  int
	prompts []string
}

func (n *noteTaker) summarizer(declared int) compaction.Summarizer {
	return compaction.Summarizer{Window: declared, MaxTokens: 4000, Focus: "the tests", Ask: n.ask}
}

func (n *noteTaker) ask(_ context.Context, system, prompt string, maxTokens int) (*llm.Message, error) {
	if (len(system)+len(prompt))/3+maxTokens > n.window+100 {
		return nil, &llm.Error{Fault: llm.Overflow, Message: "too long"}
	}
	n.prompts = append(n.prompts, prompt)
	reply := sized(llm.RoleAssistant, fmt.Sprintf("notes-%d", len(n.prompts)), 5)
	reply.Usage = &llm.Usage{Output: 1}
	return reply, nil
}

func TestASummaryReadsTheTranscriptAndListsFilesOnce(t *testing.T) {
	output := sized(llm.RoleToolResult, "HEAD"+strings.Repeat("é", 50_000)+"TAIL", 0)
	c := newChat(t, llm.UserMessage(llm.Text("the task"), llm.Image("image/png", "AAAA")), calls("edit", "b.go"), output,
		&llm.Message{Role: llm.RoleBashExecution, Command: "private", ExcludeFromContext: true}, sized(llm.RoleSystem, "private", 1))
	model := &noteTaker{window: 100_000}
	summary, _, err := model.summarizer(100_000).Summarize(t.Context(), compaction.Plan{
		Earlier: "before\n\n<read-files>\nlisted.go\n</read-files>", Old: c.Context(),
		Files: protocol.Files{Read: []string{"listed.go"}, Modified: []string{"b.go"}},
	})
	require.NoError(t, err)
	assert.Equal(t, "notes-1\n\n<read-files>\nlisted.go\n</read-files>\n\n<modified-files>\nb.go\n</modified-files>", summary)
	assert.Regexp(t, `(?s)before.*the task \(an image\).*b\.go.*HEAD.*bytes left out.*TAIL.*the tests`, model.prompts[0])
	assert.NotRegexp(t, "private|listed", model.prompts[0])
}

func TestWhatDoesNotFitIsReadInParts(t *testing.T) {
	const letters = 40_000
	for name, c := range map[string]struct{ declared, earlier int }{
		"a long transcript":            {8000, 10},
		"a window smaller than told":   {60_000, 10},
		"notes from a larger model":    {8000, 30_000},
		"large notes, and a bad guess": {60_000, 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			model := &noteTaker{window: 8000}
			summary, usage, err := model.summarizer(c.declared).Summarize(t.Context(), compaction.Plan{
				Earlier: strings.Repeat("é", c.earlier), Old: newChat(t, sized(llm.RoleUser, strings.Repeat("語", letters), 0)).Context(),
			})
			require.NoError(t, err)
			parts, all := len(model.prompts), strings.Join(model.prompts, "")
			assert.Equal(t, fmt.Sprint("notes-", parts), summary)
			assert.Equal(t, parts, usage.Output)
			assert.Less(t, parts, 20)
			assert.True(t, utf8.ValidString(all))
			assert.Equal(t, []int{c.earlier, letters}, []int{strings.Count(all, "é"), strings.Count(all, "語")})
			for i, prompt := range model.prompts[1:] {
				assert.Contains(t, prompt, fmt.Sprintf("notes-%d\n", i+1))
			}
		})
	}
}

func TestASummaryIsWholeOrAnError(t *testing.T) {
	for complaint, c := range map[string]struct {
		reply llm.Message
		err   error
	}{
		"empty":    {reply: llm.Message{Content: llm.Content{{Type: llm.BlockThinking, Thinking: "hm"}, llm.Text(" \n")}}},
		"cut off":  {reply: llm.Message{Content: llm.Content{llm.Text("half")}, StopReason: llm.StopLength}},
		"refused":  {reply: llm.Message{Content: llm.Content{llm.Text("half")}}, err: &llm.Error{Message: "refused"}},
		"too long": {err: &llm.Error{Fault: llm.Overflow, Message: "too long"}},
	} {
		c.reply.Usage = &llm.Usage{Input: 1}
		summary, usage, err := compaction.Summarizer{
			Window: 8000, MaxTokens: 1000, Ask: func(context.Context, string, string, int) (*llm.Message, error) { return &c.reply, c.err },
		}.Summarize(t.Context(), compaction.Plan{Old: newChat(t, sized(llm.RoleUser, "x", 10)).Context()})
		assert.ErrorContains(t, err, complaint)
		assert.Empty(t, summary)
		assert.Positive(t, usage.Input, "a failure is billed too")
	}
}
