package history_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/history"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// provider has two models on every API, and replies that each of them really signed.
type provider struct {
	server  *scripted.Server
	client  llm.Client
	models  []*llm.Model
	replies map[*llm.Model][]*llm.Message
	images  []llm.Block
}

func newProvider(t *testing.T) *provider {
	p := &provider{
		server: scripted.Start(), client: apis.New(wire.NewHTTPClient(nil, ""), "test"),
		replies: map[*llm.Model][]*llm.Message{},
	}
	t.Cleanup(p.server.Close)
	for _, api := range apis.All() {
		for _, id := range []string{"gemini-3-pro", "other"} { // the first name turns on Gemini's strictest rules
			model := newModel()
			model.ID, model.API, model.BaseURL = id, api.Name, p.server.BaseURL(api.Name)
			model.Name = "Claude Opus 5" // Bedrock goes by it.
			p.models = append(p.models, model)
			for _, step := range []scripted.Step{
				{Thinking: "hm", Text: "an answer"},
				{Thinking: "hm", Text: "two calls", Calls: []scripted.Call{{Name: "read"}, {Name: "read"}}},
				{Calls: []scripted.Call{{Name: "read"}}},
				{Thinking: "only thinking", Length: true},
			} {
				p.server.Play(step)
				req := p.request(model)
				req.Messages = []*llm.Message{user("hello")}
				reply, err := p.client.Stream(t.Context(), req, func(llm.Delta) {})
				require.NoError(t, err)
				p.replies[model] = append(p.replies[model], reply)
			}
		}
	}
	small := picture(t, 2, 2)
	p.images = []llm.Block{
		small, picture(t, 2100, 1), picture(t, 8100, 1), llm.Image("image/jpeg", small.Data),
		llm.Image("image/png", small.Data[:60]), llm.Image("image/png", "not base64"), llm.Image("", ""),
	}
	return p
}

func (p *provider) request(model *llm.Model) *llm.Request {
	return &llm.Request{
		Model: model, Access: llm.Access{Key: scripted.CodexToken("account")}, System: "Be brief.",
		Thinking: llm.LevelMedium,
		Tools:    []llm.Tool{{Name: "read", Parameters: jsonx.Value(`{"type":"object"}`)}},
	}
}

// mangler makes up what a session might hold.
type mangler struct {
	*provider
	t     *rapid.T
	model *llm.Model
	ids   []string
}

func oneOf[T any](m *mangler, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(m.t, "choice")]
}

func (m *mangler) text() string {
	return oneOf(m, "text", "", " \r\n", "cut \xf0\x9f\x98", "\xff", "\x00")
}

func (m *mangler) id() string {
	return oneOf(m, "a", "", "a|b", "|", "functions.read:0", "é", "\xff", "\xfe", "a b", strings.Repeat("x", 41),
		strings.Repeat("y", 500))
}

func (m *mangler) input() (content llm.Content) {
	for range oneOf(m, 1, 0, 2, 25) {
		content = append(content, oneOf(m, llm.Text(m.text()), oneOf(m, m.images...), llm.Block{Type: "audio"}))
	}
	return content
}

func (m *mangler) reply() *llm.Message {
	reply := *oneOf(m, m.replies[oneOf(m, m.model, oneOf(m, m.models...))]...)
	reply.StopReason = oneOf(m, reply.StopReason, reply.StopReason, llm.StopAborted, llm.StopLength, llm.StopError, "")
	reply.Content = slices.Clone(oneOf(m, reply.Content, reply.Content, nil))
	for range oneOf(m, 0, 1, 3) {
		reply.Content = append(reply.Content, oneOf(m,
			llm.Block{
				Type: llm.BlockToolCall, ID: m.id(),
				Name: oneOf(m, "read", "", "no such tool", strings.Repeat("n", 65)),
				Arguments: jsonx.Value(oneOf(m, `{"a":1}`, "", "null", `"text"`, `{"a":`, `{"a":"\ud83d"}`,
					"{\"a\":\"\xff\"}")),
			},
			llm.Text(m.text()),
			llm.Block{Type: llm.BlockThinking, Thinking: m.text(), Redacted: oneOf(m, false, true)},
			m.images[0], llm.Block{Type: "audio"},
		))
	}
	return &reply
}

