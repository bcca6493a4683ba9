package apis_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func withEnv(pairs ...string) func(*llm.Request) {
	return func(r *llm.Request) { r.Access.Env = environ.Env(pairs) }
}

func TestWhatBedrockIsSent(t *testing.T) {
	id := func(id string) string { return `"name":"","id":"` + id + `"` }
	const profile = "arn:aws:bedrock:eu-west-1:123:application-inference-profile/abc"
	check(t, bedrock, map[string]sending{
		"a budget": {
			model: id("us.anthropic.claude-sonnet-4-20250514-v1:0"),
			has: texts("/model/us.anthropic.claude-sonnet-4-20250514-v1%3A0/converse-stream\n",
				"Authorization: Bearer e30",
				`"budget_tokens":8192`, "interleaved-thinking",
				`{"text":"Be brief."},{"cachePoint":{"type":"default"}}`,
				`{"text":"hello"},{"cachePoint"`),
		},
		"no room for a budget": {model: `"maxTokens":1500`, has: texts(`"maxTokens":1500`), lacks: texts("thinking")},
		"adaptive": {
			model: id("anthropic.claude-opus-4-6-v1"), has: texts(`"adaptive"`, `{"effort":"medium"}`),
			lacks: texts("binding"),
		},
		"bound": {
			model: id("anthropic.claude-fable-6"),
			has:   texts(`"drop_block"`, "thinking-binding-controls", `"summarized"`),
		},
		"GovCloud": {
			model: id("anthropic.claude-opus-5"), change: withEnv("AWS_REGION=us-gov-west-1"),
			has: texts(`{"type":"adaptive"}`), lacks: texts("binding", "display"),
		},
		"a profile named after its model": {
			model: `"id":"` + profile + `","name":"Claude Opus 4.7"`, change: cacheLong,
			has: texts("%3Aapplication-inference-profile%2Fabc/converse-stream", "drop_block", `"ttl":"1h"`),
		},
		"a profile of unknown make": {model: id(profile), lacks: texts("additionalModelRequestFields", "cachePoint")},
		"forced caching": {
			model: id(profile), change: withEnv("AWS_BEDROCK_FORCE_CACHE=1"), has: texts("cachePoint"),
		},
		"too old to cache": {
			model: id("anthropic.claude-3-5-sonnet-20241022-v2:0"), lacks: texts("cachePoint"),
		},
		"off": {change: off, lacks: texts("thinking")},
		"GPT": {
			model: id("openai.gpt-6-sol"), change: func(r *llm.Request) { r.Thinking = llm.LevelMinimal },
			has: texts(`{"reasoning":{"effort":"low"}}`),
		},
		"gpt-oss": {model: id("openai.gpt-oss-20b-1:0"), has: texts(`{"reasoning_effort":"medium"}`)},
		"a mapped off": {
			model: id("moonshotai.kimi-k3.1") + `,"thinkingLevelMap":{"off":"none"}`, change: off,
			has: texts(`"reasoning_effort":"none"`),
		},
	})
}

func TestBedrockTakesTheHistoryOfAnyMakersModel(t *testing.T) {
	for id, thinking := range map[string]string{
		"anthropic.claude-opus-5": "hm", "qwen.qwen3": "hm", "moonshotai.kimi-k3": "",
	} {
		c := newChat(t, bedrock)
		c.Model.ID, c.Model.Name = id, ""
		if thinking == "" {
			c.Model.Compat = jsonx.Value(`{"supportsReasoningReplay":false}`)
		}
		nameless := scripted.RawArgs(`{"":1,"edits":[{"":2,"a":12345678901234567890}]}`)
		reply := c.ask(scripted.Step{Thinking: "hm", Calls: []scripted.Call{{Name: "read", Args: nameless}}})
		c.Messages = append(c.Messages, result(reply.Content[1], llm.Text("a square"), picture(t)))
		c.ask(scripted.Step{Text: "hi"})
		assert.Equal(t, thinking, c.last().Messages[1].Thinking, id)
		assert.Contains(t, string(c.last().Body), `"input":{"edits":[{"a":12345678901234567890}]}`)

		// A question on the side declares no tools.
		c.Tools, c.Messages = nil, append(c.Messages, llm.UserMessage(llm.Text("what was it?")))
		c.ask(scripted.Step{})
		assert.Contains(t, c.last().Messages[1].Text, "Called read")
		assert.Contains(t, c.last().Messages[2].Text, "a square")
	}
}

