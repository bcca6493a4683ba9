// Package apis joins the codecs of all wire APIs into one client.
package apis

import (
	"fmt"
	"net/http"

	"archimedes/internal/llm"
	"archimedes/internal/llm/anthropic"
	"archimedes/internal/llm/completions"
	"archimedes/internal/llm/gemini"
	"archimedes/internal/llm/responses"
	"archimedes/internal/llm/wire"
)

// New returns a client that speaks to each model in the model's API.
func New(client *http.Client, userAgent string) llm.Client {
	return wire.NewClient(client, userAgent, codec)
}

func codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	switch req.Model.API {
	case llm.AnthropicMessages:
		return anthropic.Codec(req, reply)
	case llm.OpenAICompletions:
		return completions.Codec(req, reply)
	case llm.OpenAIResponses, llm.OpenAICodexResponses:
		return responses.Codec(req, reply)
	case llm.GoogleGenerativeAI:
		return gemini.Codec(req, reply)
	default:
		return nil, fmt.Errorf("%s uses the API %q, which Archimedes does not speak. Choose another model; "+
			"Pi's other APIs, such as Bedrock, Vertex, Azure and Mistral, work inside Pi", req.Model, req.Model.API)
	}
}
