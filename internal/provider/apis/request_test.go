package apis_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// send returns what a request puts on the wire.
func send(t testing.TB, req *llm.Request) *canned {
	network := &canned{stream: strings.NewReader("")}
	_, err := network.ask(t, req, ignore)
	require.ErrorContains(t, err, "without a finish reason")
	require.True(t, jsonx.Value(network.body).IsValid(jsonx.Options), "%s", network.body)
	require.EqualValues(t, len(network.body), network.sent.ContentLength)
	return network
}

// sending is a model, as JSON to lay over a plain one, with what its request must and must not hold. A request is
// searched as its URL, its headers and its body.
type sending struct {
	model      string
	change     func(*llm.Request)
	has, lacks []string
}

func check(t *testing.T, api llm.API, tests map[string]sending) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			req := newRequest(api, "http://model.test/v1")
			require.NoError(t, jsonx.Unmarshal([]byte("{"+test.model+"}"), req.Model))
			if test.change != nil {
				test.change(req)
			}
			network := send(t, req)
			var sent strings.Builder
			sent.WriteString(network.sent.URL.String() + "\n")
			require.NoError(t, network.sent.Header.Write(&sent))
			sent.Write(network.body)
			for _, text := range test.has {
				assert.Contains(t, sent.String(), text)
			}
			for _, text := range test.lacks {
				assert.NotContains(t, sent.String(), text)
			}
		})
	}
}

func texts(list ...string) []string { return list }

func off(r *llm.Request)       { r.Thinking = llm.LevelOff }
func cacheLong(r *llm.Request) { r.Cache = llm.CacheLong }
func cacheNone(r *llm.Request) { r.Cache = llm.CacheNone }

// toolTurn adds a turn with thinking and a call, its result with an image, and a word from the user.
func toolTurn(r *llm.Request) {
	call := llm.Block{Type: llm.BlockToolCall, ID: "c1", Name: "read", Arguments: jsonx.Value("{}")}
	r.Messages = append(r.Messages,
		&llm.Message{Role: llm.RoleAssistant, Content: llm.Content{{Type: llm.BlockThinking, Thinking: "hm"}, call}},
		result(call, llm.Text("ok"), llm.Image("image/png", "AAAA")), llm.UserMessage(llm.Text("go on")))
}

