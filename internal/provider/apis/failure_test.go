package apis_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

func TestAReplyThatDoesNotFinishIsTransientAndKeepsWhatArrived(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		for said, step := range map[string]scripted.Step{
			"without a finish reason": {Cut: true}, "verloaded": {StreamError: true}, "timed out": {Stall: true},
		} {
			step.Text, c.IdleTimeout = "half", 0
			if step.Stall {
				c.IdleTimeout = 100 * time.Millisecond
			}
			reply, err := c.try(step)
			assert.Contains(t, requireFault(t, llm.Transient, err).Message, said)
			assert.Equal(t, llm.StopError, reply.StopReason)
			assert.Equal(t, err.Error(), reply.ErrorMessage)
			assert.Equal(t, "half", reply.Content.Text())
		}
	})
}

func TestAbortEndsAStalledReply(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		c.server.Play(scripted.Step{Text: "half", Stall: true})
		ctx, abort := context.WithCancel(t.Context())
		defer abort()
		reply, err := c.client.Stream(ctx, c.Request, func(d llm.Delta) {
			if d.Kind == llm.TextDelta {
				abort()
			}
		})
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, llm.StopAborted, reply.StopReason)
		assert.Equal(t, "half", reply.Content.Text())
	})
}

func TestEachAPIsOverflowIsRecognised(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		_, err := c.try(scripted.Step{Overflow: true})
		assert.Equal(t, http.StatusBadRequest, requireFault(t, llm.Overflow, err).Status)
	})
}

