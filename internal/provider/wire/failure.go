package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	maxErrorBytes   = 64 << 10
	maxMessageRunes = 2000
	// A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
	minSecretLength = 8
	hidden          = "[redacted]"
)

// Failure returns an error with its fault. Any other error from a codec counts as llm.Rejected.
func Failure(fault llm.Fault, format string, args ...any) *llm.Error {
	return &llm.Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// Parse decodes the data of an event into a zero value. A field of another type does not cost the reply.
func Parse(data []byte, event any) error {
	if err := jsonx.UnmarshalLoosely(data, event); err != nil {
		return Failure(llm.Transient, "the server sent an event that cannot be read: %v", err)
	}
	return nil
}

// IsError reports whether the "error" of an event says anything. Some servers send an empty one with every event.
func IsError(member any) bool {
	if fields, isObject := member.(map[string]any); isObject {
		return slices.ContainsFunc(slices.Collect(maps.Values(fields)), IsError)
	}
	return member != nil && member != "" && member != false && member != 0.0
}

// StreamFailure is the error for an event that reports one.
func StreamFailure(data []byte) error {
	report := readReport(data)
	return &llm.Error{
		Fault: classify(report.status, data), Message: cmp.Or(report.message, "the server reported an error"),
		RetryAfter: retryAfter(nil, data),
	}
}

// StrayFailure is the error for an unfinished reply with text outside its events.
func StrayFailure(text []byte, events int) error {
	if events > 0 || bytes.HasPrefix(text, []byte("{")) && bytes.Contains(text, []byte(`"error"`)) {
		return StreamFailure(text)
	}
	return Failure(llm.Rejected,
		"the server sent no event stream, so check the model's baseUrl and api. It sent: %s", text)
}

func responseFailure(response *http.Response) *llm.Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	status := response.StatusCode
	message := cmp.Or(readReport(body).message, "the response has no body")
	if to, err := response.Location(); err == nil && status/100 == 3 {
		message = "keys do not follow a redirect to " + to.Host +
			". If you trust it, make it the baseUrl in models.json"
	}
	if strings.Contains(strings.ToLower(message), "copilot-integration-id") {
		message += `. Set that header to an id that GitHub has given you, ` +
			`under "headers" of the provider in models.json`
	}
	return &llm.Error{
		Fault: heedRetryAdvice(classify(status, body), response.Header), RetryAfter: retryAfter(response.Header, body),
		Status: status, Message: strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status))) + ": " + message,
	}
}

func networkFailure(what string, err error) error {
	// A URL may hold secrets.
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	failure := Failure(llm.Transient, "%s: %v", what, err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		failure.Fault = llm.Rejected
	}
	// A stream that breaks off must not pass for one that has ended.
	if !errors.Is(err, io.EOF) {
		failure.Cause = err
	}
	return failure
}

// report is what an error's body says.
type report struct {
	message string
	status  int
}

// readReport finds the message in the shapes that providers use, and otherwise takes the whole body for it.
func readReport(body []byte) report {
	var fields struct {
		Error    jsonx.Value `json:"error"`
		Message  string      `json:"message"`
		Detail   string      `json:"detail"`
		Code     int         `json:"code"`
		Metadata struct {
			Raw string `json:"raw"` // OpenRouter relays its provider's words here.
		} `json:"metadata"`
		// ChatGPT says when a plan's limit is lifted.
		ResetsAt int64 `json:"resets_at"`
		ResetsIn int64 `json:"resets_in_seconds"`
	}
	whole := strings.TrimSpace(string(body))
	var list []jsonx.Value
	if jsonx.Unmarshal(body, &list) == nil && len(list) == 1 { // Google's way, on its OpenAI-style API.
		body = list[0]
	}
	if jsonx.UnmarshalLoosely(body, &fields) != nil {
		// A gateway's page of HTML says it all in its title.
		_, rest, _ := strings.Cut(whole, "<title>")
		if title, _, closed := strings.Cut(rest, "</title>"); closed && strings.HasPrefix(whole, "<") {
			whole = cmp.Or(strings.TrimSpace(title), whole)
		}
		return report{message: whole}
	}
	outer := cmp.Or(fields.Message, fields.Detail)
	var text string
	if inner := fields.Error; inner.Kind() == '{' {
		_ = jsonx.UnmarshalLoosely(inner, &fields) // It has been parsed once.
	} else {
		_ = jsonx.Unmarshal(inner, &text) // Anything but a string leaves the message to another field.
	}
	message := cmp.Or(fields.Message, text, outer, fields.Detail, whole) + " " + fields.Metadata.Raw
	left := time.Duration(fields.ResetsIn) * time.Second
	if left <= 0 && fields.ResetsAt > 0 {
		left = time.Until(time.Unix(fields.ResetsAt, 0))
	}
	if left > 0 {
		wait := strings.TrimSuffix(max(left.Round(time.Minute), time.Minute).String(), "0s")
		message += fmt.Sprintf(" (it resets in %s, on %s)", wait, time.Now().Add(left).Format("2 Jan at 15:04"))
	}
	return report{message: strings.TrimSpace(message), status: fields.Code}
}

// present makes an error fit to store and show: one line of bounded length, without credentials.
func present(err error, req *llm.Request) *llm.Error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		failure = &llm.Error{Fault: llm.Rejected, Message: err.Error(), Cause: err}
	}
	message := redact(failure.Message, req)
	words := strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	failure.Message = fmt.Sprintf("%.*s", maxMessageRunes, strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD"))
	return failure
}

var namesSecret = anyOf(`(?i)(key|secret|password|token)$`)

// redact takes a request's credentials out of text that a server may have echoed them in.
func redact(text string, req *llm.Request) string {
	secrets := []string{req.Access.Key}
	for _, values := range req.Access.Headers {
		secrets = append(secrets, values...)
	}
	for name, value := range req.Model.SamplingParams { // LiteLLM takes a provider's key in the body.
		if namesSecret().MatchString(name) {
			secrets = append(secrets, strings.Trim(string(jsonx.MustMarshal(value)), `"`))
		}
	}
	if base, err := url.Parse(BaseURL(req)); err == nil {
		password, _ := base.User.Password()
		secrets = append(secrets, password)
		for name, values := range base.Query() {
			if name != "api-version" {
				secrets = append(secrets, values...)
			}
		}
	}
	for secret := range strings.FieldsSeq(strings.Join(secrets, " ")) {
		if len(secret) >= minSecretLength {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}
