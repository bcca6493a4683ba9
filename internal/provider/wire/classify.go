package wire

import (
	"bytes"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"archimedes/llm"
)

const maxRetryAfter = 24 * time.Hour

// Providers share no codes for these faults, so their words decide. "Billing" alone would not do: the messages of
// passing rate limits link to billing pages.
var (
	saysSpent = anyOf(
		`insufficient[_ ](quota|balance|credit|funds)`, `credit balance`, `billing_(error|hard_limit|not_active)`,
		`usage_?limit_?(reached|exceeded|error)`, `usage_not_included`, `usage limits? reached`, `api usage limits`,
		`out of budget`, `budget_exceeded`, `available balance`, `"quotaid": ?"\w*perday`, `"code": ?"?(1113|1308)\b`,
		// Copilot says no more of a spent month. Gemini goes on, about a limit that passes in seconds.
		`^\s*quota exceeded\s*$`, `"quota[_ ]exceeded"`)
	saysThrottled = anyOf(`rate.?limit`, `too many requests`, `resource.?exhausted`)
	saysOverflow  = anyOf(
		`(prompt|input) (is )?too long`, `prompt exceeds max`, `request_too_large`, `decoded body exceeds`,
		`context[_ ](length|window|size)[_ ](has been )?exceed`, `exceeds? (the )?(available )?context`,
		`maximum (context|prompt|allowed input) length`, `(longer|greater) than the (model'?s )?context`,
		`input token count.*exceeds`, `token count of \d+ exceeds`, `reduce the length of the messages`,
		`configured context size`, `range of input length`, `too many tokens`, `token limit exceeded`,
		`exceeded model token limit`, `n_keep.{0,20}>= ?n_ctx`, `tokens when context (the )?overflows`,
		`tokens to keep from the initial prompt is greater`, `context length is only`,
		`tokens \+ .max_new_tokens. must be <=`)
	// OpenRouter has these words for any fault upstream. Where it relays nothing more, the fault is a passing one.
	saysUpstreamFailed = anyOf(`^\s*provider returned error\s*$`)
	saysUnauthorized   = anyOf(`(authentication|permission)_error`, `invalid_api_key`, `api_key_invalid`,
		`token_expired`)
	saysInvalid = anyOf(
		`invalid_(request|prompt|argument|image|base64)`, `not_found_error`,
		`data_residency_mismatch`, `image_(too_|parse_error|file|media_type)`, `failed_to_download_image`)
	retryDelay = anyOf(
		`(?:"retrydelay": ?"|(?:try again|retry) (?:in|after) |please wait )((?:[\d.]+ ?(?:ms|s|m|h)[a-z]* ?)+)`,
	)
	spelledUnit = anyOf(` ?(?:(m)illi(s)ec|(s)ec|(m)in|(h)our)[a-z]* ?| `)
	saysRefused = anyOf(`content_filter`, `(content|bio|cyber|misalignment)_policy`)
)

func anyOf(patterns ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) })
}

// classify judges an error by its body, and by its HTTP status if it has one.
func classify(status int, body []byte) llm.Fault {
	text := bytes.ToLower(body[:min(len(body), maxErrorBytes)])
	switch {
	case status == http.StatusPaymentRequired || saysSpent().Match(text):
		return llm.Billing
	case status == http.StatusRequestEntityTooLarge:
		return llm.Overflow
	case status == http.StatusTooManyRequests || saysThrottled().Match(text):
		return llm.RateLimited
	case saysOverflow().Match(text):
		return llm.Overflow
	case status == http.StatusUnauthorized || status == http.StatusForbidden || saysUnauthorized().Match(text):
		return llm.Unauthorized
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status/100 == 5:
		return llm.Transient
	case saysUpstreamFailed().MatchString(readReport(text).message):
		return llm.Transient
	case saysRefused().Match(text):
		return llm.Refused
	case status/100 == 3 || status/100 == 4 || saysInvalid().Match(text):
		return llm.Rejected
	default:
		return llm.Transient
	}
}

// heedRetryAdvice lets a server overrule what its status implies, as the SDKs of Anthropic and OpenAI do.
func heedRetryAdvice(fault llm.Fault, header http.Header) llm.Fault {
	switch advice := header.Get("X-Should-Retry"); {
	case advice == "true" && fault == llm.Rejected:
		return llm.Transient
	case advice == "false" && (fault == llm.Transient || fault == llm.RateLimited):
		return llm.Rejected
	default:
		return fault
	}
}

// retryAfter returns the wait that a server asks for, or 0 if it names none that makes sense.
func retryAfter(header http.Header, body []byte) time.Duration {
	if wait := parseWait(header.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	if match := retryDelay().FindSubmatch(bytes.ToLower(body)); match != nil && value == "" {
		// Gemini names it in the body, and so does an error inside a stream, which has no headers.
		wait, _ := time.ParseDuration(string(spelledUnit().ReplaceAll(match[1], []byte("$1$2$3$4$5"))))
		return min(wait, maxRetryAfter)
	}
	return parseWait(value, time.Second)
}

func parseWait(number string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(maxRetryAfter)))
	}
	return 0
}
