package compaction_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/agent/compaction"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

func TestWhatWasReadCountsUnderItsFile(t *testing.T) {
	read, result := calls("read", "a.go"), sized(llm.RoleToolResult, "package", 300)
	read.Content[0].ID, result.ToolCallID, result.ToolName = "1", "1", "read"
	output := sized(llm.RoleToolResult, "ok", 50)
	output.ToolName = "bash"

	var parts compaction.Parts
	parts.AddMessages([]session.Item{
		{Message: sized(llm.RoleUser, "look", 10)}, {Message: read}, {Message: result}, {Message: output}, {Message: sized(llm.RoleUser, "more", 30)},
	})
	assert.Subset(t, parts.List, []protocol.ContextPart{
		{Group: "messages", Name: "yours", Tokens: 40},
		{Group: "files", Name: "a.go", Tokens: 300},
		{Group: "messages", Name: "bash results", Tokens: 50},
	})
}

func TestPartsScaleToTheProvidersCount(t *testing.T) {
	var parts compaction.Parts
	parts.ScaleTo(100)
	parts.Add("prompt", "base", 10)
	parts.Add("tools", "unused", 0)
	parts.Add("tools", "read", 30)
	parts.ScaleTo(100)
	assert.Equal(t, []protocol.ContextPart{{Group: "prompt", Name: "base", Tokens: 25}, {Group: "tools", Name: "read", Tokens: 75}}, parts.List)
}
