package apis_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
)

// The words in these tests are those that the vendors' Go SDKs declare.
// docs/reference/wire-apis.md names the versions.

// The events that end a reply, with a place for the reason or the error's code.
const (
	anthropicStop   = `{"type":"message_delta","delta":{"stop_reason":%q}}`
	anthropicError  = `{"type":"error","error":{"type":%q,"message":"no"}}`
	completionsStop = `{"choices":[{"finish_reason":%q}]}`
	responsesStatus = `{"type":"response.completed","response":{"status":%q}}`
	responsesCut    = `{"type":"response.incomplete","response":{"status":"incomplete","incomplete_details":{"reason":%q}}}`
	responsesFailed = `{"type":"response.failed","response":{"status":"failed","error":{"code":%q,"message":"no"}}}`
	responsesError  = `{"type":"error","code":%q,"message":"no","param":null}`
	geminiStop      = `{"candidates":[{"finishReason":%q}]}`
	geminiBlocked   = `{"promptFeedback":{"blockReason":%q}}`
)

func TestEveryDeclaredEndingHasItsOutcome(t *testing.T) {
	const refusedByOpenAI = `invalid_prompt data_residency_mismatch invalid_image
		invalid_image_format invalid_base64_image invalid_image_url image_too_large image_too_small image_parse_error
		invalid_image_mode image_file_too_large unsupported_image_media_type
		empty_image_file failed_to_download_image image_file_not_found`
	for _, test := range []struct {
		api   llm.API
		event string
		// outcomes maps a llm.StopReason or a llm.Fault to the words that lead to it.
		outcomes map[any]string
	}{
		{anthropic, anthropicStop, map[any]string{
			llm.StopDone: "end_turn stop_sequence tool_use pause_turn", llm.StopLength: "max_tokens",
			llm.Refused: "refusal", llm.Overflow: "model_context_window_exceeded",
		}},
		{anthropic, anthropicError, map[any]string{
			llm.Rejected:     "invalid_request_error not_found_error",
			llm.Unauthorized: "authentication_error permission_error",
			llm.Billing:      "billing_error", llm.RateLimited: "rate_limit_error",
			llm.Transient: "timeout_error api_error overloaded_error conflict_error",
		}},
		{completions, completionsStop, map[any]string{
			llm.StopDone: "stop tool_calls function_call", llm.StopLength: "length", llm.Refused: "content_filter",
		}},
		{responses, responsesStatus, map[any]string{llm.StopDone: "completed", llm.Transient: "failed cancelled"}},
		{responses, responsesCut, map[any]string{
			llm.StopLength: "max_output_tokens", llm.Rejected: "max_messages steered", llm.Refused: "content_filter",
		}},
		{responses, responsesFailed, map[any]string{
			llm.Transient: "server_error vector_store_timeout", llm.RateLimited: "rate_limit_exceeded",
			llm.Rejected: refusedByOpenAI,
			llm.Refused:  "bio_policy misalignment_policy_violation image_content_policy_violation",
		}},
		{responses, responsesError, map[any]string{llm.Transient: "server_error", llm.Rejected: refusedByOpenAI}},
		{gemini, geminiStop, map[any]string{
			llm.StopDone: "STOP", llm.StopLength: "MAX_TOKENS CONTINUATION",
			llm.Transient: "MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE UNEXPECTED_TOOL_CALL FINISH_REASON_UNSPECIFIED",
			llm.Refused:   "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT IMAGE_RECITATION MODEL_ARMOR",
			llm.Rejected:  "LANGUAGE OTHER IMAGE_OTHER NO_IMAGE TOO_MANY_TOOL_CALLS MISSING_THOUGHT_SIGNATURE ESCALATION PUP_LIMITED_DISABLED",
		}},
		{gemini, geminiBlocked, map[any]string{
			llm.Refused: "SAFETY OTHER BLOCKLIST PROHIBITED_CONTENT IMAGE_SAFETY MODEL_ARMOR JAILBREAK",
		}},
	} {
		for want, words := range test.outcomes {
			for word := range strings.FieldsSeq(words) {
				event := fmt.Sprintf(test.event, word)
				reply, err := decode(t, newRequest(test.api, "http://model.test"), event)
				if err != nil {
					assert.Equal(t, want, llm.FaultOf(err), event)
				} else {
					assert.Equal(t, want, reply.StopReason, event)
				}
			}
		}
	}
}

func TestEveryDeclaredCountOfTokensIsRead(t *testing.T) {
	for api, event := range map[llm.API]string{
		anthropic: `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":70,"output_tokens":9,` +
			`"cache_read_input_tokens":20,"cache_creation_input_tokens":10,"output_tokens_details":{"thinking_tokens":4}}}`,
		completions: `{"choices":[{"finish_reason":"stop"}],"usage":{"prompt_tokens":100,"completion_tokens":9,` +
			`"prompt_tokens_details":{"cached_tokens":20,"cache_write_tokens":10},"completion_tokens_details":{"reasoning_tokens":4}}}`,
		responses: `{"type":"response.completed","response":{"usage":{"input_tokens":100,"output_tokens":9,` +
			`"input_tokens_details":{"cached_tokens":20,"cache_write_tokens":10},"output_tokens_details":{"reasoning_tokens":4}}}}`,
		gemini: `{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":85,"toolUsePromptTokenCount":5,` +
			`"cachedContentTokenCount":20,"candidatesTokenCount":5,"thoughtsTokenCount":4}}`,
	} {
		reply, err := decode(t, newRequest(api, "http://model.test"), event)
		require.NoError(t, err)
		want := llm.Usage{Input: 70, Output: 9, CacheRead: 20, CacheWrite: 10, Reasoning: 4, Cost: reply.Usage.Cost}
		if api == gemini {
			want.CacheWrite = 0
		}
		want.TotalTokens = want.Tokens()
		assert.Equal(t, want, *reply.Usage, api)
	}
}

func TestGeminisDefaultValuesMeanTheSameSentOrLeftOut(t *testing.T) {
	reply, err := decode(t, newRequest(gemini, "http://model.test"),
		`{"promptFeedback":{"blockReason":"BLOCKED_REASON_UNSPECIFIED"},`+
			`"candidates":[{"content":{"parts":[{"text":"hi"}]},"finishReason":"FINISH_REASON_UNSPECIFIED"}]}`,
		`{"candidates":[{"content":{"parts":[{"thoughtSignature":"c2ln"}]},"finishReason":"STOP"}]}`)
	require.NoError(t, err)
	assert.Equal(t, llm.Content{{Type: llm.BlockText, Text: "hi", TextSignature: "c2ln"}}, reply.Content)
}

func TestAServersAdviceOnRetryingOverrulesItsStatus(t *testing.T) {
	c := newChat(t, anthropic)
	for _, test := range []struct {
		status int
		advice string
		fault  llm.Fault
	}{
		{400, "true", llm.Transient},
		{429, "true", llm.RateLimited},
		{500, "false", llm.Rejected},
		{429, "false", llm.Rejected},
		{413, "false", llm.Overflow},
		{401, "false", llm.Unauthorized},
	} {
		_, err := c.try(scripted.Step{Status: test.status, Header: http.Header{"X-Should-Retry": {test.advice}}})
		assert.Equal(t, test.fault, llm.FaultOf(err), test)
	}
}
