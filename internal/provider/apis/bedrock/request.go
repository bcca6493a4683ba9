// Package bedrock speaks Amazon Bedrock's ConverseStream API.
package bedrock

import (
	"net/url"

	"archimedes/internal/provider/apis/anthropic"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

type compat struct {
	Adaptive         bool `json:"forceAdaptiveThinking"`
	BindsThinking    bool `json:"supportsMidConvoEffort"`
	ReplaysReasoning bool `json:"supportsReasoningReplay"`
}

// encoder builds one request.
type encoder struct {
	compat
	family
	req *llm.Request
	// cachePoint is the block that ends a prefix to keep, or nil.
	cachePoint []any
}

// Codec is the wire.Codec of the API.
func Codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	e := &encoder{req: req, family: familyOf(req.Model)}
	e.compat = compat{Adaptive: e.isClaudeFrom(4.6), BindsThinking: e.isClaudeFrom(4.7), ReplaysReasoning: true}
	if err := wire.ReadCompat(req.Model, &e.compat); err != nil {
		return nil, err
	}
	if req.Cache != llm.CacheNone && (e.caches() || req.Access.Env.Get("AWS_BEDROCK_FORCE_CACHE") == "1") {
		point := wire.Object{"type": "default"}
		if req.Cache == llm.CacheLong {
			point["ttl"] = "1h"
		}
		e.cachePoint = []any{wire.Object{"cachePoint": point}}
	}
	thinking, limit := e.thinking()
	inference := wire.Object{}
	if limit > 0 {
		inference["maxTokens"] = limit
	}
	fields := wire.Object{"inferenceConfig": inference}
	if thinking != nil {
		fields["additionalModelRequestFields"] = thinking
	}
	if !wire.IsBlank(req.System) {
		fields["system"] = append([]any{text(req.System)}, e.cachePoint...)
	}
	if len(req.Tools) > 0 {
		fields["toolConfig"] = wire.Object{"tools": jsonx.Value(wire.Declare(req, e.tools))}
	}
	return &wire.Exchange{
		// An ARN holds slashes and colons, and is one segment all the same.
		Path: "model/" + url.QueryEscape(req.Model.ID) + "/converse-stream",
		Body: e.body(fields), Framing: newFrames, Refine: refine, Decoder: &decoder{
			reply: reply, parts: map[int]*part{},
		},
	}, nil
}

func (e *encoder) tools() []wire.Object {
	tools := make([]wire.Object, len(e.req.Tools))
	for i, tool := range e.req.Tools {
		spec := wire.Object{"name": tool.Name, "inputSchema": wire.Object{"json": anthropic.Schema(tool)}}
		if tool.Description != "" {
			spec["description"] = tool.Description
		}
		tools[i] = wire.Object{"toolSpec": spec}
	}
	return tools
}
