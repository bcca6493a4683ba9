package scripted

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"archimedes/internal/sys/jsonx"
)

const (
	// OpenAI's fields, then those that compatible servers add.
	completionsFields = `model messages stream stream_options store max_tokens max_completion_tokens tools tool_choice
		parallel_tool_calls reasoning_effort verbosity prompt_cache_key prompt_cache_retention prompt_cache_options
		temperature top_p frequency_penalty presence_penalty seed stop n logit_bias metadata user response_format
		service_tier
		top_k min_p repetition_penalty priority provider providerOptions tool_stream thinking reasoning enable_thinking
		chat_template_kwargs chat_template_args thinking_token_budget thinking_budget thinking_budget_tokens`
	maxCompletionsCallID = 40
)

// openAIErrors is the error format of both of OpenAI's APIs.
type openAIErrors struct{}

func (openAIErrors) failure(status int, message string) object {
	var code any
	if status == http.StatusUnauthorized {
		code = "invalid_api_key"
	}
	return openAIError("invalid_request_error", code, message)
}

func openAIError(kind string, code any, message string) object {
	return object{"error": object{"type": kind, "code": code, "message": message, "param": nil}}
}

type completions struct{ openAIErrors }

type completionsFunction struct {
	ID       string `json:"id"`
	Function struct {
		Name       string      `json:"name"`
		Arguments  string      `json:"arguments"`
		Parameters jsonx.Value `json:"parameters"`
	} `json:"function"`
}

type completionsMessage struct {
	Role    string `json:"role"`
	Content parts[struct {
		Type  string `json:"type"`
		Text  string `json:"text"`
		Image struct {
			URL string `json:"url"`
		} `json:"image_url"`
	}] `json:"content"`
	ReasoningContent string                `json:"reasoning_content"`
	Reasoning        string                `json:"reasoning"`
	ToolCalls        []completionsFunction `json:"tool_calls"`
	ToolCallID       string                `json:"tool_call_id"`
}

// parseChat reads what Chat Completions and its dialects share, and returns the messages.
func parseChat[M any](req *Request, fields string) ([]M, error) {
	var body struct {
		Model    string                `json:"model"`
		Stream   bool                  `json:"stream"`
		Tools    []completionsFunction `json:"tools"`
		Messages []M                   `json:"messages"`
	}
	if err := req.decode(&body, fields); err != nil {
		return nil, err
	}
	if !body.Stream {
		return nil, errors.New("stream is required")
	}
	req.Model = body.Model
	for _, tool := range body.Tools {
		if err := req.declare(tool.Function.Name, tool.Function.Parameters); err != nil {
			return nil, err
		}
		if strings.Contains(req.Model, "kimi") && !isMoonshotFlavored(tool.Function.Parameters) {
			return nil, errors.New("tools.function.parameters is not a valid moonshot flavored json schema")
		}
	}
	return body.Messages, nil
}

func (c completions) parse(req *Request) error {
	messages, err := parseChat[completionsMessage](req, completionsFields)
	if err != nil {
		return err
	}
	for i, m := range messages {
		if err := c.message(req, m); err != nil {
			return fmt.Errorf("messages[%d]: %w", i, err)
		}
	}
	return nil
}

func (completions) message(req *Request, in completionsMessage) error {
	m := Message{Role: in.Role, CallID: in.ToolCallID, Thinking: cmp.Or(in.ReasoningContent, in.Reasoning)}
	for _, part := range in.Content {
		switch {
		case part.Type == "text":
			addLine(&m.Text, part.Text)
		case part.Type == "image_url" && in.Role == roleUser:
			req.addImageURL(&m, part.Image.URL)
		default:
			return fmt.Errorf("a part of type %q is not valid for role %q", part.Type, in.Role)
		}
	}
	if in.ToolCalls != nil && len(in.ToolCalls) == 0 {
		return errors.New("tool_calls is empty")
	}
	for _, call := range in.ToolCalls {
		if err := m.addCall(call.ID, maxCompletionsCallID, call.Function.Name,
			[]byte(call.Function.Arguments)); err != nil {
			return err
		}
	}
	if m.Text == "" && m.Images == 0 && len(m.Calls) == 0 {
		return errors.New("content is empty")
	}
	switch in.Role {
	case "system", "developer":
		if len(req.Messages) > 0 {
			return errors.New("a system message must come first")
		}
		addLine(&req.System, m.Text)
	case roleUser, roleAssistant, roleTool:
		req.Messages = append(req.Messages, m)
	default:
		return fmt.Errorf("unknown role %q", in.Role)
	}
	return nil
}

// isMoonshotFlavored wants each schema to have just one of type, anyOf and $ref.
func isMoonshotFlavored(raw jsonx.Value) bool {
	var schema struct {
		Type       jsonx.Value            `json:"type"`
		Ref        string                 `json:"$ref"`
		AnyOf      []jsonx.Value          `json:"anyOf"`
		Properties map[string]jsonx.Value `json:"properties"`
	}
	if unmarshal(raw, &schema) != nil || (schema.Type != nil) == (schema.AnyOf != nil || schema.Ref != "") {
		return false
	}
	inner := slices.AppendSeq(schema.AnyOf, maps.Values(schema.Properties))
	return !slices.ContainsFunc(inner, func(raw jsonx.Value) bool { return !isMoonshotFlavored(raw) })
}

func (completions) overflow() object {
	return openAIError("invalid_request_error", "context_length_exceeded",
		"This model's maximum context length is 128000 tokens. However, your messages resulted in 131072 tokens. "+
			"Please reduce the length of the messages.")
}

func (completions) chunk(r *reply, fields object) {
	fields["id"], fields["object"], fields["model"] = "chatcmpl-"+r.serial, "chat.completion.chunk", r.req.Model
	r.data(fields)
}

func (c completions) delta(r *reply, delta object, reason any) {
	c.chunk(r, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}}, "usage": nil})
}

func (c completions) content(r *reply) {
	c.delta(r, object{"role": roleAssistant, "content": ""}, nil)
	for piece := range r.pieces(r.Thinking) {
		c.delta(r, object{"reasoning_content": piece}, nil)
	}
	for piece := range r.pieces(r.Text) {
		c.delta(r, object{"content": piece}, nil)
	}
	for i, call := range r.Calls {
		c.delta(r, object{"tool_calls": []object{{
			"index": i, "id": r.callID("call", i), "type": "function",
			"function": object{"name": call.Name, "arguments": ""},
		}}}, nil)
		for piece := range r.pieces(call.arguments()) {
			c.delta(r, object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil)
		}
	}
}

func (c completions) finish(r *reply) {
	c.delta(r, object{}, r.reason("stop", "tool_calls", "length"))
	c.chunk(r, object{"choices": []any{}, "usage": object{
		"prompt_tokens": r.Usage.prompt(), "completion_tokens": r.Usage.Output,
		"total_tokens":          r.Usage.prompt() + r.Usage.Output,
		"prompt_tokens_details": object{"cached_tokens": r.Usage.CacheRead, "cache_write_tokens": r.Usage.CacheWrite},
	}})
	r.write("data: [DONE]\n\n")
}

func (completions) streamError(r *reply) {
	r.data(openAIError("server_error", nil, "The server is overloaded."))
}

func (completions) ping(r *reply) { r.write(": ping\n\n") }