func TestBedrocksEncryptedReasoningGoesBackWhole(t *testing.T) {
	c := newChat(t, bedrock)
	delta := func(index, delta string) string {
		return scripted.BedrockFrame("contentBlockDelta", `{"contentBlockIndex":`+index+`,"delta":`+delta+`}`)
	}
	reply := c.ask(scripted.Step{Raw: delta("0", `{"reasoningContent":{"redactedContent":"YQ=="}}`) +
		delta("0", `{"reasoningContent":{"redactedContent":"Yg=="}}`) + delta("1", `{"text":"hi"}`) +
		scripted.BedrockFrame("messageStop", `{"stopReason":"end_turn"}`) +
		scripted.BedrockFrame("metadata",
			`{"usage":{"cacheWriteInputTokens":9,"cacheDetails":[{"ttl":"1h","inputTokens":7}]}}`)})
	assert.True(t, reply.Content[0].Redacted)
	assert.Equal(t, 7, reply.Usage.CacheWrite1h)
	c.Messages = append(c.Messages, llm.UserMessage(llm.Text("more")))
	assert.Contains(t, string(send(t, c.Request).body), `{"reasoningContent":{"redactedContent":"YWI="}},{"text":"hi"}`)
}

func TestBedrocksErrorsAreJudgedByTheirType(t *testing.T) {
	c := newChat(t, bedrock)
	for _, test := range []struct {
		kind    string
		status  int
		message string
		fault   llm.Fault
	}{
		{"ThrottlingException", 429, "Too many tokens, please wait before trying again.", llm.RateLimited},
		{"ThrottlingException", 429, "Too many tokens per day, please wait before trying again.", llm.Billing},
		{"ServiceQuotaExceededException", 400, "Your request exceeds the service quota.", llm.RateLimited},
		{"ModelErrorException", 424, "The system encountered an unexpected error.", llm.Transient},
		{"ModelStreamErrorException", 424, "The stream failed.", llm.Transient},
		{"ValidationException", 400, "The provided model identifier is invalid.", llm.Rejected},
		{"ValidationException", 400, "Input is too long for requested model.", llm.Overflow},
		{"ExpiredTokenException", 403, "The security token included in the request is expired", llm.Unauthorized},
	} {
		body := `{"message":"` + test.message + `"}`
		header := http.Header{"X-Amzn-Errortype": {test.kind + ":http://internal.amazon.com/coral/com.amazon.bedrock/"}}
		frame := scripted.BedrockFrame(strings.ToLower(test.kind[:1])+test.kind[1:], body)
		for _, step := range []scripted.Step{{Status: test.status, Header: header, Body: body}, {Raw: frame}} {
			_, err := c.try(step)
			assert.Contains(t, requireFault(t, test.fault, err).Message, test.message)
		}
	}
}

func TestADamagedBedrockStreamIsNoSuccess(t *testing.T) {
	c := newChat(t, bedrock)
	frame := scripted.BedrockFrame("messageStop", `{"stopReason":"end_turn"}`)
	for _, raw := range []string{
		frame[:2], frame[:12], frame[:len(frame)-4], strings.Replace(frame, "end_turn", "end_turm", 1),
	} {
		_, err := c.try(scripted.Step{Raw: raw})
		assert.Contains(t, requireFault(t, llm.Transient, err).Message, "broke off")
	}
	_, err := c.try(scripted.Step{Raw: "<!doctype html><title>Router</title>"})
	assert.Contains(t, requireFault(t, llm.Rejected, err).Message, "no event stream")
}

// FuzzBedrockEvents gets past the checksums, which stop nearly all that FuzzBedrock makes up.
func FuzzBedrockEvents(f *testing.F) {
	f.Add(`contentBlockDelta {"delta":{"reasoningContent":{"text":"a","signature":"s","redactedContent":"YQ=="}}}
contentBlockStart {"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"a","name":"ls"}}}
contentBlockDelta {"contentBlockIndex":1,"delta":{"toolUse":{"input":"{\"\":[{}]}"}}}
contentBlockStop {"contentBlockIndex":1}
contentBlockDelta {"delta":{"text":"hi"}}
messageStop {"stopReason":"tool_use"}
metadata {"usage":{"inputTokens":1}}`)
	f.Add(`throttlingException {"message":"wait"}`)
	f.Fuzz(func(t *testing.T, events string) {
		var stream strings.Builder
		for line := range strings.Lines(events) {
			name, payload, _ := strings.Cut(line, " ")
			stream.WriteString(scripted.BedrockFrame(name, payload))
		}
		checkDecoding(t, bedrock, stream.String())
	})
}

