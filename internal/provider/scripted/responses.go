package scripted

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	responsesFields = `model input instructions stream store include max_output_tokens tools tool_choice
		parallel_tool_calls reasoning text prompt_cache_key prompt_cache_retention prompt_cache_options temperature
		top_p metadata user service_tier truncation`
	maxResponsesID  = 64
	minOutputTokens = 16
	// pairedWith joins an item's id to that of the reasoning it followed, without which it may not come back.
	pairedWith = "_after_"
)

// CodexToken returns a key for the Codex API: a token, like those of a ChatGPT sign-in, that names an account.
func CodexToken(account string) string {
	claims := encode(object{"https://api.openai.com/auth": object{"chatgpt_account_id": account}})
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".unsigned"
}

// responses serves one request.
type responses struct {
	openAIErrors
	seenItems map[string]bool
	output    []object
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL string `json:"image_url"`
}

// responsesItem is an item of input or a tool.
type responsesItem struct {
	Type       string               `json:"type"`
	ID         string               `json:"id"`
	Role       string               `json:"role"`
	Content    parts[responsesPart] `json:"content"`
	Output     parts[responsesPart] `json:"output"`
	Summary    []responsesPart      `json:"summary"`
	Encrypted  string               `json:"encrypted_content"`
	CallID     string               `json:"call_id"`
	Name       string               `json:"name"`
	Arguments  string               `json:"arguments"`
	Parameters jsonx.Value          `json:"parameters"`
}

