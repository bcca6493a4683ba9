// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"net/http"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const minBudget = 1024

type compat struct {
	EagerToolInput  bool       `json:"supportsEagerToolInputStreaming"`
	LongCache       bool       `json:"supportsLongCacheRetention"`
	CacheTools      bool       `json:"supportsCacheControlOnTools"`
	SendAffinity    bool       `json:"sendSessionAffinityHeaders"`
	AffinityFormat  string     `json:"sessionAffinityFormat"`
	Adaptive        bool       `json:"forceAdaptiveThinking"`
	BindsThinking   bool       `json:"supportsMidConvoEffort"`
	EmptySignatures bool       `json:"allowEmptySignature"`
	Fallbacks       []fallback `json:"allowedFallbackModels"`
}

// fallback is a model that the server may turn to when the one asked for refuses.
type fallback struct {
	Model string      `json:"model"`
	Cost  *llm.Prices `json:"cost"`
}

// encoder builds one request.
type encoder struct {
	compat
	req    *llm.Request
	mark   wire.Object
	fields wire.Object
	betas  []string
}

// Codec is the wire.Codec of the API.
func Codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	if strings.HasPrefix(req.Access.Key, "sk-ant-oat") {
		return nil, wire.Failure(llm.Unauthorized, "a Claude subscription works only inside Pi: "+
			"use an API key here, from `archimedes auth login` or ANTHROPIC_API_KEY")
	}
	e := &encoder{req: req, compat: compat{EagerToolInput: true, LongCache: true, CacheTools: true}}
	if wire.IsOpenRouter(req.Model) {
		e.SendAffinity, e.AffinityFormat = true, "openrouter"
	}
	if err := wire.ReadCompat(req.Model, &e.compat); err != nil {
		return nil, err
	}
	e.mark = wire.CacheMark(req, e.LongCache)
	e.fields = wire.Object{"model": req.Model.ID, "stream": true, "max_tokens": wire.OutputLimit(req, 0)}
	if !wire.IsBlank(req.System) {
		e.fields["system"] = []any{e.marked(text(req.System))}
	}
	e.addTools()
	e.addThinking()
	e.addFallbacks()
	return &wire.Exchange{
		Path: "v1/messages", KeyHeader: "X-Api-Key", Header: e.header(), Body: e.body(),
		Decoder: &decoder{reply: reply, fallbacks: e.Fallbacks, parts: map[int]*part{}},
	}, nil
}

func (e *encoder) marked(block wire.Object) wire.Object {
	if e.mark != nil {
		block["cache_control"] = e.mark
	}
	return block
}

func (e *encoder) addTools() {
	if len(e.req.Tools) == 0 {
		return
	}
	if !e.EagerToolInput {
		e.betas = append(e.betas, "fine-grained-tool-streaming-2025-05-14")
	}
	e.fields["tools"] = wire.Declare(e.req, e.tools)
}

func (e *encoder) tools() []wire.Object {
	tools := make([]wire.Object, len(e.req.Tools))
	for i, tool := range e.req.Tools {
		tools[i] = wire.Object{"name": tool.Name, "description": tool.Description, "input_schema": Schema(tool)}
		if e.EagerToolInput {
			tools[i]["eager_input_streaming"] = true
		}
	}
	if e.CacheTools {
		e.marked(tools[len(tools)-1])
	}
	return tools
}

// Schema keeps the keywords that the API takes at the root. It refuses anyOf, oneOf and allOf there.
func Schema(tool llm.Tool) any {
	root := struct {
		Type        string      `json:"type"`
		Properties  jsonx.Value `json:"properties"`
		Required    jsonx.Value `json:"required"`
		Additional  jsonx.Value `json:"additionalProperties,omitzero"`
		Dialect     jsonx.Value `json:"$schema,omitzero"`
		Defs        jsonx.Value `json:"$defs,omitzero"`
		Definitions jsonx.Value `json:"definitions,omitzero"`
	}{Properties: jsonx.Value("{}"), Required: jsonx.Value("[]")}
	_ = jsonx.Unmarshal(tool.Parameters, &root) // A tool without a schema takes no arguments.
	root.Type = "object"
	return &root
}

func (e *encoder) addThinking() {
	switch {
	case !e.req.Model.Reasoning:
	case !wire.Thinks(e.req):
		if wire.Effort(e.req, "off") != "" {
			e.fields["thinking"] = wire.Object{"type": "disabled"}
		}
	case e.Adaptive || e.BindsThinking:
		thinking := wire.Object{"type": "adaptive", "display": "summarized"}
		if e.BindsThinking {
			// These models refuse old thinking once the prompt before it has changed, unless told to drop it.
			thinking["block_binding"] = wire.Object{"prefix_mismatch_behavior": "drop_block"}
			e.betas = append(e.betas, "thinking-binding-controls-2026-08-01")
		}
		effort := wire.Effort(e.req, "")
		if e.req.Thinking == llm.LevelMinimal && e.req.Model.ThinkingLevelMap[llm.LevelMinimal] == nil {
			effort = string(llm.LevelLow) // Anthropic's own models have no lower one.
		}
		e.fields["thinking"], e.fields["output_config"] = thinking, wire.Object{"effort": effort}
	default:
		budget := max(wire.Budget(e.req), minBudget)
		limit := wire.OutputLimit(e.req, budget)
		budget = min(budget, limit-wire.AnswerRoom)
		if budget < minBudget {
			return
		}
		e.fields["max_tokens"] = limit
		e.fields["thinking"] = wire.Object{"type": "enabled", "budget_tokens": budget, "display": "summarized"}
		e.betas = append(e.betas, "interleaved-thinking-2025-05-14")
	}
}

func (e *encoder) addFallbacks() {
	var models []wire.Object
	for _, fallback := range e.Fallbacks {
		models = append(models, wire.Object{"model": fallback.Model})
	}
	if models != nil {
		e.fields["fallbacks"] = models
		e.betas = append(e.betas, "server-side-fallback-2026-07-01")
	}
}

func (e *encoder) header() http.Header {
	h := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if e.betas != nil {
		h.Set("Anthropic-Beta", strings.Join(e.betas, ","))
	}
	switch key := wire.CacheKey(e.req); {
	case key == "" || !e.SendAffinity:
	case e.AffinityFormat == "openrouter":
		h.Set("X-Session-Id", key)
	default:
		h.Set("X-Session-Affinity", key)
	}
	return h
}
