// Package responses speaks OpenAI's Responses API, and its variants on Azure and for ChatGPT's subscribers.
package responses

import (
	"net/http"
	"strings"

	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

const minOutputTokens = 16

type compat struct {
	DeveloperRole  bool   `json:"supportsDeveloperRole"`
	StrictField    bool   `json:"supportsStrictMode"`
	OutputLimit    bool   `json:"supportsMaxOutputTokens"`
	AffinityFormat string `json:"sessionAffinityFormat"`
	CacheKeyMode   string `json:"promptCacheKeyMode"`
	LongCache      bool   `json:"supportsLongCacheRetention"`
	CacheOptions   bool   `json:"supportsExplicitPromptCacheMode"`
}

// encoder builds one request.
type encoder struct {
	compat
	req    *llm.Request
	fields wire.Object
}

// Codec is the wire.Codec of every variant.
func Codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	model := req.Model
	codex, azure := model.API == llm.OpenAICodexResponses, model.API == llm.AzureResponses
	native := codex || azure || wire.IsOpenAI(model) || model.Provider == "github-copilot"
	e := &encoder{
		req:    req,
		compat: compat{DeveloperRole: native, StrictField: native, OutputLimit: true, LongCache: !azure},
		fields: wire.Object{"model": wire.ServedAs(req), "stream": true, "store": false},
	}
	if wire.IsOpenRouter(model) {
		e.AffinityFormat = "openrouter"
	}
	if err := wire.ReadCompat(model, &e.compat); err != nil {
		return nil, err
	}
	// A ChatGPT sign-in that is sent to the public API may set neither of these.
	signIn := wire.ServedBy(model, "api.openai.com") && model.Provider == "openai" &&
		!strings.HasPrefix(req.Access.Key, "sk-")
	if limit := wire.OutputLimit(req, 0); limit > 0 && e.OutputLimit && !signIn {
		e.fields["max_output_tokens"] = max(limit, minOutputTokens)
	}
	if !signIn && !codex {
		e.addRetention()
	}
	if key := wire.CacheKey(req); key != "" && e.CacheKeyMode != "disabled" {
		e.fields["prompt_cache_key"] = key
	}
	e.addTools()
	if model.Reasoning {
		e.addReasoning()
	}
	exchange := &wire.Exchange{
		Path: "responses", Header: e.header(), Decoder: &decoder{reply: reply},
	}
	if codex {
		if err := e.adaptToCodex(exchange); err != nil {
			return nil, err
		}
	}
	if azure {
		e.adaptToAzure(exchange)
	}
	wire.AddSampling(e.fields, req)
	exchange.Body = e.body()
	return exchange, nil
}

func (e *encoder) addRetention() {
	switch long := e.req.Cache == llm.CacheLong && e.LongCache; {
	case e.CacheOptions && e.req.Cache == llm.CacheNone:
		e.fields["prompt_cache_options"] = wire.Object{"mode": "explicit"}
	case e.CacheOptions && long:
		e.fields["prompt_cache_options"] = wire.Object{"ttl": "30m"}
	case long:
		e.fields["prompt_cache_retention"] = "24h"
	}
}

func (e *encoder) addTools() {
	if len(e.req.Tools) > 0 {
		e.fields["tools"] = wire.Declare(e.req, e.tools)
	}
}

func (e *encoder) tools() (tools []wire.Object) {
	for _, tool := range e.req.Tools {
		declared := wire.Object{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.Parameters,
		}
		if e.StrictField {
			declared["strict"] = false
		}
		tools = append(tools, declared)
	}
	return tools
}

func (e *encoder) addReasoning() {
	// Nothing is stored on the server, so reasoning can go back only as its encrypted content.
	e.fields["include"] = []string{"reasoning.encrypted_content"}
	switch effort := wire.Effort(e.req, "none"); {
	case effort == "":
	case wire.Thinks(e.req):
		e.fields["reasoning"] = wire.Object{"effort": effort, "summary": "auto"}
	case e.req.Model.Provider != "github-copilot":
		e.fields["reasoning"] = wire.Object{"effort": effort}
	}
}

func (e *encoder) header() http.Header {
	switch key := wire.CacheKey(e.req); {
	case key == "":
		return http.Header{}
	case e.AffinityFormat == "openrouter":
		return http.Header{"X-Session-Id": {key}}
	case e.AffinityFormat == "openai-nosession":
		return http.Header{"X-Client-Request-Id": {key}}
	default:
		return http.Header{"X-Client-Request-Id": {key}, "Session-Id": {key}}
	}
}
