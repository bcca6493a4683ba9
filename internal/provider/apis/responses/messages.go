package responses

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Sessions keep what the API wants back as Pi does: a reasoning item whole, as its block's signature; a message's
// id and phase as a textSignature; and the ids of a call and of its item joined by idSeparator.
const (
	idSeparator = "|"
	maxItemID   = 64
)

type textSignature struct {
	Version int    `json:"v"`
	ID      string `json:"id"`
	Phase   string `json:"phase,omitzero"`
}

func (e *encoder) body() *wire.Body {
	body := wire.NewBody(e.fields, "input")
	if e.req.System != "" {
		role := wire.SystemRole(e.req.Model, e.DeveloperRole)
		body.Add(wire.Encode(wire.Object{"role": role, "content": e.req.System}))
	}
	for _, m := range e.req.Messages {
		body.Add(wire.Cached(e.req, m, message))
	}
	body.Close()
	return body
}

func message(m *llm.Message) (own, images []any) {
	switch m.Role {
	case llm.RoleAssistant:
		return assistant(m.Content), nil
	case llm.RoleToolResult:
		id, _, _ := strings.Cut(m.ToolCallID, idSeparator)
		result := wire.Object{"type": "function_call_output", "call_id": id, "output": wire.ResultText(m)}
		if len(m.Content.Of(llm.BlockImage)) > 0 {
			result["output"] = parts(m.Content)
		}
		return []any{result}, nil
	default:
		return []any{wire.Object{"role": "user", "content": parts(m.Content)}}, nil
	}
}

func assistant(content llm.Content) []any {
	// The API refuses an item's id unless the reasoning that led to the item comes back too.
	keepIDs := !slices.ContainsFunc(content, func(b llm.Block) bool {
		return b.Type == llm.BlockThinking && !isSigned(b)
	})
	var items []any
	answered := 0
	for _, b := range content {
		switch {
		case b.Type == llm.BlockToolCall:
			items = append(items, callItem(b, keepIDs))
			answered = len(items)
		case b.Type == llm.BlockText:
			items = append(items, textItem(b, keepIDs))
			answered = len(items)
		case isSigned(b):
			items = append(items, jsonx.Value(b.ThinkingSignature))
		}
	}
	// It also refuses reasoning that led to nothing.
	return items[:answered]
}

func isSigned(thinking llm.Block) bool {
	item := jsonx.Value(thinking.ThinkingSignature)
	return item.Kind() == '{' && item.IsValid(jsonx.Options)
}

func callItem(b llm.Block, keepID bool) wire.Object {
	callID, itemID, _ := strings.Cut(b.ID, idSeparator)
	item := wire.Object{
		"type": "function_call", "status": "completed", "call_id": callID,
		"name": b.Name, "arguments": string(wire.Arguments(b)),
	}
	if keepID && strings.HasPrefix(itemID, "fc_") && len(itemID) <= maxItemID {
		item["id"] = itemID
	}
	return item
}

// textItem returns the item that the model wrote or, where there is no id for that, a plain message.
func textItem(b llm.Block, keepID bool) wire.Object {
	var signature textSignature
	if jsonx.Unmarshal([]byte(b.TextSignature), &signature) != nil {
		signature.ID = b.TextSignature // Older sessions hold the bare id.
	}
	if len(signature.ID) > maxItemID { // Copilot's are.
		signature.ID = fmt.Sprintf("msg_%.16x", sha256.Sum256([]byte(signature.ID)))
	}
	item := wire.Object{"type": "message", "role": "assistant", "content": b.Text}
	if keepID && signature.ID != "" {
		item["id"], item["status"] = signature.ID, "completed"
		item["content"] = []wire.Object{{"type": "output_text", "text": b.Text, "annotations": []any{}}}
	}
	if signature.Phase != "" {
		item["phase"] = signature.Phase
	}
	return item
}

func parts(content llm.Content) []wire.Object {
	parts := make([]wire.Object, len(content))
	for i, b := range content {
		if b.Type == llm.BlockImage {
			parts[i] = wire.Object{"type": "input_image", "detail": "auto", "image_url": wire.DataURL(b)}
		} else {
			parts[i] = wire.Object{"type": "input_text", "text": b.Text}
		}
	}
	return parts
}
