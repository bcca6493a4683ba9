package apis_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func refusal(words string) scripted.Step {
	return scripted.Step{
		Status: http.StatusBadRequest, Body: string(jsonx.MustMarshal(args{"error": args{"message": words}})),
	}
}

func TestARefusalThatNamesItsCureIsAnsweredOnce(t *testing.T) {
	const off, medium = llm.LevelOff, llm.LevelMedium
	for _, test := range []struct {
		api             llm.API
		level           llm.Level
		words, was, now string
	}{
		{
			anthropic, off, `"thinking.type.disabled" is not supported for this model.`, `"disabled"`,
			`"budget_tokens":1024`,
		},
		{
			anthropic, medium, `"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"`,
			`budget_tokens`, `"adaptive"`,
		},
		{
			anthropic, medium,
			"max_tokens: 32000 > 16000, which is the maximum allowed number of output tokens for m-20250514", "32000",
			`"max_tokens":16000`,
		},
		{anthropic, medium, "tools.0.custom.eager_input_streaming: Extra inputs are not permitted", "eager_input", ""},
		{
			responses, off,
			"Unsupported value: 'none' is not supported with the 'm' model. Supported values are: 'minimal', 'low'.",
			`"none"`, `"effort":"minimal"`,
		},
		{
			responses, medium, "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
			`"effort"`, "",
		},
		{responses, medium, "Unsupported parameter: max_output_tokens", "max_output_tokens", ""},
		{
			completions, medium, "max_tokens is too large: 32000. This model supports at most 4096 completion tokens.",
			"32000", `_tokens":4096`,
		},
		{
			completions, medium, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", "32000",
			`_tokens":8192`,
		},
		{
			completions, medium,
			"This model's maximum context length is 8192 tokens. However, you requested 32010 tokens (10 in the messages, 32000 in the completion).", "32000", `_tokens":40`,
		},
		{
			completions, medium, "Unrecognized request argument supplied: max_completion_tokens",
			"max_completion_tokens",
			`"max_tokens":32000`,
		},
		{
			completions, medium, `Invalid JSON payload received. Unknown name "store": Cannot find field.`, `"store"`,
			"stream_options",
		},
		{
			completions, medium, `[{'type': 'extra_forbidden', 'loc': ('body', 'stream_options')}]`,
			"stream_options", `"store"`,
		},
		{
			completions, medium, "max_tokens=32000 cannot be greater than max_model_len=max_total_tokens=8192.",
			"32000",
			`_tokens":40`,
		},
		{
			completions, medium,
			"You passed 10 input tokens and requested 32000 output tokens. However, the model's context length is only 8192 tokens", "32000", `_tokens":40`,
		},
		{
			completions, medium,
			"`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 10 `inputs` tokens and 32000 `max_new_tokens`",
			"32000", `_tokens":40`,
		},
		{completions, medium, "max_tokens参数非法：限制数值范围[1,8192]", "32000", `_tokens":8192`},
		{
			completions, medium, "max_tokens (32000) exceeds the model's maximum (4096) (request id: ab7731cd)",
			"32000",
			`_tokens":4096`,
		},
		{completions, medium, "Model m does not support parameter reasoningEffort.", "reasoning_effort", ""},
		{completions, medium, "reasoning_effort is not enabled for this model", "reasoning_effort", ""},
		{completions, medium, "Unrecognized request arguments supplied: reasoning_effort, store", `"store"`, ""},
		{completions, medium, "body.store: property 'body.store' is unsupported", `"store"`, ""},
		{completions, medium, `"m" does not support thinking`, "reasoning_effort", ""},
		{
			gemini, off, "Budget 0 is invalid. This model only works in thinking mode.", `"thinkingBudget":0`,
			"includeThoughts",
		},
		{gemini, off, "It has a maxOutputTokens value of 32000 but the supported range is from 1 (inclusive) to 8193 (exclusive).", "32000", `Tokens":8192`},
	} {
		t.Run(test.words, func(t *testing.T) {
			c := newChat(t, test.api)
			c.Thinking = test.level
			c.server.Play(refusal(test.words))
			for range 2 {
				_, err := c.try(scripted.Step{Text: "hi"})
				require.NoError(t, err)
				assert.NotContains(t, string(c.last().Body), test.was)
				assert.Contains(t, string(c.last().Body), test.now)
			}
			assert.Contains(t, string(c.server.Requests()[0].Body), test.was)
			assert.Len(t, c.server.Requests(), 3)
		})
	}
}

