// Package gemini speaks Google's Generative Language API.
package gemini

import (
	"cmp"
	"fmt"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

type compat struct {
	// Thinking is "level" or "budget".
	Thinking string `json:"thinkingConfig"`
	CallIDs  bool   `json:"requiresToolCallId"`
}

// encoder builds one request.
type encoder struct {
	compat
	req *llm.Request
	// id is the model's in lower case, and generation the number after "gemini-" in it, or 0.
	id         string
	generation int
}

// Codec is the wire.Codec of the API.
func Codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	e := &encoder{req: req, id: strings.ToLower(req.Model.ID)}
	if _, version, ok := strings.Cut(e.id, "gemini-"); ok {
		_, _ = fmt.Sscanf(strings.TrimPrefix(version, "live-"), "%d", &e.generation) // Aliases have no number.
	}
	e.CallIDs = e.isModern() || strings.HasPrefix(e.id, "claude-") || strings.HasPrefix(e.id, "gpt-oss-")
	if e.isModern() || strings.Contains(e.id, "gemma-4") || strings.Contains(e.id, "gemma4") {
		e.Thinking = "level"
	}
	if err := wire.ReadCompat(req.Model, &e.compat); err != nil {
		return nil, err
	}
	config := wire.Object{}
	if limit := wire.OutputLimit(req, 0); limit > 0 {
		config["maxOutputTokens"] = limit
	}
	if req.Model.Reasoning {
		config["thinkingConfig"] = e.thinking()
	}
	fields := wire.Object{"generationConfig": config}
	if req.System != "" {
		fields["systemInstruction"] = wire.Object{"role": "user", "parts": []part{{Text: &req.System}}}
	}
	if len(req.Tools) > 0 {
		fields["tools"] = wire.Declare(req, e.tools)
	}
	resource := req.Model.ID
	if !strings.HasPrefix(resource, "models/") && !strings.HasPrefix(resource, "tunedModels/") {
		resource = "models/" + resource
	}
	return &wire.Exchange{
		Path: resource + ":streamGenerateContent", Query: "alt=sse", KeyHeader: "X-Goog-Api-Key",
		Body: e.body(fields), Decoder: &decoder{reply: reply},
	}, nil
}

func (e *encoder) tools() []wire.Object {
	var functions []wire.Object
	for _, tool := range e.req.Tools {
		functions = append(functions, wire.Object{
			"name": tool.Name, "description": tool.Description, "parametersJsonSchema": schema(tool.Parameters),
		})
	}
	return []wire.Object{{"functionDeclarations": functions}}
}

// isModern reports whether the model is Gemini 3 or later.
func (e *encoder) isModern() bool {
	return e.generation >= 3 || e.id == "gemini-flash-latest" || e.id == "gemini-flash-lite-latest"
}

func (e *encoder) thinking() wire.Object {
	level := strings.ToLower(wire.Effort(e.req, ""))
	switch {
	case !wire.Thinks(e.req):
		return wire.Object{"thinkingBudget": 0}
	case e.Thinking == "level":
		return wire.Object{"includeThoughts": true, "thinkingLevel": strings.ToUpper(level)}
	default:
		return wire.Object{"includeThoughts": true, "thinkingBudget": e.budget(llm.Level(level))}
	}
}

// budget spans the range that each model of Gemini 2.5 accepts, and lets other models decide.
func (e *encoder) budget(level llm.Level) int {
	least, most := 128, 24576
	switch {
	case strings.Contains(e.id, "2.5-pro"):
		most = 32768
	case strings.Contains(e.id, "2.5-flash-lite"):
		least = 512
	case !strings.Contains(e.id, "2.5-flash"):
		return cmp.Or(e.req.ThinkingBudgets[level], -1)
	}
	switch level {
	case llm.LevelMinimal:
		return cmp.Or(e.req.ThinkingBudgets[level], least)
	case llm.LevelLow:
		return cmp.Or(e.req.ThinkingBudgets[level], 2048)
	case llm.LevelMedium:
		return cmp.Or(e.req.ThinkingBudgets[level], 8192)
	default:
		return cmp.Or(e.req.ThinkingBudgets[llm.LevelHigh], most)
	}
}
