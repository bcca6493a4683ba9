// Package mistral speaks Mistral's chat API. Its replies are those of Chat Completions, but it refuses any field
// that it does not know, and takes thinking back as content.
package mistral

import (
	"net/http"
	"strings"

	"archimedes/internal/provider/apis/completions"
	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

// bridge stands between results and a user message, where the API wants the model to speak.
const bridge = `,{"role":"assistant","content":"I have read the results."}`

// Codec is the wire.Codec of the API.
func Codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	fields, header := wire.Object{"model": req.Model.ID, "stream": true}, http.Header{"Accept": {"text/event-stream"}}
	if limit := wire.OutputLimit(req, 0); limit > 0 {
		fields["max_tokens"] = limit
	}
	if key := wire.CacheKey(req); key != "" {
		fields["prompt_cache_key"] = key
		header.Set("X-Affinity", key)
	}
	if len(req.Tools) > 0 {
		fields["tools"] = wire.Declare(req, func() []wire.Object { return tools(req.Tools) })
	}
	addThinking(fields, req)
	return &wire.Exchange{
		// The base URL is the bare host, but the one for Chat Completions is what people know.
		BaseURL: strings.TrimSuffix(strings.TrimRight(wire.BaseURL(req), "/"), "/v1"), Path: "v1/chat/completions",
		Header: header, Body: body(fields, req), Decoder: completions.NewDecoder(reply),
	}, nil
}

func tools(declared []llm.Tool) (tools []wire.Object) {
	for _, tool := range declared {
		function := wire.Object{"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters}
		tools = append(tools, wire.Object{"type": "function", "function": function})
	}
	return tools
}

// addThinking names an effort for a model with a map of levels. The models before those have one switch.
func addThinking(fields wire.Object, req *llm.Request) {
	levels := req.Model.ThinkingLevelMap
	switch word := levels[req.Thinking]; {
	case !req.Model.Reasoning:
	case word != nil:
		fields["reasoning_effort"] = *word
	case !wire.Thinks(req):
	case len(levels) > 0:
		fields["reasoning_effort"] = "high" // the one that they all have
	default:
		fields["prompt_mode"] = "reasoning"
	}
}

func body(fields wire.Object, req *llm.Request) *wire.Body {
	body := wire.NewBody(fields, "messages")
	if req.System != "" {
		body.Add(wire.Encode(wire.Object{"role": "system", "content": req.System}))
	}
	for i, m := range req.Messages {
		if i > 0 && m.Role == llm.RoleUser && req.Messages[i-1].Role == llm.RoleToolResult {
			body.Add(wire.Items(bridge))
		}
		body.Add(wire.Cached(req, m, message))
	}
	body.Close()
	return body
}

func message(m *llm.Message) (own, images []any) {
	out := wire.Object{"role": string(m.Role)}
	content := m.Content
	if m.Role == llm.RoleToolResult {
		out = wire.Object{"role": "tool", "tool_call_id": m.ToolCallID, "name": m.ToolName}
		content = append(llm.Content{llm.Text(wire.ResultText(m))}, m.Content.Of(llm.BlockImage)...)
	}
	var parts, calls []wire.Object
	for _, b := range content {
		switch {
		case b.Type == llm.BlockToolCall:
			function := wire.Object{"name": b.Name, "arguments": string(wire.Arguments(b))}
			calls = append(calls, wire.Object{"id": b.ID, "type": "function", "function": function})
		case b.Type == llm.BlockImage:
			parts = append(parts, wire.Object{"type": "image_url", "image_url": wire.DataURL(b)})
		case !wire.IsBlank(b.Thinking):
			parts = append(parts, wire.Object{"type": "thinking", "thinking": []any{text(b.Thinking)}})
		case !wire.IsBlank(b.Text):
			parts = append(parts, text(b.Text))
		}
	}
	if parts != nil {
		out["content"] = parts
	}
	if calls != nil {
		out["tool_calls"] = calls
	}
	return []any{out}, nil
}

func text(s string) wire.Object { return wire.Object{"type": "text", "text": s} }
