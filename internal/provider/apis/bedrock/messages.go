package bedrock

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func (e *encoder) body(fields wire.Object) *wire.Body {
	body := wire.NewBody(fields, "messages")
	var blocks, images []wire.Items
	for turn := range wire.Turns(e.req.Messages) {
		blocks, images = blocks[:0], images[:0]
		for _, m := range turn {
			own, apart := e.encode(m)
			blocks = append(blocks, own)
			images = append(images, apart)
		}
		blocks = append(blocks, images...)
		role := "user"
		switch last := turn[len(turn)-1]; {
		case last.Role == llm.RoleAssistant:
			role = "assistant"
		case last == e.req.Messages[len(e.req.Messages)-1]:
			blocks = append(blocks, wire.Encode(e.cachePoint...))
		}
		body.AddTurn(role, "content", blocks...)
	}
	body.Close()
	return body
}

// encode returns the blocks of a message. Bedrock refuses calls and results in a request that declares no tools, so
// there they become text.
func (e *encoder) encode(m *llm.Message) (own, images wire.Items) {
	if len(e.req.Tools) > 0 {
		return wire.Cached(e.req, m, e.message)
	}
	var told llm.Content
	if m.Role == llm.RoleToolResult {
		told = llm.Content{llm.Text(fmt.Sprintf("(The result of %s:)", m.ToolName))}
	}
	for _, b := range m.Content {
		if b.Type == llm.BlockToolCall {
			b = llm.Text(fmt.Sprintf("(Called %s with %s)", b.Name, wire.Arguments(b)))
		}
		if b.Type != llm.BlockThinking {
			told = append(told, b)
		}
	}
	return wire.Encode(e.blocks(told)...), nil
}

func (e *encoder) message(m *llm.Message) (own, images []any) {
	if m.Role != llm.RoleToolResult {
		return e.blocks(m.Content), nil
	}
	result := wire.Object{"toolUseId": m.ToolCallID, "content": []any{text(wire.ResultText(m))}}
	switch pictures := m.Content.Of(llm.BlockImage); {
	case len(pictures) == 0:
	case m.IsError || !e.hasRichResults(): // Claude takes only text in an error.
		images = append([]any{text(wire.ImagesCaption(m))}, e.blocks(pictures)...)
	default:
		result["content"] = e.blocks(m.Content)
	}
	if e.hasRichResults() {
		result["status"] = "success"
		if m.IsError {
			result["status"] = "error"
		}
	}
	return []any{wire.Object{"toolResult": result}}, images
}

func (e *encoder) blocks(content llm.Content) []any { return wire.Blocks(content, e.block) }

func (e *encoder) block(b llm.Block) wire.Object {
	switch b.Type {
	case llm.BlockImage:
		format := strings.TrimPrefix(b.MimeType, "image/")
		return wire.Object{"image": wire.Object{"format": format, "source": wire.Object{"bytes": b.Data}}}
	case llm.BlockToolCall:
		return wire.Object{"toolUse": wire.Object{
			"toolUseId": b.ID, "name": b.Name, "input": document(wire.Arguments(b)),
		}}
	case llm.BlockThinking:
		return e.reasoning(b)
	default:
		return text(b.Text)
	}
}

func (e *encoder) reasoning(b llm.Block) wire.Object {
	reasoning := wire.Object{"text": b.Thinking}
	switch {
	case !e.ReplaysReasoning:
		return nil
	case b.Redacted:
		data, err := base64.StdEncoding.DecodeString(b.ThinkingSignature)
		if err != nil || len(data) == 0 {
			return nil
		}
		return wire.Object{"reasoningContent": wire.Object{"redactedContent": data}}
	case b.ThinkingSignature != "" && (e.is("claude") || e.is("application-inference-profile")):
		reasoning["signature"] = b.ThinkingSignature // Other makers' models refuse the field.
	case e.is("claude"):
		return text(b.Thinking)
	case wire.IsBlank(b.Thinking):
		return nil
	}
	return wire.Object{"reasoningContent": wire.Object{"reasoningText": reasoning}}
}

// text returns a text block, or nil for one that the API would refuse.
func text(s string) wire.Object {
	if wire.IsBlank(s) {
		return nil
	}
	return wire.Object{"text": s}
}

// document leaves out the members without a name, which a model may write and Bedrock refuses to take back.
func document(value jsonx.Value) jsonx.Value {
	var members map[string]jsonx.Value
	var elements []jsonx.Value
	switch {
	case !bytes.Contains(value, []byte(`"":`)):
	case jsonx.Unmarshal(value, &members) == nil:
		delete(members, "")
		for name, member := range members {
			members[name] = document(member)
		}
		return jsonx.MustMarshal(members)
	case jsonx.Unmarshal(value, &elements) == nil:
		for i, element := range elements {
			elements[i] = document(element)
		}
		return jsonx.MustMarshal(elements)
	}
	return value
}
