package scripted

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"archimedes/llm"
)

const (
	serverSentEvents = "text/event-stream"
	awsEventStream   = "application/vnd.amazon.eventstream"
)

// endpoint declares a wire API as its provider serves it.
type endpoint struct {
	api llm.API
	// base is the path of the baseUrl, and path a pattern for what follows it. A group in it is the model.
	base, path string
	// query is NAME=value, or a NAME that needs any value.
	query   string
	framing string
	// keyHeader carries the key. A bearer token will do on every API.
	keyHeader string
	images    imageLimits
	// speak returns the dialect for one request.
	speak func() dialect
}

// endpoints is the table of wire APIs. A new one is a row here, with its dialect.
var endpoints = sync.OnceValue(func() []endpoint {
	const (
		sse, aws  = serverSentEvents, awsEventStream
		generate  = `/models/([^/]+):streamGenerateContent`
		publisher = `(?:/projects/[^/]+/locations/[^/]+)?/publishers/google`
	)
	// Sizes count base64.
	usual := imageLimits{bytes: 20 << 20, sideAmongMany: maxImageSide}
	claude := imageLimits{bytes: 5 << 20, sideAmongMany: 2000}
	items := func() dialect { return &responses{} }
	return []endpoint{
		{llm.AnthropicMessages, "", "/v1/messages", "", sse, "X-Api-Key", claude, always(anthropic{})},
		{llm.OpenAICompletions, "/v1", "/chat/completions", "", sse, "", usual, always(completions{})},
		{llm.OpenAIResponses, "/v1", "/responses", "", sse, "", usual, items},
		{llm.OpenAICodexResponses, "/backend-api", "/codex/responses", "", sse, "", usual, items},
		{llm.GoogleGenerativeAI, "/v1beta", generate, "alt=sse", sse, "X-Goog-Api-Key", usual, always(gemini{})},
		{llm.GoogleVertex, "/vertex", "/v1" + publisher +
			generate, "alt=sse", sse, "X-Goog-Api-Key", usual, always(gemini{})},
		{llm.AzureResponses, "/openai/v1", "/responses", "api-version", sse, "Api-Key", usual, items},
		{llm.OpenAICompletions, "/openai/v1", "/chat/completions", "", sse, "Api-Key", usual, always(completions{})},
		{llm.MistralConversations, "/mistral", "/v1/chat/completions", "", sse, "", usual, always(mistral{})},
		{
			llm.BedrockConverse, "/bedrock", "/model/([^/]+)/converse-stream", "", aws, "Authorization", claude,
			always(bedrock{}),
		},
	}
})

func always(speech dialect) func() dialect { return func() dialect { return speech } }

// BaseURL returns the baseUrl of models.json for an API. It panics for one that the server does not speak.
func (s *Server) BaseURL(api llm.API) string {
	all := endpoints()
	return s.url + all[slices.IndexFunc(all, func(e endpoint) bool { return e.api == api })].base
}

// route finds the endpoint of a request, and its model where the path names that.
func route(r *http.Request) (_ *endpoint, model string) {
	for _, e := range endpoints() {
		path, under := strings.CutPrefix(r.URL.EscapedPath(), e.base)
		name, value, fixed := strings.Cut(e.query, "=")
		given := r.URL.Query().Get(name)
		if !under || name != "" && (given == "" || fixed && given != value) {
			continue
		}
		if match := regexp.MustCompile("^" + e.path + "$").FindStringSubmatch(path); match != nil {
			model, _ = url.PathUnescape(strings.Join(match[1:], ""))
			return &e, model
		}
	}
	return nil, ""
}
