package acp

import (
	"context"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/llm"
	"archimedes/protocol"
)

// replay sends the active branch, ahead of the response to a load and of the updates that are held.
func (c *chat) replay(ctx context.Context) error {
	branch, err := fetch[protocol.Entries](ctx, c, new(protocol.GetBranch))
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, entry := range branch.Entries {
		if message := entry.AsMessage(); message != nil {
			c.replayMessage(message, sdk.MessageId(strconv.Itoa(i)))
		}
	}
	// A crash or a failed reply leaves calls without a result.
	for len(c.calls.open) > 0 {
		update, _ := c.calls.end(c.calls.open[0].modelsID, llm.Content{llm.Text("It has no result.")}, nil, true)
		c.write(update)
	}
	return nil
}

func (c *chat) replayMessage(message *llm.Message, id sdk.MessageId) {
	switch message.Role {
	case llm.RoleUser:
		for _, block := range message.Content {
			content := sdk.TextBlock(block.Text)
			if block.Type == llm.BlockImage {
				content = sdk.ImageBlock(block.Data, block.MimeType)
			}
			c.write(sdk.SessionUpdate{UserMessageChunk: &sdk.SessionUpdateUserMessageChunk{Content: content, MessageId: &id}})
		}
	case llm.RoleAssistant:
		for _, block := range message.Content {
			switch {
			case block.Type == llm.BlockToolCall:
				c.write(c.calls.start(block.ID, block.Name, block.Arguments))
			case block.Text != "":
				c.write(sdk.SessionUpdate{AgentMessageChunk: &sdk.SessionUpdateAgentMessageChunk{Content: sdk.TextBlock(block.Text), MessageId: &id}})
			case block.Thinking != "" && !block.Redacted:
				c.write(sdk.UpdateAgentThoughtText(block.Thinking))
			}
		}
	case llm.RoleToolResult:
		if update, ok := c.calls.end(message.ToolCallID, message.Content, message.Details, message.IsError); ok {
			c.write(update)
		}
	case llm.RoleBashExecution:
		c.write(sdk.UpdateUserMessageText(fenced("!" + message.Command + "\n" + message.Output)))
	case llm.RoleCompactionSummary:
		c.write(sdk.UpdateAgentMessageText("\n\n" + quoted(compacted)))
	case llm.RoleCustom:
		if message.Display {
			c.write(sdk.UpdateAgentMessageText("\n\n" + quoted(message.Content.Text())))
		}
	}
}
