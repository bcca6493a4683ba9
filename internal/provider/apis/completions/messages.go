package completions

import (
	"slices"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

// bridge stands between results and a user message for the servers that want the model to speak there.
const bridge = `,{"role":"assistant","content":"I have read the results."}`

func (e *encoder) body() *wire.Body {
	body := wire.NewBody(e.fields, "messages")
	if e.req.System != "" {
		role := wire.SystemRole(e.req.Model, e.DeveloperRole)
		body.Add(wire.Encode(e.marked(wire.Object{"role": role, "content": e.req.System})))
	}
	afterResults := false
	beforeUser := func() {
		if afterResults && e.NeedsBridge {
			body.Add(wire.Items(bridge))
		}
		afterResults = false
	}
	for turn := range wire.Turns(e.req.Messages) {
		if turn[0].Role == llm.RoleUser {
			beforeUser()
		}
		var images []wire.Items
		for _, m := range turn {
			own, apart := wire.Cached(e.req, m, e.message)
			if e.mark != nil && m == e.req.Messages[len(e.req.Messages)-1] && m.Role != llm.RoleAssistant {
				unmarked, _ := e.message(m)
				own = wire.Encode(e.marked(unmarked[0].(wire.Object)))
			}
			body.Add(own)
			if len(apart) > 0 {
				images = append(images, apart)
			}
		}
		afterResults = turn[0].Role == llm.RoleToolResult
		if images != nil {
			beforeUser()
			body.AddTurn("user", "content",
				slices.Insert(images, 0, wire.Encode(textPart(wire.ImagesCaption(turn...))))...)
		}
	}
	body.Close()
	return body
}

// marked puts the request's cache mark, if it has one, on the last text of a message.
func (e *encoder) marked(message wire.Object) wire.Object {
	if e.mark == nil {
		return message
	}
	if text, ok := message["content"].(string); ok {
		message["content"] = []any{textPart(text)}
	}
	for _, part := range slices.Backward(message["content"].([]any)) {
		if part := part.(wire.Object); part["type"] == "text" {
			part["cache_control"] = e.mark
			break
		}
	}
	return message
}

func (e *encoder) message(m *llm.Message) (own, images []any) {
	switch m.Role {
	case llm.RoleAssistant:
		return e.assistant(m), nil
	case llm.RoleToolResult:
		result := wire.Object{"role": "tool", "tool_call_id": m.ToolCallID, "content": wire.ResultText(m)}
		if e.NeedsResultName {
			result["name"] = m.ToolName
		}
		return []any{result}, parts(m.Content.Of(llm.BlockImage))
	default:
		return []any{wire.Object{"role": "user", "content": parts(m.Content)}}, nil
	}
}

func (e *encoder) assistant(m *llm.Message) []any {
	var texts, thoughts []string
	var calls []any
	for _, b := range m.Content {
		switch {
		case b.Type == llm.BlockToolCall:
			calls = append(calls, callOf(b))
		case !wire.IsBlank(b.Thinking):
			thoughts = append(thoughts, b.Thinking)
		case !wire.IsBlank(b.Text):
			texts = append(texts, b.Text)
		}
	}
	if e.NeedsThinkingAsText {
		texts = append(thoughts, texts...)
		thoughts = nil
	}
	if texts == nil && calls == nil {
		return nil
	}
	// Content is one string, because some models imitate the syntax of a list of parts.
	message := wire.Object{"role": "assistant", "content": nil}
	if texts != nil || e.NeedsContent || e.NeedsBridge {
		message["content"] = strings.Join(texts, "\n\n")
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	if e.NeedsReasoningContent && e.req.Model.Reasoning {
		message["reasoning_content"] = ""
	}
	replayReasoning(message, m, strings.Join(thoughts, "\n"))
	return []any{message}
}

func callOf(b llm.Block) any {
	return struct {
		Function function `json:"function"`
		ID       string   `json:"id"`
		Type     string   `json:"type"`
		callExtras
	}{function{b.Name, string(wire.Arguments(b))}, b.ID, "function", extrasOf(b)}
}

func parts(content llm.Content) []any {
	var parts []any
	for _, b := range content {
		if b.Type == llm.BlockImage {
			parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.Object{"url": wire.DataURL(b)}})
		} else {
			parts = append(parts, textPart(b.Text))
		}
	}
	return parts
}

func textPart(text string) wire.Object { return wire.Object{"type": "text", "text": text} }