func TestOtherRefusalsAreReportedAndTeachNothing(t *testing.T) {
	c := newChat(t, completions)
	for _, words := range []string{
		"Unknown model", "Unexpected thinking in the store", "Unknown field 'messages'",
		"Invalid value: 'file'. Supported values are: 'text' and 'image_url'.",
	} {
		_, err := c.try(refusal(words))
		require.ErrorContains(t, err, words)
	}
	require.Len(t, c.server.Requests(), 4)

	c.server.Play(refusal("Unknown field 'store'"))
	_, err := c.try(refusal("Unknown field 'store'"))
	require.ErrorContains(t, err, "store")
	c.ask(scripted.Step{Text: "hi"})
	assert.Contains(t, string(c.last().Body), `"store"`)
}

func TestRefusedThinkingIsLeftOutAndLaterThinkingKept(t *testing.T) {
	for api, words := range map[llm.API]string{
		anthropic: "messages.1.content.0: Invalid `signature` in `thinking` block",
		responses: "The encrypted content for item rs_1 could not be verified.",
		gemini:    "Corrupted thought signature.",
	} {
		c := newChat(t, api)
		turn := func(thinking string) {
			c.ask(scripted.Step{Thinking: thinking, Text: "said"})
			c.Messages = append(c.Messages, llm.UserMessage(llm.Text("more")))
		}
		turn("stale")
		c.server.Play(refusal(words))
		turn("fresh")
		turn("")
		assert.NotContains(t, string(c.last().Body), "stale", api)
		assert.Contains(t, string(c.last().Body), "fresh", api)
		assert.Equal(t, "said", c.last().Messages[1].Text, api)
		assert.Len(t, c.server.Requests(), 4, api)
	}
}

func TestTheLogHoldsNeitherSecretsNorTheConversation(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		var log bytes.Buffer
		c.Log = slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		c.System, c.Messages = "PRIVATE", []*llm.Message{llm.UserMessage(llm.Text("PRIVATE"))}
		c.Access.Headers = http.Header{"X-Gateway": {"PRIVATE-header"}}
		_, err := c.try(scripted.Step{
			Thinking: "PRIVATE", Text: "PRIVATE", Calls: []scripted.Call{{Name: "read", Args: args{"name": "PRIVATE"}}},
			Header: http.Header{"Set-Cookie": {"PRIVATE"}, "X-Request-Id": {"req-7"}},
		})
		require.NoError(t, err)
		_, err = c.try(scripted.Step{Status: 401, Body: "Bad key " + c.Access.Key})
		require.Error(t, err)
		for _, said := range []string{
			`"msg":"request"`, `"msg":"event"`, "req-7", `"status":401`, "Bad key", "firstContentMs", "toolCall(",
		} {
			assert.Contains(t, log.String(), said)
		}
		assert.NotContains(t, log.String(), "PRIVATE")
		assert.NotContains(t, log.String(), c.Access.Key)
	})
}

func TestTheLogHoldsNothingThatAServerEchoes(t *testing.T) {
	c := newChat(t, completions)
	var log bytes.Buffer
	c.Log = slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	for _, step := range []scripted.Step{
		refusal(`[{'msg': 'Field required', 'input': {'role': 'user', 'content': 'PRIVATE'}}]`),
		refusal("Failed to parse input at pos 0: <tool_call>PRIVATE"),
		{Raw: `{"response":"PRIVATE"}`},
		{Raw: sse(`{"prompt_token_ids":[987654321],"choices":[{"logprobs":{"content":[{"bytes":[987654321]}]}}]}`)},
	} {
		_, err := c.try(step)
		require.Error(t, err)
	}
	c.Model.BaseURL += "/PRIVATE-0123456789abcdef"
	c.Model.SamplingParams = map[string]jsonx.Value{"api_key": jsonx.Value(`"PRIVATE-key"`)}
	_, err := decode(t, c.Request, `{"error":"Wrong key PRIVATE-key for /PRIVATE-0123456789abcdef"}`)
	require.ErrorContains(t, err, "Wrong key [redacted]")
	assert.Contains(t, log.String(), "Field required")
	assert.Contains(t, log.String(), "/[redacted]/chat/completions")
	assert.NotRegexp(t, "PRIVATE|987654321", log.String())
}
