package scripted

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"archimedes/internal/sys/jsonx"
)

const (
	anthropicFields = `model messages max_tokens stream system tools tool_choice thinking output_config metadata
		temperature top_p top_k stop_sequences service_tier cache_control fallbacks`
	maxAnthropicCallID = 64
	maxCacheMarks      = 4
	minThinkingBudget  = 1024
)

type anthropic struct{}

type anthropicRequest struct {
	Model     string                `json:"model"`
	MaxTokens int                   `json:"max_tokens"`
	Stream    bool                  `json:"stream"`
	System    parts[anthropicBlock] `json:"system"`
	Tools     []anthropicBlock      `json:"tools"`
	Thinking  struct {
		Type    string `json:"type"`
		Budget  int    `json:"budget_tokens"`
		Binding struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	} `json:"thinking"`
	Messages []struct {
		Role    string                `json:"role"`
		Content parts[anthropicBlock] `json:"content"`
	} `json:"messages"`
}

// anthropicBlock is a block of content or a tool.
type anthropicBlock struct {
	Type      string                `json:"type"`
	Text      string                `json:"text"`
	Thinking  string                `json:"thinking"`
	Signature string                `json:"signature"`
	ID        string                `json:"id"`
	Name      string                `json:"name"`
	Input     jsonx.Value           `json:"input"`
	Schema    jsonx.Value           `json:"input_schema"`
	ToolUseID string                `json:"tool_use_id"`
	IsError   bool                  `json:"is_error"`
	Content   parts[anthropicBlock] `json:"content"`
	CacheMark jsonx.Value           `json:"cache_control"`
	Source    struct {
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
}

func (a anthropic) parse(req *Request) error {
	if req.Header.Get("Anthropic-Version") == "" {
		return errors.New("the anthropic-version header is required")
	}
	var body anthropicRequest
	if err := req.decode(&body, anthropicFields); err != nil {
		return err
	}
	if err := body.checkSettings(); err != nil {
		return err
	}
	req.Model = body.Model
	if err := body.checkThinking(req); err != nil {
		return err
	}
	var system Message
	for _, block := range body.System {
		if err := a.block(req, &system, block); err != nil {
			return fmt.Errorf("system: %w", err)
		}
	}
	req.System = system.Text
	for _, tool := range body.Tools {
		if err := req.declare(tool.Name, tool.Schema); err != nil {
			return err
		}
	}
	for i, m := range body.Messages {
		blocks, err := body.unbind(req, m.Content)
		if err == nil {
			err = a.message(req, m.Role, blocks)
		}
		if err != nil {
			return fmt.Errorf("messages.%d: %w", i, err)
		}
	}
	return nil
}

func (b *anthropicRequest) checkSettings() error {
	marks := cacheMarks(b.System) + cacheMarks(b.Tools)
	for _, m := range b.Messages {
		marks += cacheMarks(m.Content)
	}
	switch {
	case !b.Stream || b.MaxTokens < 1:
		return errors.New("stream and max_tokens are required")
	case marks > maxCacheMarks:
		return fmt.Errorf("%d blocks have cache_control; at most %d may", marks, maxCacheMarks)
	case b.Thinking.Type == "enabled" && (b.Thinking.Budget < minThinkingBudget || b.Thinking.Budget >= b.MaxTokens):
		return fmt.Errorf("budget_tokens must be at least %d and under max_tokens", minThinkingBudget)
	}
	return nil
}

func cacheMarks(blocks []anthropicBlock) int {
	marks := 0
	for _, block := range blocks {
		if block.CacheMark != nil {
			marks++
		}
		marks += cacheMarks(block.Content)
	}
	return marks
}

func (a anthropic) message(req *Request, role string, blocks []anthropicBlock) error {
	if role != roleUser && role != roleAssistant {
		return fmt.Errorf("unknown role %q", role)
	}
	if len(blocks) == 0 {
		return errors.New("content is empty")
	}
	for ; role == roleUser && len(blocks) > 0 && blocks[0].Type == "tool_result"; blocks = blocks[1:] {
		if err := a.result(req, blocks[0]); err != nil {
			return err
		}
	}
	if len(blocks) == 0 {
		return nil
	}
	m := Message{Role: role}
	for _, block := range blocks {
		if err := a.block(req, &m, block); err != nil {
			return err
		}
	}
	req.Messages = append(req.Messages, m)
	return nil
}

func (a anthropic) result(req *Request, result anthropicBlock) error {
	m := Message{Role: roleTool, CallID: result.ToolUseID}
	for _, block := range result.Content {
		// A result's bare string may be blank, unlike a block.
		if len(result.Content) == 1 && block.Type == "text" {
			m.Text = block.Text
		} else if err := a.block(req, &m, block); err != nil {
			return err
		}
	}
	if result.IsError && (m.Text == "" || m.Images > 0) {
		return errors.New("a result with is_error must hold text, and only text")
	}
	req.Messages = append(req.Messages, m)
	return nil
}

func (anthropic) block(req *Request, m *Message, block anthropicBlock) error {
	switch byModel := m.Role == roleAssistant; {
	case block.Type == "text":
		if strings.TrimSpace(block.Text) == "" {
			return errors.New("a text block is empty")
		}
		addLine(&m.Text, block.Text)
	case block.Type == "image" && !byModel:
		req.addImage(m, block.Source.MediaType, block.Source.Data)
	case block.Type == "thinking" && byModel:
		if block.Signature != req.sign(block.Thinking) {
			return errors.New("invalid signature in thinking block")
		}
		addLine(&m.Thinking, block.Thinking)
	case block.Type == "tool_use" && byModel:
		if !isIdentifier(block.ID) {
			return fmt.Errorf("call id %q does not match ^[a-zA-Z0-9_-]+$", block.ID)
		}
		return m.addCall(block.ID, maxAnthropicCallID, block.Name, block.Input)
	default:
		return fmt.Errorf("a block of type %q is not valid here", block.Type)
	}
	return nil
}

func (anthropic) failure(status int, message string) object {
	kind := "invalid_request_error"
	if status == http.StatusUnauthorized {
		kind = "authentication_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func (a anthropic) overflow() object {
	return a.failure(http.StatusBadRequest, "prompt is too long: 213462 tokens > 200000 maximum")
}

func (anthropic) content(r *reply) {
	r.event("message_start", object{"message": object{
		"id": "msg_" + r.serial, "type": "message", "role": roleAssistant, "model": r.req.Model, "content": []any{},
		"usage": object{
			"input_tokens": r.Usage.Input, "output_tokens": 1,
			"cache_read_input_tokens": r.Usage.CacheRead, "cache_creation_input_tokens": r.Usage.CacheWrite,
		},
	}})
	index := 0
	delta := func(kind, field, text string) {
		r.event("content_block_delta", object{"index": index, "delta": object{"type": kind, field: text}})
	}
	block := func(start object, kind, field, text string) {
		r.event("content_block_start", object{"index": index, "content_block": start})
		for piece := range r.pieces(text) {
			delta(kind, field, piece)
		}
		if field == "thinking" {
			delta("signature_delta", "signature", r.req.sign(text)+binding(r.req))
		}
		r.event("content_block_stop", object{"index": index})
		index++
	}
	if r.Thinking != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", r.Thinking)
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", r.Text)
	}
	for i, call := range r.Calls {
		start := object{"type": "tool_use", "id": r.callID("toolu", i), "name": call.Name, "input": object{}}
		block(start, "input_json_delta", "partial_json", call.arguments())
	}
}

func (anthropic) finish(r *reply) {
	r.event("message_delta", object{
		"delta": object{"stop_reason": r.reason("end_turn", "tool_use", "max_tokens"), "stop_sequence": nil},
		"usage": object{"output_tokens": r.Usage.Output},
	})
	r.event("message_stop", object{})
}

func (anthropic) streamError(r *reply) {
	r.event("error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
}

func (anthropic) ping(r *reply) { r.event("ping", object{}) }
