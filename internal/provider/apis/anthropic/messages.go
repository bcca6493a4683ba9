package anthropic

import (
	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

func (e *encoder) body() *wire.Body {
	body := wire.NewBody(e.fields, "messages")
	var role string
	var blocks, images []wire.Items
	for turn := range wire.Turns(e.req.Messages) {
		blocks, images = blocks[:0], images[:0]
		for _, m := range turn {
			own, apart := wire.Cached(e.req, m, e.message)
			blocks = append(blocks, own)
			images = append(images, apart)
		}
		role = "user"
		if turn[0].Role == llm.RoleAssistant {
			role = "assistant"
		}
		blocks = append(blocks, images...)
		body.AddTurn(role, "content", blocks...)
	}
	if e.mark != nil && role == "user" {
		body.AmendTurn("cache_control", e.mark)
	}
	body.Close()
	return body
}

// message returns the blocks of a message.
func (e *encoder) message(m *llm.Message) (own, images []any) {
	if m.Role != llm.RoleToolResult {
		return e.blocks(m.Content), nil
	}
	result := wire.Object{
		"type": "tool_result", "tool_use_id": m.ToolCallID, "is_error": m.IsError, "content": wire.ResultText(m),
	}
	switch pictures := m.Content.Of(llm.BlockImage); {
	case len(pictures) == 0:
	case m.IsError: // The API takes only text in an error.
		images = append([]any{text(wire.ImagesCaption(m))}, e.blocks(pictures)...)
	default:
		result["content"] = e.blocks(m.Content)
	}
	return []any{result}, images
}

func (e *encoder) blocks(content llm.Content) []any { return wire.Blocks(content, e.block) }

func (e *encoder) block(b llm.Block) wire.Object {
	switch b.Type {
	case llm.BlockImage:
		return wire.Object{
			"type": "image", "source": wire.Object{"type": "base64", "media_type": b.MimeType, "data": b.Data},
		}
	case llm.BlockToolCall:
		return wire.Object{"type": "tool_use", "id": b.ID, "name": b.Name, "input": wire.Arguments(b)}
	case llm.BlockThinking:
		switch {
		case b.Redacted:
			return wire.Object{"type": "redacted_thinking", "data": b.ThinkingSignature}
		case b.ThinkingSignature != "" || e.EmptySignatures && !wire.IsBlank(b.Thinking):
			return wire.Object{"type": "thinking", "thinking": b.Thinking, "signature": b.ThinkingSignature}
		default:
			return text(b.Thinking)
		}
	default:
		return text(b.Text)
	}
}

// text returns a text block, or nil for one that the API would refuse.
func text(s string) wire.Object {
	if wire.IsBlank(s) {
		return nil
	}
	return wire.Object{"type": "text", "text": s}
}
