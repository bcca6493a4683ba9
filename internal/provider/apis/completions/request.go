// Package completions speaks OpenAI's Chat Completions API, and the dialects of the servers that imitate it.
package completions

import (
	"net/http"
	"slices"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

// encoder builds one request.
type encoder struct {
	compat
	req    *llm.Request
	mark   wire.Object
	fields wire.Object
}

// Codec is the wire.Codec of the API.
func Codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	compat, err := readCompat(req.Model)
	if err != nil {
		return nil, err
	}
	e := &encoder{compat: compat, req: req, fields: wire.Object{"model": wire.ServedAs(req), "stream": true}}
	limit := wire.OutputLimit(req, 0)
	e.setIf(limit > 0, e.MaxTokensField, limit)
	e.setIf(e.StreamsUsage, "stream_options", wire.Object{"include_usage": true})
	e.setIf(e.Store, "store", false)
	e.setIf(e.Priority != nil, "priority", e.Priority)
	e.setIf(e.OpenRouterRouting != nil, "provider", e.OpenRouterRouting)
	e.setIf(e.VercelRouting.Only != nil || e.VercelRouting.Order != nil,
		"providerOptions", wire.Object{"gateway": e.VercelRouting})
	e.addCaching()
	e.addTools()
	if req.Model.Reasoning {
		e.addThinking(limit)
	}
	wire.AddSampling(e.fields, req)
	return &wire.Exchange{
		Path: "chat/completions", Header: e.header(), Body: e.body(),
		Decoder: &decoder{reply: reply, infersFinish: !e.FinishReason},
	}, nil
}

func (e *encoder) setIf(wanted bool, name string, value any) {
	if wanted {
		e.fields[name] = value
	}
}

func (e *encoder) addCaching() {
	if e.CacheFormat == "anthropic" {
		e.mark = wire.CacheMark(e.req, e.LongCache)
	}
	long := e.req.Cache == llm.CacheLong && e.LongCache
	keyed := e.CacheKeyMode == "enabled" ||
		e.CacheKeyMode != "disabled" && (long || wire.ServedBy(e.req.Model, "api.openai.com"))
	key := wire.CacheKey(e.req)
	e.setIf(keyed && key != "", "prompt_cache_key", key)
	e.setIf(long, "prompt_cache_retention", "24h")
}

func (e *encoder) addTools() {
	some := len(e.req.Tools) > 0
	isResult := func(m *llm.Message) bool { return m.Role == llm.RoleToolResult }
	e.setIf(some || e.NeedsTools && slices.ContainsFunc(e.req.Messages, isResult), "tools",
		wire.Declare(e.req, e.tools))
	e.setIf(some && e.ToolStream, "tool_stream", true)
}

func (e *encoder) tools() []wire.Object {
	tools := make([]wire.Object, len(e.req.Tools))
	for i, tool := range e.req.Tools {
		if isMoonshot(e.req.Model) {
			tool.Parameters = wire.RewriteSchema(tool.Parameters, fitMoonshot)
		}
		function := wire.Object{"name": tool.Name, "description": tool.Description, "parameters": tool.Parameters}
		if e.StrictField {
			function["strict"] = false
		}
		tools[i] = wire.Object{"type": "function", "function": function}
		if e.mark != nil && i == len(tools)-1 {
			tools[i]["cache_control"] = e.mark
		}
	}
	return tools
}

func (e *encoder) header() http.Header {
	switch key := wire.CacheKey(e.req); {
	case key == "" || !e.SendAffinity:
		return nil
	case e.AffinityFormat == "openrouter":
		return http.Header{"X-Session-Id": {key}}
	case e.AffinityFormat == "openai":
		return http.Header{"X-Client-Request-Id": {key}, "X-Session-Affinity": {key}, "Session_id": {key}}
	default:
		return http.Header{"X-Client-Request-Id": {key}, "X-Session-Affinity": {key}}
	}
}
