package scripted

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"archimedes/internal/sys/jsonx"
)

const (
	geminiFields    = "contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent"
	maxGeminiCallID = 128
	// skipSignature is Google's stand-in for the signature of a call that another model made.
	skipSignature = "skip_thought_signature_validator"
)

type gemini struct{}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      string `json:"text"`
	Thought   bool   `json:"thought"`
	Signature string `json:"thoughtSignature"`
	Image     *struct {
		MimeType string `json:"mimeType"`
		Data     string `json:"data"`
	} `json:"inlineData"`
	Call   *geminiFunction `json:"functionCall"`
	Result *geminiFunction `json:"functionResponse"`
}

type geminiFunction struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Args     jsonx.Value       `json:"args"`
	Schema   jsonx.Value       `json:"parametersJsonSchema"`
	Response map[string]string `json:"response"`
	Parts    []geminiPart      `json:"parts"`
}

// isGemini3 reports whether the model gives its calls ids and demands their signatures back.
func isGemini3(model string) bool { return strings.Contains(model, "gemini-3") }

func (g gemini) parse(req *Request) error {
	var body struct {
		Contents []geminiContent `json:"contents"`
		System   geminiContent   `json:"systemInstruction"`
		Tools    []struct {
			Functions []geminiFunction `json:"functionDeclarations"`
		} `json:"tools"`
	}
	if err := req.decode(&body, geminiFields); err != nil {
		return err
	}
	for _, part := range body.System.Parts {
		addLine(&req.System, part.Text)
	}
	for _, tool := range body.Tools {
		for _, function := range tool.Functions {
			if err := req.declare(function.Name, function.Schema); err != nil {
				return err
			}
		}
	}
	for i, content := range body.Contents {
		if err := g.turn(req, content); err != nil {
			return fmt.Errorf("contents[%d]: %w", i, err)
		}
	}
	if isGemini3(req.Model) {
		return checkCallsSigned(body.Contents)
	}
	return nil
}

// checkCallsSigned demands a signature on the first call of each step since the user last spoke.
func checkCallsSigned(contents []geminiContent) error {
	var err error
	for _, content := range contents {
		if content.Role == roleUser && content.Parts[0].Result == nil {
			err = nil
		}
		for _, part := range content.Parts {
			if part.Call != nil {
				if part.Signature == "" {
					err = fmt.Errorf("the call of %q is missing a thought signature", part.Call.Name)
				}
				break
			}
		}
	}
	return err
}

func (g gemini) turn(req *Request, content geminiContent) error {
	role := map[string]string{roleUser: roleUser, "model": roleAssistant}[content.Role]
	rest := content.Parts
	switch {
	case role == "":
		return fmt.Errorf("unknown role %q", content.Role)
	case len(rest) == 0:
		return errors.New("parts is empty")
	}
	var calls []Call
	if n := len(req.Messages); n > 0 {
		calls = req.Messages[n-1].Calls
	}
	for ; role == roleUser && len(rest) > 0 && rest[0].Result != nil; rest = rest[1:] {
		result := rest[0].Result
		// Results come in one turn, in the order of their calls.
		if len(calls) == 0 || calls[0].Name != result.Name {
			return fmt.Errorf("the result of %q answers no open call", result.Name)
		}
		m := Message{Role: roleTool, CallID: cmp.Or(result.ID, calls[0].ID)}
		m.Text = result.Response["output"] + result.Response["error"]
		if err := g.add(req, m, result.Parts); err != nil {
			return err
		}
		calls = calls[1:]
	}
	if len(rest) == 0 {
		return nil
	}
	return g.add(req, Message{Role: role}, rest)
}

func (gemini) add(req *Request, m Message, content []geminiPart) error {
	for _, part := range content {
		if part.Signature != "" && part.Signature != skipSignature && part.Signature != req.sign("") {
			return errors.New("invalid signature: the thought signature is corrupted")
		}
		switch {
		case part.Call != nil && m.Role == roleAssistant:
			id := cmp.Or(part.Call.ID, fmt.Sprintf("%s#%d", part.Call.Name, len(req.Messages)+len(m.Calls)))
			if err := m.addCall(id, maxGeminiCallID, part.Call.Name, part.Call.Args); err != nil {
				return err
			}
		case part.Image != nil:
			req.addImage(&m, part.Image.MimeType, part.Image.Data)
		case part.Text == "" && part.Signature == "":
			return errors.New("a part is empty or out of place")
		case part.Thought:
			addLine(&m.Thinking, part.Text)
		default:
			addLine(&m.Text, part.Text)
		}
	}
	req.Messages = append(req.Messages, m)
	return nil
}

func (gemini) failure(status int, message string) object {
	name := "INVALID_ARGUMENT"
	switch status {
	case http.StatusUnauthorized:
		name = "UNAUTHENTICATED"
	case http.StatusServiceUnavailable:
		name = "UNAVAILABLE"
	}
	return object{"error": object{"code": status, "message": message, "status": name}}
}

func (g gemini) overflow() object {
	return g.failure(http.StatusBadRequest,
		"The input token count (1196265) exceeds the maximum number of tokens allowed (1048576).")
}

func (gemini) chunk(r *reply, part object) object {
	return object{
		"responseId": "resp_" + r.serial, "modelVersion": r.req.Model,
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}},
	}
}

func (g gemini) content(r *reply) {
	for piece := range r.pieces(r.Thinking) {
		r.data(g.chunk(r, object{"text": piece, "thought": true}))
	}
	for piece := range r.pieces(r.Text) {
		r.data(g.chunk(r, object{"text": piece}))
	}
	for i, call := range r.Calls {
		function := object{"name": call.Name, "args": call.arguments()}
		if args := jsonx.Value(call.arguments()); args.IsValid() {
			function["args"] = args
		}
		if call.ID != "" || isGemini3(r.req.Model) {
			function["id"] = r.callID("call", i)
		}
		part := object{"functionCall": function}
		if i == 0 && (r.Thinking != "" || isGemini3(r.req.Model)) {
			part["thoughtSignature"] = r.req.sign("")
		}
		r.data(g.chunk(r, part))
	}
}

func (g gemini) finish(r *reply) {
	// Without a call to carry it, the signature comes on a last, empty part.
	part := object{"text": ""}
	if r.Thinking != "" && len(r.Calls) == 0 {
		part["thoughtSignature"] = r.req.sign("")
	}
	last := g.chunk(r, part)
	last["candidates"].([]object)[0]["finishReason"] = r.reason("STOP", "STOP", "MAX_TOKENS")
	last["usageMetadata"] = object{
		"promptTokenCount": r.Usage.prompt(), "cachedContentTokenCount": r.Usage.CacheRead,
		"candidatesTokenCount": r.Usage.Output, "totalTokenCount": r.Usage.prompt() + r.Usage.Output,
	}
	r.data(last)
}

func (g gemini) streamError(r *reply) {
	r.data(g.failure(http.StatusServiceUnavailable, "The model is overloaded. Please try again later."))
}

func (gemini) ping(r *reply) { r.write(": ping\n\n") }
