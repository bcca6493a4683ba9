// Package apis declares the wire APIs that Archimedes speaks, and joins their codecs into one client.
package apis

import (
	"fmt"
	"net/http"
	"slices"

	"archimedes/internal/provider/apis/anthropic"
	"archimedes/internal/provider/apis/bedrock"
	"archimedes/internal/provider/apis/completions"
	"archimedes/internal/provider/apis/gemini"
	"archimedes/internal/provider/apis/mistral"
	"archimedes/internal/provider/apis/responses"
	"archimedes/internal/provider/wire"
	"archimedes/llm"
)

// API is all that the rest of the program knows of a wire API.
type API struct {
	Name    llm.API
	Codec   wire.Codec
	CallIDs CallIDs
}

// CallIDs says which ids an API takes for the tool calls of a conversation.
type CallIDs int

const (
	// PlainIDs are letters, digits, "_" and "-".
	PlainIDs CallIDs = iota
	// OwnIDs are plain, or whatever the model itself wrote, such as "functions.read:0".
	OwnIDs
	// ItemIDs are plain, or join the id of a call and that of its item with a bar. A request may name an item once.
	ItemIDs
	// ShortIDs are exactly nine letters or digits.
	ShortIDs
)

// All is the table of wire APIs. A new one is a row here.
func All() []API {
	return []API{
		{llm.OpenAICompletions, completions.Codec, OwnIDs},
		{llm.OpenAIResponses, responses.Codec, ItemIDs},
		{llm.OpenAICodexResponses, responses.Codec, ItemIDs},
		{llm.AnthropicMessages, anthropic.Codec, PlainIDs},
		{llm.GoogleGenerativeAI, gemini.Codec, PlainIDs},
		{llm.GoogleVertex, gemini.VertexCodec, PlainIDs},
		{llm.AzureResponses, responses.Codec, ItemIDs},
		{llm.BedrockConverse, bedrock.Codec, PlainIDs},
		{llm.MistralConversations, mistral.Codec, ShortIDs},
	}
}

// Find returns the API of a name, if Archimedes speaks it.
func Find(name llm.API) (API, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(api API) bool { return api.Name == name }); i >= 0 {
		return all[i], true
	}
	return API{}, false
}

// Names returns the values that "api" may have in models.json.
func Names() (names []string) {
	for _, api := range All() {
		names = append(names, string(api.Name))
	}
	return names
}

// New returns a client that speaks to each model in the model's API.
func New(client *http.Client, userAgent string) llm.Client {
	return wire.NewClient(client, userAgent, codec)
}

func codec(req *llm.Request, reply *wire.Reply) (*wire.Exchange, error) {
	api, ok := Find(req.Model.API)
	if !ok {
		return nil, fmt.Errorf("%s uses the API %q, which works only inside Pi: choose another model", req.Model,
			req.Model.API)
	}
	return api.Codec(req, reply)
}