func TestResponsesAreClassified(t *testing.T) {
	c := newChat(t, completions)
	for _, test := range []struct {
		status  int
		body    string
		fault   llm.Fault
		message string
	}{
		{400, ``, llm.Rejected, "400 Bad Request: the response has no body"},
		{400, `{"detail":"Unsupported parameter"}`, llm.Rejected, "400 Bad Request: Unsupported parameter"},
		{404, `{"error":"no such model"}`, llm.Rejected, "404 Not Found: no such model"},
		{
			400, `{"error":{"message":"Failed","metadata":{"raw":"prompt is too long"}}}`, llm.Overflow,
			"Failed prompt is too long",
		},
		{
			400,
			`{"error":{"type":"exceed_context_size_error","message":"request exceeds the available context size"}}`,
			llm.Overflow, "",
		},
		{413, `<html>`, llm.Overflow, ""},
		{429, ``, llm.RateLimited, ""},
		{429, `{"error":{"message":"Too many tokens per minute. Upgrade at /settings/billing"}}`, llm.RateLimited, ""},
		{429, `{"error":{"message":"Check your plan and billing details","details":[{"quotaId": "RequestsPerMinute"}]}}`, llm.RateLimited, ""},
		{
			429,
			`{"error":{"message":"Check your plan and billing details","details":[{"quotaId": "RequestsPerDay"}]}}`,
			llm.Billing, "",
		},
		{429, `{"error":{"code":"insufficient_quota"}}`, llm.Billing, ""},
		{429, `{"error":{"type":"usage_limit_reached"}}`, llm.Billing, ""},
		{400, `{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, llm.Billing, ""},
		{429, "quota exceeded\n", llm.Billing, ""},
		{
			429, `{"error":{"message":"Quota exceeded for metric generate_content_requests. Please retry in 3.2s."}}`,
			llm.RateLimited, "",
		},
		{
			429, `{"error":{"type":"usage_limit_reached","message":"Limit reached","resets_in_seconds":7890}}`,
			llm.Billing, "reached (it resets in 2h12m, on ",
		},
		{429, `{"error":{"type":"usage_limit_reached","resets_at":4102444800}}`, llm.Billing, "it resets in "},
		{400, `{"error":"Cannot truncate prompt with n_keep (5210) >= n_ctx (4096)"}`, llm.Overflow, ""},
		{400, `{"error":"Trying to keep the first 5210 tokens when context the overflows."}`, llm.Overflow, ""},
		{400, `{"error":{"message":"Provider returned error","code":400,"metadata":{"raw":""}}}`, llm.Transient, ""},
		{
			400, `{"error":{"message":"Provider returned error","metadata":{"raw":"bad schema"}}}`, llm.Rejected,
			"bad schema",
		},
		{400, `[{"error":{"code":"400","message":"No such thing"}}]`, llm.Rejected, "Request: No such thing"},
		{400, `bad request: missing required Copilot-Integration-Id header`, llm.Rejected, `under "headers"`},
		{402, ``, llm.Billing, ""},
		{401, ``, llm.Unauthorized, ""},
		{400, `{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}`, llm.Unauthorized, ""},
		{408, ``, llm.Transient, ""},
		{502, `<html><head><title>No upstream</title></head></html>`, llm.Transient, "Gateway: No upstream"},
		{529, "down\r\n\x1b[2J now", llm.Transient, "529: down [2J now"},
	} {
		_, err := c.try(scripted.Step{Status: test.status, Body: test.body})
		assert.Contains(t, requireFault(t, test.fault, err).Message, test.message)
	}
}

func TestErrorsInsideAStreamAreClassified(t *testing.T) {
	for _, test := range []struct {
		api   llm.API
		raw   string
		fault llm.Fault
	}{
		{anthropic, "event: error\ndata: upstream died\n\n", llm.Transient},
		{anthropic, sse(`{"type":"error","error":{"type":"rate_limit_error"}}`), llm.RateLimited},
		{anthropic, sse(`{"type":"error","error":{"type":"invalid_request_error"}}`), llm.Rejected},
		{anthropic, sse(`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`), llm.Refused},
		{anthropic, sse(
			`{"type":"message_delta","delta":{"stop_reason":"model_context_window_exceeded"}}`,
		), llm.Overflow},
		{completions, sse(`{"error":{"code":402,"message":"pay"}}`), llm.Billing},
		{completions, sse(`{"choices":[{"finish_reason":"content_filter"}]}`), llm.Refused},
		{completions, sse(`{"choices":[{"finish_reason":"error"}]}`), llm.Transient},
		{completions, sse(`{"choices":[{"delta":{"content":"a"}}]}`, `[DONE]`), llm.Transient},
		{completions, `data: {"choices":[{"del`, llm.Transient},
		{completions, `{"error":{"message":"Rate limit reached"}}`, llm.RateLimited},
		{completions, "<!doctype html>\n<title>Router</title>", llm.Rejected},
		{responses, sse(
			`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`,
		), llm.Overflow},
		{responses, sse(`{"type":"response.failed"}`), llm.Transient},
		{responses, sse(`{"type":"response.incomplete","response":{"status":"incomplete"}}`), llm.Rejected},
		{gemini, sse(`{"promptFeedback":{"blockReason":"SAFETY"}}`), llm.Refused},
		{gemini, sse(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`), llm.Transient},
		{gemini, sse(`{}`) + "{\n \"error\": {\n  \"code\": 429\n }\n}\n", llm.RateLimited},
	} {
		_, err := newChat(t, test.api).try(scripted.Step{Raw: test.raw})
		assert.NotEmpty(t, requireFault(t, test.fault, err).Message)
	}
}

func TestRetryAfterIsReadOrIgnored(t *testing.T) {
	c := newChat(t, gemini)
	wait := func(name, value, body string) time.Duration {
		_, err := c.try(scripted.Step{Status: 429, Header: http.Header{name: {value}}, Body: body})
		return requireFault(t, llm.RateLimited, err).RetryAfter
	}
	for value, want := range map[string]time.Duration{
		"3": 3 * time.Second, "0.5": time.Second / 2, "3600": time.Hour, "1e30": 24 * time.Hour,
		"soon": 0, "-4": 0, "NaN": 0, "Mon, 02 Jan 2006 15:04:05 GMT": 0,
	} {
		assert.Equal(t, want, wait("Retry-After", value, ""), value)
	}
	assert.Equal(t, 250*time.Millisecond, wait("Retry-After-Ms", "250", ""))
	assert.Equal(t, 7*time.Second, wait("Other", "", `{"error":{"details":[{"retryDelay": "7s"}]}}`))
	for words, want := range map[string]time.Duration{
		"11.054s.": 11054 * time.Millisecond, "28ms": 28 * time.Millisecond, "35 seconds.": 35 * time.Second,
		"1m30.5s": 90500 * time.Millisecond, "2 minutes 5 seconds": 125 * time.Second,
		"400 milliseconds": 400 * time.Millisecond, "a while": 0,
	} {
		_, err := decode(t, newRequest(responses, "http://model.test"),
			`{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded","message":"Please try again in `+words+`"}}}`)
		assert.Equal(t, want, requireFault(t, llm.RateLimited, err).RetryAfter, words)
	}
	date := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	assert.InDelta(t, time.Hour, wait("Retry-After", date, ""), float64(time.Minute))
}

func TestErrorsNeverShowACredential(t *testing.T) {
	onEveryAPI(t, func(t *testing.T, c *chat) {
		c.Access.Headers = http.Header{"X-Gateway": {"Bearer gateway-secret"}}
		// The key straddles the place where a long message is cut.
		echo := "gateway-secret " + strings.Repeat("x", 1950) + " " + c.Access.Key
		for _, step := range []scripted.Step{{Status: 401, Body: echo}, {Raw: "event: error\ndata: " + echo}} {
			reply, err := c.try(step)
			for _, secret := range []string{"gateway-secret", c.Access.Key[:12]} {
				assert.NotContains(t, err.Error()+reply.ErrorMessage, secret)
			}
		}
	})
}

func TestARequestThatCannotBeSentSaysWhy(t *testing.T) {
	for said, spoil := range map[string]func(*llm.Request){
		"only inside Pi": func(r *llm.Request) { r.Model.API = "pi-messages" },
		"baseUrl of p/m": func(r *llm.Request) { r.Model.BaseURL = "localhost:8080" },
		"compat of p/m": func(r *llm.Request) {
			r.Model.Compat = jsonx.Value(`{"allowEmptySignature":"yes"}`)
		},
		"X-Api-Key header":        func(r *llm.Request) { r.Access.Key = "two\nlines" },
		"a Claude subscription":   func(r *llm.Request) { r.Access.Key = "sk-ant-oat01-x" },
		"needs a ChatGPT sign-in": func(r *llm.Request) { r.Model.API, r.Access.Key = codex, "sk-plain" },
	} {
		c := newChat(t, anthropic)
		spoil(c.Request)
		reply, err := c.try(scripted.Step{})
		require.ErrorContains(t, err, said)
		assert.NotEqual(t, llm.Transient, llm.FaultOf(err))
		assert.Equal(t, llm.StopError, reply.StopReason)
		assert.Empty(t, c.server.Requests())
	}
}