func (m *mangler) conversation() (messages []*llm.Message) {
	for range rapid.IntRange(0, 12).Draw(m.t, "length") {
		role := oneOf(m, llm.RoleAssistant, llm.RoleUser, llm.RoleAssistant, llm.RoleToolResult,
			oneOf(m, llm.RoleCustom, llm.RoleBashExecution, llm.RoleBranchSummary, llm.RoleCompactionSummary,
				llm.RoleSystem, "future"))
		if role != llm.RoleAssistant {
			messages = append(messages, &llm.Message{
				Role: role, Content: m.input(), ToolCallID: oneOf(m, append(m.ids, m.id())...),
				Summary: m.text(), Command: m.text(), Output: m.text(), ExcludeFromContext: oneOf(m, false, true),
			})
			continue
		}
		reply := m.reply()
		messages = append(messages, reply)
		for _, call := range reply.Content.Of(llm.BlockToolCall) {
			m.ids = append([]string{call.ID}, m.ids...)
			for range oneOf(m, 1, 0, 2) {
				messages = append(messages, &llm.Message{
					Role: llm.RoleToolResult, ToolCallID: call.ID, Content: m.input(), IsError: oneOf(m, false, true),
				})
			}
		}
	}
	return messages
}

func (p *provider) draw(t *rapid.T, model *llm.Model) ([]*llm.Message, history.Options) {
	m := &mangler{provider: p, t: t, model: model}
	return m.conversation(), oneOf(m, history.Options{}, history.Options{KeepImageSize: true},
		history.Options{BlockImages: true})
}

func TestEveryProviderAcceptsAnyStoredConversation(t *testing.T) {
	p := newProvider(t)
	for _, model := range p.models {
		t.Run(string(model.API)+"/"+model.ID, rapid.MakeCheck(func(t *rapid.T) {
			messages, options := p.draw(t, model)
			req := p.request(model)
			new(history.Builder).Fill(req, messages, options)
			_, err := p.client.Stream(t.Context(), req, func(llm.Delta) {})
			require.NoError(t, err)
		}))
	}
}

func TestBuildingStepByStepEqualsBuildingAtOnce(t *testing.T) {
	p := newProvider(t)
	rapid.Check(t, func(t *rapid.T) {
		author := p.models[rapid.IntRange(0, len(p.models)-1).Draw(t, "model")]
		messages, options := p.draw(t, author)
		model := *author
		model.InputLimits.Images.MaxPerRequest = rapid.SampledFrom([]int{0, 1, 8}).Draw(t, "images")
		var builder history.Builder
		for end := range len(messages) + 1 {
			stepwise, atOnce := p.request(&model), p.request(&model)
			builder.Fill(stepwise, messages[:end], options)
			new(history.Builder).Fill(atOnce, messages[:end], options)
			require.Equal(t, atOnce.Messages, stepwise.Messages)
		}
	})
}

func TestEachTurnKeepsTheMessagesOfTheLastRequest(t *testing.T) {
	p := newProvider(t)
	rapid.Check(t, func(t *rapid.T) {
		model := p.models[rapid.IntRange(0, len(p.models)-1).Draw(t, "model")]
		messages, _ := p.draw(t, model)
		var builder history.Builder
		var sent []*llm.Message
		for end, next := range messages {
			if next.Role != llm.RoleAssistant {
				continue
			}
			req := p.request(model)
			builder.Fill(req, messages[:end], history.Options{BlockImages: true})
			require.True(t, slices.Equal(sent, req.Messages[:len(sent)]), "the same addresses, and so the same bytes")
			sent = slices.DeleteFunc(slices.Clone(req.Messages), func(m *llm.Message) bool {
				return m.Content.Text() == "(Continue.)"
			})
		}
	})
}
