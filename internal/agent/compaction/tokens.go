// Package compaction decides which messages give way to a summary, and has a model write it.
package compaction

import (
	"slices"

	"archimedes/internal/store/session"
	"archimedes/llm"
)

const (
	bytesPerToken = 4
	imageTokens   = 1200
)

// TextTokens guesses the tokens in so many bytes of text.
func TextTokens(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

// Estimate guesses the tokens of messages from their size.
func Estimate(items []session.Item) (tokens int) {
	for _, item := range items {
		tokens += messageTokens(item.Message)
	}
	return tokens
}

// isSent reports whether a message reaches the model at all.
func isSent(m *llm.Message) bool {
	return !m.ExcludeFromContext && m.StopReason != llm.StopError && m.Role != llm.RoleSystem
}

func messageTokens(message *llm.Message) int {
	if !isSent(message) {
		return 0
	}
	bytes, images := len(message.Brief)+len(message.Summary)+len(message.Command)+len(message.Output), 0
	for i := range message.Content {
		block := &message.Content[i]
		bytes += len(block.Text) + len(block.Thinking) + len(block.Name) + len(block.Arguments)
		if block.Type == llm.BlockImage {
			images++
		}
	}
	return TextTokens(bytes) + images*imageTokens
}

// Size returns the tokens of the next request: the provider's last count, and an estimate for what came after.
// Where there is no count that still holds it estimates everything, with overhead for the system prompt
// and tools, and reports false.
func Size(items []session.Item, overhead int) (tokens int, counted bool) {
	for _, item := range slices.Backward(items) {
		if !item.Stale && countsInput(item.Message) {
			return tokens + item.Message.Usage.Tokens(), true
		}
		tokens += messageTokens(item.Message)
	}
	return overhead + tokens, false
}

func countsInput(m *llm.Message) bool {
	return m.Role == llm.RoleAssistant && !m.Failed() && m.Usage != nil && m.Usage.Tokens() > m.Usage.Output
}

// Compacted reports whether a context starts with a summary.
func Compacted(items []session.Item) bool {
	return len(items) > 0 && items[0].Entry.Kind == session.KindCompaction
}
