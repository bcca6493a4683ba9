package compaction_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// sized returns a message that starts with a word and is estimated at so many tokens.
func sized(role llm.Role, word string, tokens int) *llm.Message {
	return &llm.Message{Role: role, Content: llm.Content{llm.Text(fmt.Sprintf("%-*s", tokens*4, word))}}
}

func calls(name, path string) *llm.Message {
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{
		{Type: llm.BlockToolCall, Name: name, Arguments: jsonx.MustMarshal(map[string]string{"path": path})},
	}}
}

type chat struct {
	*session.Session
	t require.TestingT
}

func newChat(t require.TestingT, messages ...*llm.Message) chat {
	c := chat{session.New(session.Spec{}), t}
	c.add(messages...)
	return c
}

func (c chat) add(messages ...*llm.Message) {
	for _, message := range messages {
		require.NoError(c.t, c.Append(session.MessageEntry(message)))
	}
}

func (c chat) compact(keepRecent int, summary string) compaction.Plan {
	plan, err := compaction.Divide(c.Context(), keepRecent)
	require.NoError(c.t, err)
	require.NoError(c.t, c.Append(&session.Entry{
		Link: session.Link{Kind: session.KindCompaction}, Summary: summary,
		FirstKeptEntryID: plan.FirstKeptID, Details: jsonx.MustMarshal(plan.Files),
	}))
	return plan
}

func words(items []session.Item) string {
	var all []string
	for _, item := range items {
		all = append(all, strings.Fields(item.Message.Summary+item.Message.Content.Text())...)
	}
	return strings.Join(all, " ")
}

func TestACutPartsNoCallFromItsResultsAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, size := newChat(t), rapid.SampledFrom([]int{10, 1, 100, 5000})
		var starts []int // of the turns, inside which no cut may fall
		for range rapid.IntRange(1, 10).Draw(t, "turns") {
			starts = append(starts, len(c.Entries()))
			role := rapid.SampledFrom([]llm.Role{llm.RoleAssistant, llm.RoleUser}).Draw(t, "role")
			c.add(sized(role, "x", size.Draw(t, "size")))
			for role == llm.RoleAssistant && rapid.Bool().Draw(t, "a result") {
				if rapid.Bool().Draw(t, "a notice before it") {
					c.add(sized(llm.RoleCustom, "x", 1))
				}
				c.add(sized(llm.RoleToolResult, "x", size.Draw(t, "size")))
			}
		}
		items, keepRecent := c.Context(), rapid.IntRange(0, 400).Draw(t, "keep")
		want := starts[len(starts)-1]
		if at := slices.IndexFunc(starts, func(start int) bool { return compaction.Estimate(items[start:]) <= keepRecent }); at >= 0 {
			want = starts[at]
		}
		if want == 0 {
			_, err := compaction.Divide(items, keepRecent)
			require.ErrorIs(t, err, compaction.ErrNothing)
			return
		}
		require.Equal(t, items[:want], c.compact(keepRecent, "notes").Old)
		require.Equal(t, session.Messages(items[want:]), session.Messages(c.Context()[1:]))
	})
}

func TestAFailedReplyDoesNotStandInForTheLastPrompt(t *testing.T) {
	c := newChat(t, sized(llm.RoleUser, "old", 10), sized(llm.RoleUser, "prompt", 500), &llm.Message{Role: llm.RoleAssistant, StopReason: llm.StopError})
	assert.Equal(t, "old", words(c.compact(100, "notes").Old))
}

func TestASecondCompactionTakesInWhatTheFirstKeptAndNoOtherBranch(t *testing.T) {
	c := newChat(t, calls("read", "a.go"), calls("read", "b.go"), sized(llm.RoleUser, "one", 100), sized(llm.RoleUser, "two", 100))
	assert.Equal(t, "one", words(c.compact(100, "first").Old))
	_, err := compaction.Divide(c.Context(), 100)
	require.ErrorIs(t, err, compaction.ErrNothing)

	fork := c.Leaf()
	c.add(sized(llm.RoleUser, "abandoned", 100), calls("write", "abandoned.go"))
	c.MoveTo(fork)
	c.add(calls("edit", "b.go"), sized(llm.RoleUser, "three", 100), sized(llm.RoleUser, "four", 100))
	plan := c.compact(100, "second")
	assert.Equal(t, "first", plan.Earlier)
	assert.Equal(t, "two three", words(plan.Old))
	assert.Equal(t, protocol.Files{Read: []string{"a.go"}, Modified: []string{"b.go"}}, plan.Files)
	assert.Equal(t, "second four", words(c.Context()))
}

func TestDivideAllKeepsOnlyUnansweredPrompts(t *testing.T) {
	c := newChat(t, sized(llm.RoleUser, "one", 1), calls("read", "a"), sized(llm.RoleToolResult, "huge", 1e5))
	plan, err := compaction.DivideAll(c.Context())
	require.NoError(t, err)
	assert.Empty(t, plan.FirstKeptID)
	c.add(sized(llm.RoleUser, "steer", 1))
	plan, err = compaction.DivideAll(c.Context())
	require.NoError(t, err)
	assert.Equal(t, "one huge", words(plan.Old))
	assert.Equal(t, c.Leaf().ID, plan.FirstKeptID)
}

func TestSizeTrustsOnlyACountThatStillHolds(t *testing.T) {
	const overhead = 7
	reply := func(reason llm.StopReason, usage *llm.Usage) *llm.Message {
		message := sized(llm.RoleAssistant, "x", 10)
		message.StopReason, message.Usage = reason, usage
		return message
	}
	c := newChat(t, sized(llm.RoleSystem, "never sent", 50), sized(llm.RoleUser, "x", 100))
	expect := func(want int, wantCounted bool) {
		t.Helper()
		size, counted := compaction.Size(c.Context(), overhead)
		assert.Equal(t, want, size)
		assert.Equal(t, wantCounted, counted)
	}
	c.add(reply(llm.StopDone, nil), reply(llm.StopDone, &llm.Usage{}), reply(llm.StopDone, &llm.Usage{Output: 3}))
	expect(overhead+130, false)

	c.add(reply(llm.StopDone, &llm.Usage{Input: 1000, CacheRead: 8000, Output: 1}), reply(llm.StopAborted, &llm.Usage{Input: 1}))
	expect(9001+10, true)

	c.compact(20, "four")
	expect(overhead+1+20, false)

	c.add(sized(llm.RoleUser, "x", 400))
	edited := c.Leaf()
	c.add(reply(llm.StopDone, &llm.Usage{Input: 500}))
	expect(500, true)

	require.NoError(t, c.Append(session.Omission(edited)))
	expect(overhead+1+30, false)
}

func TestLimitsLeaveRoomToWorkInAnyWindow(t *testing.T) {
	assert.Equal(t, compaction.Limits{Threshold: 183_616, KeepRecent: 20_000}, compaction.LimitsFor(200_000, 16384, 20_000))
	assert.Equal(t, 100_000, compaction.LimitsFor(1_000_000, 900_000, 20_000).Threshold)
	for _, window := range []int{2048, 16384, 16385, 20_000, 32_000, 32768} {
		limits := compaction.LimitsFor(window, 16384, 20_000)
		assert.GreaterOrEqual(t, limits.Threshold, window/2, window)
		assert.LessOrEqual(t, limits.KeepRecent, limits.Threshold/2, window)
	}
}