func TestWhatAnthropicIsSent(t *testing.T) {
	const mark = `"cache_control":{"type":"ephemeral"}`
	check(t, anthropic, map[string]sending{
		"by default": {has: texts(
			"/v1/v1/messages\n", "X-Api-Key: e30", "Anthropic-Beta: interleaved", `"budget_tokens":8192`,
			`"max_tokens":32000`,
			`"system":[{`+mark, `"tools":[{`+mark, `"type":"text",`+mark+`}]}]}`, `"eager_input_streaming":true`,
		), lacks: texts("Authorization", "Session")},
		"thinking off": {change: off, has: texts(`"thinking":{"type":"disabled"}`), lacks: texts("Anthropic-Beta")},
		"no reasoning": {model: `"reasoning":false`, change: off, lacks: texts(`"thinking"`)},
		"adaptive": {
			model: `"compat":{"forceAdaptiveThinking":true},"thinkingLevelMap":{"medium":"xhigh"}`,
			has:   texts(`"type":"adaptive"`, `"effort":"xhigh"`), lacks: texts("budget_tokens", "interleaved"),
		},
		"bound thinking": {
			model: `"compat":{"supportsMidConvoEffort":true}`,
			has:   texts("drop_block", "thinking-binding", `"effort":"medium"`),
		},
		"a budget under the limit": {model: `"maxTokens":4096`, has: texts(`"budget_tokens":3072`)},
		"no room to think":         {model: `"maxTokens":1500`, lacks: texts(`"thinking"`)},
		"a budget on top of the request's limit": {
			change: func(r *llm.Request) { r.MaxTokens, r.ThinkingBudgets = 500, map[llm.Level]int{"medium": 3000} },
			has:    texts(`"max_tokens":3500`, `"budget_tokens":2476`),
		},
		"a nearly full window": {change: func(r *llm.Request) {
			counted := &llm.Message{Role: llm.RoleAssistant, Usage: &llm.Usage{Input: 160_000}, Timestamp: llm.Now()}
			r.Messages = append(r.Messages, counted, llm.UserMessage(llm.Text("a")))
		}, has: texts(`"max_tokens":20000`)},
		"a count from before a summary": {change: func(r *llm.Request) {
			r.Messages = append(r.Messages, &llm.Message{
				Role: llm.RoleAssistant, Usage: &llm.Usage{Input: 199_000}, Timestamp: 1,
			})
		}, has: texts(`"max_tokens":32000`)},
		"long caching": {change: cacheLong, has: texts(`"ttl":"1h"`)},
		"no long caching": {
			model: `"compat":{"supportsLongCacheRetention":false}`, change: cacheLong, lacks: texts("ttl"),
		},
		"no caching": {change: cacheNone, lacks: texts("cache_control")},
		"plain tools": {
			model: `"compat":{"supportsEagerToolInputStreaming":false,"supportsCacheControlOnTools":false,"supportsMessageThreads":true}`,
			has:   texts("fine-grained", `"tools":[{"description"`), lacks: texts("eager", "thread"),
		},
		"a schema with a choice at its root": {
			change: func(r *llm.Request) {
				r.Tools[0].Parameters = jsonx.Value(`{"anyOf":[],"properties":{"z":{},"a":{}}}`)
			},
			has: texts(`{"type":"object","properties":{"z":{},"a":{}},"required":[]}`),
		},
		"empty signatures": {
			model: `"compat":{"allowEmptySignature":true}`, change: toolTurn,
			has: texts(`"signature":"","thinking":"hm"`),
		},
		"fallbacks": {
			model: `"compat":{"allowedFallbackModels":[{"model":"o"}]}`,
			has:   texts(`"fallbacks":[{"model":"o"}]`, "server-side-fallback"),
		},
		"affinity": {
			model: `"compat":{"sendSessionAffinityHeaders":true}`, has: texts("X-Session-Affinity: session-1"),
		},
		"OpenRouter": {model: `"provider":"openrouter"`, has: texts("X-Session-Id: session-1")},
		"Copilot": {
			model: `"provider":"github-copilot"`, change: toolTurn, has: texts("Authorization: Bearer",
				"X-Initiator: user", "Vision-Request: true"), lacks: texts("X-Api-Key"),
		},
		"the credential's own host and headers": {
			change: func(r *llm.Request) {
				r.Access = llm.Access{
					Key: "k", Bearer: true, BaseURL: "http://other.test/?v=1",
					Headers: http.Header{"anthropic-beta": {"mine"}},
				}
			}, has: texts("http://other.test/v1/messages?v=1\n", "Authorization: Bearer k", "Anthropic-Beta: mine\r"),
			lacks: texts("X-Api-Key", "interleaved"),
		},
	})
}