func TestWhatVertexIsSent(t *testing.T) {
	const located = "https://eu.test/v1/projects/p/locations/eu"
	signedIn := func(r *llm.Request) {
		r.Access.BaseURL, r.Access.Bearer, r.Access.Env = located, true, environ.Env{"GOOGLE_CLOUD_QUOTA_PROJECT=payer"}
	}
	check(t, vertex, map[string]sending{
		"a key": {
			model: `"baseUrl":"https://any.test"`, change: withEnv("GOOGLE_CLOUD_QUOTA_PROJECT=payer"),
			has: texts("any.test/v1/publishers/google/models/m:streamGenerateContent?alt=sse\n",
				"X-Goog-Api-Key: e30"),
			lacks: texts("payer"),
		},
		"a token": {change: signedIn, has: texts(located+"/publishers/google/models/m:", "Bearer e30",
			"X-Goog-User-Project: payer")},
		"a model whose id tells no generation": {
			model: `"compat":{"thinkingConfig":"level","requiresToolCallId":true}`, change: toolTurn,
			has: texts(`"thinkingLevel":"MEDIUM"`, `"id":"c1"`),
		},
		"another maker": {model: `"id":"meta/llama"`, has: texts("test/v1/publishers/meta/models/llama:")},
		"a tuned model": {
			model: `"id":"projects/q/locations/eu/endpoints/7"`, change: signedIn,
			has: texts("eu.test/v1/projects/q/locations/eu/endpoints/7:stream"),
		},
	})
}

func TestWhatAzureIsSent(t *testing.T) {
	deployed := func(r *llm.Request) { r.Access.Deployment = "ours" }
	check(t, azure, map[string]sending{
		"by default": {
			has:   texts("/v1/responses?api-version=v1\n", "Api-Key: e30", `"model":"m"`, "developer"),
			lacks: texts("Bearer", "Session-Id"),
		},
		"a version": {
			change: withEnv("AZURE_OPENAI_API_VERSION=preview"), has: texts("?api-version=preview\n"),
		},
		"one in the address": {
			model: `"baseUrl":"http://model.test?api-version=old"`, has: texts("/responses?api-version=old\n"),
		},
		"a deployment": {change: deployed, has: texts(`"model":"ours"`)},
		"long caching": {change: cacheLong, lacks: texts("retention")},
	})
	check(t, completions,
		map[string]sending{"a deployment of Completions": {change: deployed, has: texts(`"model":"ours"`)}})
}

func TestWhatMistralIsSent(t *testing.T) {
	const levels = `"thinkingLevelMap":{"off":"none","high":"high"}`
	check(t, mistral, map[string]sending{
		"by default": {
			has: texts("test/v1/chat/completions\n", "X-Affinity: session-1", `"max_tokens":32000`,
				`"prompt_mode":"reasoning"`),
			lacks: texts("stream_options", "store", "reasoning_effort"),
		},
		"off":               {change: off, lacks: texts("reasoning")},
		"an unmapped level": {model: levels, has: texts(`"reasoning_effort":"high"`), lacks: texts("prompt_mode")},
		"a mapped off":      {model: levels, change: off, has: texts(`"reasoning_effort":"none"`)},
		"no caching":        {change: cacheNone, lacks: texts("session-1")},
	})
}

func TestMistralHearsFromTheModelBetweenAResultAndTheUser(t *testing.T) {
	c := newChat(t, mistral)
	reply := c.ask(scripted.Step{Calls: []scripted.Call{{Name: "read"}}})
	c.Messages = append(c.Messages, result(reply.Content[0], llm.Text("ok")), llm.UserMessage(llm.Text("stop")))
	c.ask(scripted.Step{Text: "hi"})
	require.Len(t, c.last().Messages, 5)
	assert.Equal(t, "assistant", c.last().Messages[3].Role)
}
