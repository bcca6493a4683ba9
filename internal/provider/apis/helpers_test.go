package apis_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	anthropic   = llm.AnthropicMessages
	completions = llm.OpenAICompletions
	responses   = llm.OpenAIResponses
	codex       = llm.OpenAICodexResponses
	gemini      = llm.GoogleGenerativeAI
	vertex      = llm.GoogleVertex
	azure       = llm.AzureResponses
	bedrock     = llm.BedrockConverse
	mistral     = llm.MistralConversations
)

type args = map[string]any

func newRequest(api llm.API, baseURL string) *llm.Request {
	return &llm.Request{
		Model: &llm.Model{
			ID: "m", API: api, Provider: "p", BaseURL: baseURL, Reasoning: true, ContextWindow: 200_000,
			MaxTokens: 32_000,
			Name:      "Claude Sonnet 4.5", // Bedrock goes by it.
			Cost:      llm.Prices{Rates: llm.Rates{Input: 1, Output: 10, CacheRead: 0.1}},
		},
		Access:    llm.Access{Key: scripted.CodexToken("account-1")},
		System:    "Be brief.",
		Tools:     []llm.Tool{{Name: "read", Description: "Reads.", Parameters: jsonx.Value(`{"type":"object"}`)}},
		Messages:  []*llm.Message{llm.UserMessage(llm.Text("hello"))},
		Thinking:  llm.LevelMedium,
		SessionID: "session-1",
		Encodings: new(llm.Encodings),
	}
}

// chat is a conversation with the scripted server, which must find every request valid.
type chat struct {
	*llm.Request
	t      *testing.T
	server *scripted.Server
	client llm.Client
	deltas []llm.Delta
}

func newChat(t *testing.T, api llm.API) *chat {
	server := scripted.Start()
	t.Cleanup(func() {
		server.Close()
		assert.Empty(t, server.Rejections())
	})
	return &chat{
		Request: newRequest(api, server.BaseURL(api)), t: t, server: server,
		client: apis.New(wire.NewHTTPClient(nil, ""), "archimedes/test"),
	}
}

func onEveryAPI(t *testing.T, test func(*testing.T, *chat)) {
	for _, api := range apis.All() {
		t.Run(string(api.Name), func(t *testing.T) { test(t, newChat(t, api.Name)) })
	}
}

func (c *chat) try(step scripted.Step) (*llm.Message, error) {
	c.server.Play(step)
	c.deltas = nil
	return c.client.Stream(c.t.Context(), c.Request, func(d llm.Delta) { c.deltas = append(c.deltas, d) })
}

// ask adds the reply to the conversation as a session would hold it.
func (c *chat) ask(step scripted.Step) *llm.Message {
	reply, err := c.try(step)
	require.NoError(c.t, err)
	stored := new(llm.Message)
	require.NoError(c.t, jsonx.Unmarshal(jsonx.MustMarshal(reply), stored))
	c.Messages = append(c.Messages, stored)
	return reply
}

func (c *chat) last() scripted.Request {
	requests := c.server.Requests()
	return requests[len(requests)-1]
}

func result(call llm.Block, content ...llm.Block) *llm.Message {
	return &llm.Message{Role: llm.RoleToolResult, ToolCallID: call.ID, ToolName: call.Name, Content: content}
}

func picture(t *testing.T) llm.Block {
	var data bytes.Buffer
	require.NoError(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))))
	return llm.Image("image/png", base64.StdEncoding.EncodeToString(data.Bytes()))
}

// canned stands in for the network, so that a model can have a real provider's address.
type canned struct {
	stream io.Reader
	sent   *http.Request
	body   []byte
}

func (c *canned) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	c.sent = r
	c.body, err = io.ReadAll(r.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(c.stream)}, err
}

func (c *canned) ask(t testing.TB, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	return apis.New(&http.Client{Transport: c}, "archimedes/test").Stream(t.Context(), req, emit)
}

// decode returns what a client makes of events with this data.
func decode(t *testing.T, req *llm.Request, events ...string) (*llm.Message, error) {
	return (&canned{stream: strings.NewReader(sse(events...))}).ask(t, req, ignore)
}

func sse(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func ignore(llm.Delta) {}

func requireFault(t *testing.T, fault llm.Fault, err error) *llm.Error {
	t.Helper()
	var failure *llm.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, fault, failure.Fault, failure.Message)
	return failure
}