func TestWhatCompletionsServersAreSent(t *testing.T) {
	format := func(name string) string { return `"compat":{"thinkingFormat":"` + name + `"}` }
	const template = `"compat":{"thinkingFormat":"chat-template","chatTemplateKwargs":{"fixed":1,"on":{"$var":"thinking.enabled"},` +
		`"effort":{"$var":"thinking.effort"},"budget":{"$var":"thinking.budget"},"only":{"$var":"thinking.enabled","omitWhenOff":true}}}`
	check(t, completions, map[string]sending{
		"an unknown server": {
			has: texts("/v1/chat/completions\n", `"reasoning_effort":"medium"`, `"role":"system"`, "include_usage",
				`"max_completion_tokens":32000`),
			lacks: texts("developer", "strict", "prompt_cache", "cache_control", "Session"),
		},
		"no key":       {change: func(r *llm.Request) { r.Access.Key = "" }, lacks: texts("Authorization")},
		"no tools":     {change: func(r *llm.Request) { r.Tools = nil }, lacks: texts(`"tools"`)},
		"no reasoning": {model: `"reasoning":false`, change: off, lacks: texts("reasoning")},
		"off":          {change: off, lacks: texts("reasoning")},
		"off, mapped": {
			model: `"thinkingLevelMap":{"off":"none"}`, change: off, has: texts(`"reasoning_effort":"none"`),
		},
		"OpenAI": {
			model: `"baseUrl":"https://api.openai.com/v1"`, change: cacheLong,
			has: texts("developer", `"prompt_cache_key":"session-1"`, `"24h"`, `"store":false`),
		},
		"DeepSeek": {
			model: `"provider":"deepseek"`, change: toolTurn, has: texts(`"max_tokens"`,
				`"thinking":{"type":"enabled"}`, `"reasoning_content":""`), lacks: texts("store"),
		},
		"z.ai": {
			model: `"baseUrl":"https://api.z.ai/v4","compat":{"zaiToolStream":true}`,
			has:   texts(`"clear_thinking":false`, `"tool_stream":true`), lacks: texts("reasoning_effort"),
		},
		"Together": {model: `"provider":"together"`, has: texts(`"reasoning":{"enabled":true}`)},
		"xAI":      {model: `"provider":"xai"`, lacks: texts("reasoning_effort", "store")},
		"OpenCode": {model: `"provider":"opencode"`, has: texts("X-Opencode-Session: session-1")},
		"OpenRouter": {
			model: `"provider":"openrouter","id":"anthropic/claude","compat":{"openRouterRouting":{"only":["a"]}}`,
			has: texts(`"reasoning":{"effort":"medium"}`, "X-Session-Id", `"provider":{"only":["a"]}`,
				`"tools":[{"cache_control"`,
				`{"type":"ephemeral"},"text":"Be brief."`, `{"type":"ephemeral"},"text":"hello"`),
		},
		"OpenRouter, off": {
			model: `"provider":"openrouter"`, change: off, has: texts(`"reasoning":{"effort":"none"}`),
			lacks: texts("cache_control"),
		},
		"qwen": {model: format("qwen"), change: off, has: texts(`"enable_thinking":false`)},
		"qwen's template": {
			model: format("qwen-chat-template"), has: texts(`"chat_template_kwargs":{"enable_thinking":true`),
			lacks: texts("effort"),
		},
		"a string": {model: format("string-thinking"), has: texts(`"thinking":"medium"`)},
		"a template": {
			model: template, has: texts(`{"budget":8192,"effort":"medium","fixed":1,"on":true,"only":true}`),
		},
		"a template, off": {model: template, change: off, has: texts(`{"fixed":1,"on":false}`)},
		"baseten": {
			model: `"compat":{"thinkingFormat":"baseten","chatTemplateArgs":{"a":1}}`,
			has:   texts(`"chat_template_args":{"a":1}`, "reasoning_effort"),
		},
		"vLLM": {
			model: `"maxTokens":4096,"compat":{"supportsThinkingTokenBudget":true,"vllmPriority":0}`,
			has:   texts(`"thinking_token_budget":3072`, `"priority":0`),
		},
		"Vercel": {
			model: `"compat":{"vercelGatewayRouting":{"order":["a"]}}`,
			has:   texts(`"providerOptions":{"gateway":{"order":["a"]}}`),
		},
		"keys and affinity": {
			model: `"compat":{"promptCacheKeyMode":"enabled","sendSessionAffinityHeaders":true}`,
			has:   texts("prompt_cache_key", "Session_id", "X-Session-Affinity"),
		},
		"fields it refuses": {
			model: `"compat":{"supportsStore":false,"supportsUsageInStreaming":false,"supportsReasoningEffort":false}`,
			lacks: texts("store", "stream_options", "effort"),
		},
		"thinking as text": {
			model: `"compat":{"requiresThinkingAsText":true}`, change: toolTurn,
			has: texts(`{"content":"hm","role":"assistant"`),
		},
		"a demanding server": {
			model: `"compat":{"requiresToolResultName":true,"requiresAssistantAfterToolResult":true,"requiresToolsWithToolHistory":true}`,
			change: func(r *llm.Request) {
				toolTurn(r)
				r.Tools, r.Messages[1].Content = nil, r.Messages[1].Content[1:]
			},
			has: texts(`"name":"read","role":"tool"`, `"c1"},{"role":"assistant"`,
				`{"content":"","role":"assistant"`, `"tools":[]`),
		},
		"sampling": {
			model: `"samplingParams":{"top_p":1,"temperature":1,"max_completion_tokens":7},"samplingParamsByThinkingLevel":{"medium":{"temperature":0.6}}`,
			has:   texts(`"top_p":1`, `"temperature":0.6`, `"max_completion_tokens":7`),
		},
	})
}