func (d *responses) parse(req *Request) error {
	if req.API == llm.OpenAICodexResponses && req.Header.Get("Chatgpt-Account-Id") == "" {
		return errNoCredentials
	}
	body := struct {
		Model           string          `json:"model"`
		Instructions    string          `json:"instructions"`
		Stream          bool            `json:"stream"`
		Store           bool            `json:"store"`
		MaxOutputTokens int             `json:"max_output_tokens"`
		Tools           []responsesItem `json:"tools"`
		Input           []responsesItem `json:"input"`
	}{Store: true, MaxOutputTokens: minOutputTokens}
	switch err := req.decode(&body, responsesFields); {
	case err != nil:
		return err
	case !body.Stream || body.Store:
		return errors.New("stream must be true and store false")
	case body.MaxOutputTokens < minOutputTokens:
		return fmt.Errorf("max_output_tokens must be at least %d", minOutputTokens)
	}
	req.Model, req.System = body.Model, body.Instructions
	for _, tool := range body.Tools {
		if err := req.declare(tool.Name, tool.Parameters); err != nil {
			return err
		}
	}
	d.seenItems = map[string]bool{}
	for i, item := range body.Input {
		if item.Type == "reasoning" && (i+1 == len(body.Input) || body.Input[i+1].Role == roleUser) {
			return fmt.Errorf("input[%d]: reasoning came without its required following item", i)
		}
		if err := errors.Join(d.checkID(item), d.item(req, item)); err != nil {
			return fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	return nil
}

func (d *responses) checkID(item responsesItem) error {
	if item.ID == "" {
		return nil
	}
	prefix := map[string]string{"message": "msg", "function_call": "fc", "reasoning": "rs"}[item.Type]
	_, reasoning, paired := strings.Cut(item.ID, pairedWith)
	switch {
	case !strings.HasPrefix(item.ID, prefix) || !isIdentifier(item.ID) || len(item.ID) > maxResponsesID:
		return fmt.Errorf("item id %q is badly formed", item.ID)
	case d.seenItems[item.ID]:
		return fmt.Errorf("item id %q is used twice", item.ID)
	case paired && !d.seenItems[reasoning]:
		return fmt.Errorf("item %q came without its required reasoning item", item.ID)
	}
	d.seenItems[item.ID] = true
	return nil
}

func (d *responses) item(req *Request, item responsesItem) error {
	switch item.Type {
	case "reasoning":
		if item.Encrypted != req.sign(item.ID) {
			return errors.New("invalid signature: the encrypted content could not be verified")
		}
		for _, part := range item.Summary {
			addLine(&d.turn(req, roleAssistant).Thinking, part.Text)
		}
		return nil
	case "function_call":
		return d.turn(req, roleAssistant).addCall(item.CallID, maxResponsesID, item.Name, []byte(item.Arguments))
	case "function_call_output":
		m := d.turn(req, roleTool)
		m.CallID = item.CallID
		return d.parts(req, m, item.Output)
	case "message", "":
		switch item.Role {
		case roleUser, roleAssistant:
			return d.parts(req, d.turn(req, item.Role), item.Content)
		case "system", "developer":
			var m Message
			err := d.parts(req, &m, item.Content)
			addLine(&req.System, m.Text)
			return err
		}
	}
	return fmt.Errorf("unknown item type %q or role %q", item.Type, item.Role)
}

// turn returns the message that an item belongs to: a model's items in a row make one.
func (*responses) turn(req *Request, role string) *Message {
	if n := len(req.Messages); n == 0 || role != roleAssistant || req.Messages[n-1].Role != roleAssistant {
		req.Messages = append(req.Messages, Message{Role: role})
	}
	return &req.Messages[len(req.Messages)-1]
}

func (*responses) parts(req *Request, m *Message, content []responsesPart) error {
	if len(content) == 0 {
		return errors.New("content is empty")
	}
	for _, part := range content {
		switch byModel := m.Role == roleAssistant; {
		case part.Type == "text", part.Type == "output_text" && byModel, part.Type == "input_text" && !byModel:
			addLine(&m.Text, part.Text)
		case part.Type == "input_image" && !byModel:
			req.addImageURL(m, part.ImageURL)
		default:
			return fmt.Errorf("a part of type %q is not valid for role %q", part.Type, m.Role)
		}
	}
	return nil
}

func (*responses) overflow() object {
	return openAIError("invalid_request_error", "context_length_exceeded",
		"Your input exceeds the context window of this model. Please adjust your input and try again.")
}

func (d *responses) content(r *reply) {
	r.event("response.created", object{"response": object{"id": "resp_" + r.serial, "status": "in_progress"}})
	suffix := ""
	if r.Thinking != "" {
		id := "rs_" + r.serial
		suffix = pairedWith + id
		d.stream(r, object{"type": "reasoning", "id": id, "summary": []any{}}, "reasoning_summary_text", r.Thinking,
			object{
				"summary": []object{{"type": "summary_text", "text": r.Thinking}}, "encrypted_content": r.req.sign(id),
			})
	}
	if r.Text != "" {
		item := object{"type": "message", "id": "msg_" + r.serial + suffix, "role": roleAssistant, "content": []any{}}
		d.stream(r, item, "output_text", r.Text,
			object{"status": "completed", "content": []object{{
				"type": "output_text", "text": r.Text, "annotations": []any{},
			}}})
	}
	for i, call := range r.Calls {
		item := object{
			"type": "function_call", "id": fmt.Sprintf("fc_%s_%d%s", r.serial, i, suffix),
			"call_id": r.callID("call", i), "name": call.Name, "arguments": "",
		}
		d.stream(r, item, "function_call_arguments", call.arguments(),
			object{"status": "completed", "arguments": call.arguments()})
	}
}

// stream sends one item: its start, its text in deltas, and the whole with the fields that it gains by the end.
func (d *responses) stream(r *reply, item object, kind, text string, gains object) {
	index := len(d.output)
	r.event("response.output_item.added", object{"output_index": index, "item": item})
	for piece := range r.pieces(text) {
		r.event("response."+kind+".delta", object{"output_index": index, "item_id": item["id"], "delta": piece})
	}
	maps.Copy(item, gains)
	r.event("response.output_item.done", object{"output_index": index, "item": item})
	d.output = append(d.output, item)
}

func (d *responses) finish(r *reply) {
	status := r.reason("completed", "completed", "incomplete")
	response := object{
		"id": "resp_" + r.serial, "status": status, "model": r.req.Model, "output": d.output, "error": nil,
		"usage": object{
			"input_tokens": r.Usage.prompt(), "output_tokens": r.Usage.Output,
			"total_tokens": r.Usage.prompt() + r.Usage.Output,
			"input_tokens_details": object{
				"cached_tokens": r.Usage.CacheRead, "cache_write_tokens": r.Usage.CacheWrite,
			},
		},
	}
	if r.Length {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	r.event("response."+status, object{"response": response})
}

func (*responses) streamError(r *reply) {
	r.event("response.failed", object{"response": object{
		"id": "resp_" + r.serial, "status": "failed",
		"error": object{"code": "server_error", "message": "The server is overloaded."},
	}})
}

func (*responses) ping(r *reply) { r.event("keepalive", object{}) }
