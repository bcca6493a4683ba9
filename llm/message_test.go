package llm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestMessagesKeepRequiredAndUnknownMembers(t *testing.T) {
	for _, stored := range []string{
		`{"role":"user","content":[{"type":"text","text":""},{"type":"image","data":"AA==","mimeType":"image/png"}],"timestamp":1}`,
		`{"role":"assistant","content":[],"stopReason":"aborted","endTurn":false,"timestamp":1}`,
		`{"role":"assistant","content":[{"type":"thinking","thinking":"","thinkingSignature":"s","redacted":true},` +
			`{"type":"toolCall","id":"c","name":"","arguments":{"n":1},"namespace":"x"}],"timestamp":1}`,
		`{"role":"toolResult","toolCallId":"c","toolName":"ls","content":[],"isError":false,"durationMs":3,"timestamp":1}`,
		`{"role":"bashExecution","command":"true","output":"","exitCode":0,"cancelled":false,"truncated":false,"timestamp":1}`,
		`{"role":"custom","customType":"x","content":[],"display":false,"timestamp":1}`,
		`{"role":"fromTheFuture","output":"kept","shape":[1],"timestamp":1}`,
	} {
		var message llm.Message
		require.NoError(t, jsonx.Unmarshal([]byte(stored), &message))
		assert.JSONEq(t, stored, string(jsonx.MustMarshal(&message)))
	}
}

func TestStringContentIsOneTextBlock(t *testing.T) {
	var message llm.Message
	require.NoError(t, jsonx.Unmarshal([]byte(`{"role":"user","content":"hi"}`), &message))
	assert.Equal(t, llm.Content{llm.Text("hi")}, message.Content)
}

func TestHighestMatchingTierPricesTheWholeRequest(t *testing.T) {
	prices := llm.Prices{Rates: llm.Rates{Input: 1, Output: 1}, Tiers: []llm.Tier{
		{InputTokensAbove: 2e6, Rates: llm.Rates{Input: 4, Output: 8, CacheRead: 1, CacheWrite: 5}},
		{InputTokensAbove: 1e6, Rates: llm.Rates{Input: 2}},
		{InputTokensAbove: 4e6, Rates: llm.Rates{Input: 100}},
	}}
	usage := llm.Usage{Input: 1e6, Output: 1e6, CacheRead: 1e6, CacheWrite: 2e6, CacheWrite1h: 1e6}
	prices.Bill(&usage)
	assert.Equal(t, llm.Cost{Input: 4, Output: 8, CacheRead: 1, CacheWrite: 13, Total: 26}, usage.Cost)
	assert.Equal(t, 5_000_000, usage.TotalTokens)
}

func TestClampPrefersTheNextLevelUp(t *testing.T) {
	model := &llm.Model{Reasoning: true, ThinkingLevelMap: map[llm.Level]*string{"off": nil, "medium": nil}}
	assert.Equal(t, llm.LevelMinimal, model.Clamp(llm.LevelOff))
	assert.Equal(t, llm.LevelHigh, model.Clamp(llm.LevelMedium))
	assert.Equal(t, llm.LevelHigh, model.Clamp(llm.LevelMax))
	assert.Equal(t, llm.LevelOff, new(llm.Model).Clamp(llm.LevelHigh))
}