func TestWhatResponsesServersAreSent(t *testing.T) {
	const openAI = `"provider":"openai","baseUrl":"https://api.openai.com/v1"`
	check(t, responses, map[string]sending{
		"an unknown server": {
			has: texts("/v1/responses\n", `"role":"system"`, `{"effort":"medium","summary":"auto"}`,
				"encrypted_content", "Session-Id: session-1", "prompt_cache_key"),
			lacks: texts("developer", "strict"),
		},
		"OpenAI": {
			model: openAI, change: func(r *llm.Request) { r.Access.Key, r.MaxTokens = "sk-1", 1 },
			has: texts("developer", `"strict":false`, `"max_output_tokens":16`),
		},
		"a ChatGPT sign-in": {model: openAI, change: cacheLong, lacks: texts("max_output_tokens", "retention")},
		"off":               {change: off, has: texts(`"reasoning":{"effort":"none"}`)},
		"Copilot, off": {
			model: `"provider":"github-copilot"`, change: off, lacks: texts(`"reasoning":`, "Vision"),
		},
		"long caching": {change: cacheLong, has: texts(`"prompt_cache_retention":"24h"`)},
		"cache options": {
			model: `"compat":{"supportsExplicitPromptCacheMode":true}`, change: cacheLong, has: texts(`{"ttl":"30m"}`),
			lacks: texts("24h"),
		},
		"no caching": {
			model: `"compat":{"supportsExplicitPromptCacheMode":true}`, change: cacheNone,
			has: texts(`{"mode":"explicit"}`), lacks: texts("session-1"),
		},
		"a gateway": {
			model: `"compat":{"promptCacheKeyMode":"disabled","supportsMaxOutputTokens":false,"sessionAffinityFormat":"openai-nosession"}`,
			lacks: texts("prompt_cache_key", "max_output_tokens", "Session-Id"),
		},
	})
	check(t, codex, map[string]sending{
		"Codex": {
			has: texts("/v1/codex/responses\n", "Chatgpt-Account-Id: account-1", "Originator: archimedes", "developer"),
		},
		"Codex, full path": {
			model: `"baseUrl":"http://model.test/codex/responses"`, has: texts("test/codex/responses\n"),
		},
	})
}

func TestWhatGeminiIsSent(t *testing.T) {
	check(t, gemini, map[string]sending{
		"by default": {
			has: texts("/v1/models/m:streamGenerateContent?alt=sse\n", "X-Goog-Api-Key: e30", `"thinkingBudget":-1`),
		},
		"off": {change: off, has: texts(`"thinkingConfig":{"thinkingBudget":0}`)},
		"Gemini 2.5": {
			model: `"id":"gemini-2.5-flash"`, change: toolTurn, has: texts(`"thinkingBudget":8192`),
			lacks: texts("c1", "thoughtSignature"),
		},
		"Gemini 3": {
			model: `"id":"gemini-3.1-pro","thinkingLevelMap":{"medium":"high"}`, change: toolTurn,
			has: texts(`"thinkingLevel":"HIGH"`, `"id":"c1"`, "skip_thought_signature_validator",
				`"ok"},"parts":[{"inlineData"`),
		},
		"constants": {
			change: func(r *llm.Request) {
				r.Tools[0].Parameters = jsonx.Value(
					`{"properties":{"const":{"anyOf":[{"const":"a"}],"default":{"const":"b"}}}}`,
				)
			},
			has: texts(`{"properties":{"const":{"anyOf":[{"enum":["a"]}],"default":{"const":"b"}}}}`),
		},
	})
}
