package scripted

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

const (
	mistralFields = `model messages stream max_tokens temperature top_p stop random_seed metadata response_format tools
		tool_choice presence_penalty frequency_penalty n prediction parallel_tool_calls reasoning_effort prompt_mode
		guardrails prompt_cache_key service_tier safe_prompt`
	mistralCallID = 9
)

// mistral frames its replies as Chat Completions does.
type mistral struct{ completions }

type mistralPart struct {
	Type     string        `json:"type"`
	Text     string        `json:"text"`
	ImageURL string        `json:"image_url"`
	Thinking []mistralPart `json:"thinking"`
}

type mistralMessage struct {
	Role       string                `json:"role"`
	Content    parts[mistralPart]    `json:"content"`
	ToolCalls  []completionsFunction `json:"tool_calls"`
	ToolCallID string                `json:"tool_call_id"`
	Name       string                `json:"name"`
	Prefix     bool                  `json:"prefix"`
	Unknown    jsonx.Value           `json:",embed"`
}

func (d mistral) parse(req *Request) error {
	messages, err := parseChat[mistralMessage](req, mistralFields)
	if err != nil {
		return err
	}
	previous := ""
	for i, m := range messages {
		if m.Role == roleUser && previous == roleTool || m.Role == "system" && previous != "" {
			return fmt.Errorf("unexpected role %q after role %q", m.Role, previous)
		}
		if err := d.message(req, m); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
		previous = m.Role
	}
	if previous == roleAssistant {
		return errors.New("expected last role user or tool")
	}
	return nil
}

func (mistral) message(req *Request, in mistralMessage) error {
	m := Message{Role: in.Role, CallID: in.ToolCallID}
	for _, part := range in.Content {
		switch {
		case part.Type == "text":
			addLine(&m.Text, part.Text)
		case part.Type == "image_url" && (in.Role == roleUser || in.Role == roleTool):
			req.addImageURL(&m, part.ImageURL)
		case part.Type == "thinking" && in.Role == roleAssistant:
			for _, thought := range part.Thinking {
				addLine(&m.Thinking, thought.Text)
			}
		default:
			return fmt.Errorf("a part of type %q is not valid for role %q", part.Type, in.Role)
		}
	}
	for _, call := range in.ToolCalls {
		if err := m.addCall(call.ID, mistralCallID, call.Function.Name, []byte(call.Function.Arguments)); err != nil {
			return err
		}
		if len(call.ID) != mistralCallID || !isIdentifier(call.ID) || strings.ContainsAny(call.ID, "_-") {
			return fmt.Errorf("tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9", call.ID)
		}
	}
	switch {
	case len(in.Unknown) > 0:
		return fmt.Errorf("extra inputs are not permitted: %s", in.Unknown)
	case len(in.Content) == 0 && len(m.Calls) == 0:
		return errors.New("a message must have either content or tool_calls")
	case in.Role == "system":
		req.System = m.Text
	case slices.Contains([]string{roleUser, roleAssistant, roleTool}, in.Role):
		req.Messages = append(req.Messages, m)
	default:
		return fmt.Errorf("unknown role %q", in.Role)
	}
	return nil
}

func (mistral) failure(status int, message string) object {
	if status == http.StatusUnauthorized {
		return object{"detail": "Unauthorized"}
	}
	return object{"object": "error", "message": message, "type": "invalid_request_error", "param": nil, "code": nil}
}

func (d mistral) overflow() object {
	return d.failure(http.StatusBadRequest,
		"Prompt contains 140000 tokens and 0 draft tokens, too large for model with 131072 maximum context length")
}

func (d mistral) content(r *reply) {
	d.delta(r, object{"role": roleAssistant, "content": ""}, nil)
	for piece := range r.pieces(r.Thinking) {
		thought := object{"type": "thinking", "thinking": []object{{"type": "text", "text": piece}}}
		d.delta(r, object{"content": []object{thought}}, nil)
	}
	for piece := range r.pieces(r.Text) {
		d.delta(r, object{"content": piece}, nil)
	}
}

// finish sends the calls whole, in one chunk with the reason and the usage.
func (d mistral) finish(r *reply) {
	delta := object{"content": ""}
	var calls []object
	for i, call := range r.Calls {
		id := cmp.Or(call.ID, fmt.Sprintf("%s%02x", r.serial, i))
		calls = append(calls, object{
			"id": id, "index": i, "function": object{"name": call.Name, "arguments": call.arguments()},
		})
		delta["tool_calls"] = calls
	}
	d.chunk(r, object{
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": r.reason("stop", "tool_calls", "length")}},
		"usage": object{
			"prompt_tokens": r.Usage.prompt(), "completion_tokens": r.Usage.Output,
			"total_tokens":          r.Usage.prompt() + r.Usage.Output,
			"prompt_tokens_details": object{"cached_tokens": r.Usage.CacheRead},
		},
	})
	r.write("data: [DONE]\n\n")
}
