package gemini

import (
	"slices"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// skipSignature is what Google accepts in place of the signature of a call that another model made.
const skipSignature = "skip_thought_signature_validator"

// part is a piece of a turn, in either direction.
type part struct {
	Text      *string   `json:"text,omitzero"`
	Thought   bool      `json:"thought,omitzero"`
	Image     *image    `json:"inlineData,omitzero"`
	Call      *function `json:"functionCall,omitzero"`
	Result    *function `json:"functionResponse,omitzero"`
	Signature string    `json:"thoughtSignature,omitzero"`
}

type image struct {
	MimeType string `json:"mimeType"`
	Data     string `json:"data"`
}

type function struct {
	ID       string      `json:"id,omitzero"`
	Name     string      `json:"name"`
	Args     jsonx.Value `json:"args,omitzero"`
	Response wire.Object `json:"response,omitzero"`
	Parts    []any       `json:"parts,omitzero"`
}

func (e *encoder) body(fields wire.Object) *wire.Body {
	body := wire.NewBody(fields, "contents")
	var parts, images []wire.Items
	for turn := range wire.Turns(e.req.Messages) {
		parts, images = parts[:0], nil
		for _, m := range turn {
			own, apart := wire.Cached(e.req, m, e.message)
			parts = append(parts, own)
			if len(apart) > 0 {
				images = append(images, apart)
			}
		}
		role := "user"
		if turn[0].Role == llm.RoleAssistant {
			role = "model"
		}
		body.AddTurn(role, "parts", parts...)
		if images != nil {
			body.AddTurn("user", "parts",
				slices.Insert(images, 0, wire.Encode(part{Text: new(wire.ImagesCaption(turn...))}))...)
		}
	}
	body.Close()
	return body
}

// message returns the parts of a message.
func (e *encoder) message(m *llm.Message) (own, images []any) {
	if m.Role != llm.RoleToolResult {
		return e.parts(m.Content), nil
	}
	outcome := "output"
	if m.IsError {
		outcome = "error"
	}
	result := &function{
		ID: e.callID(m.ToolCallID), Name: m.ToolName, Response: wire.Object{outcome: wire.ResultText(m)},
	}
	images = e.parts(m.Content.Of(llm.BlockImage))
	if e.generation == 0 || e.isModern() {
		result.Parts, images = images, nil
	}
	return []any{part{Result: result}}, images
}

func (e *encoder) parts(content llm.Content) []any {
	var parts []any
	firstCall := true
	for _, b := range content {
		var p part
		switch b.Type {
		case llm.BlockImage:
			p.Image = &image{MimeType: b.MimeType, Data: b.Data}
		case llm.BlockToolCall:
			p = part{Call: &function{
				ID: e.callID(b.ID), Name: b.Name, Args: wire.Arguments(b),
			}, Signature: b.ThoughtSignature}
			if firstCall && p.Signature == "" && e.isModern() {
				p.Signature = skipSignature
			}
			firstCall = false
		case llm.BlockThinking:
			p = part{Text: &b.Thinking, Thought: true, Signature: b.ThinkingSignature}
		default:
			p = part{Text: &b.Text, Signature: b.TextSignature}
		}
		if p.Text == nil || !wire.IsBlank(*p.Text) || p.Signature != "" {
			parts = append(parts, p)
		}
	}
	return parts
}

// callID returns "" for the models that pair calls and results by their order.
func (e *encoder) callID(id string) string {
	if e.CallIDs {
		return id
	}
	return ""
}
