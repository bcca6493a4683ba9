package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
)

const (
	maxErrorBytes   = 64 << 10
	maxMessageRunes = 2000
	// A shorter key is a placeholder for a local server, and hiding it would garble ordinary words.
	minSecretLength = 8
)

// Failure returns an error with its fault. Any other error from a codec counts as llm.Rejected.
func Failure(fault llm.Fault, format string, args ...any) *llm.Error {
	return &llm.Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}

// Stopped is the error for a finish reason that is no success.
func Stopped(fault llm.Fault, reason, explanation string) error {
	return Failure(fault, "%s", strings.TrimSuffix("the provider stopped the reply ("+reason+"): "+explanation, ": "))
}

// Parse decodes the data of an event.
func Parse(data []byte, event any) error {
	if err := jsonx.Unmarshal(data, event); err != nil {
		return Failure(llm.Transient, "the server sent an event that cannot be read: %v", err)
	}
	return nil
}

// StreamFailure is the error for an event that reports one.
func StreamFailure(data []byte) error {
	report := readReport(data)
	return &llm.Error{
		Fault: classify(report.status, data), Message: cmp.Or(report.message, "the server reported an error"),
		RetryAfter: retryAfter(nil, data),
	}
}

// strayFailure is the error for an unfinished reply with text outside its events.
func strayFailure(text []byte, events int) error {
	if events > 0 || bytes.HasPrefix(text, []byte("{")) && bytes.Contains(text, []byte(`"error"`)) {
		return StreamFailure(text)
	}
	return Failure(llm.Rejected, "the server sent no event stream, so check the model's baseUrl and api. It sent: %s", text)
}

func responseFailure(response *http.Response) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	status := response.StatusCode
	message := cmp.Or(readReport(body).message, "the response has no body")
	if to, err := response.Location(); err == nil && status/100 == 3 {
		message = "keys do not follow a redirect to " + to.Host + ". If you trust it, make it the baseUrl in models.json"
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
		Code     any         `json:"code"`
		Metadata struct {
			Raw string `json:"raw"` // OpenRouter relays its provider's words here.
		} `json:"metadata"`
	}
	whole := strings.TrimSpace(string(body))
	if jsonx.Unmarshal(body, &fields) != nil {
		// A gateway's page of HTML says it all in its title.
		_, rest, _ := strings.Cut(whole, "<title>")
		if title, _, closed := strings.Cut(rest, "</title>"); closed && strings.HasPrefix(whole, "<") {
			whole = cmp.Or(strings.TrimSpace(title), whole)
		}
		return report{message: whole}
	}
	// Whatever fails to decode here leaves the message to another field.
	inner := fields.Error
	var text string
	if jsonx.Unmarshal(inner, &text) != nil {
		_ = jsonx.Unmarshal(inner, &fields)
	}
	status, _ := fields.Code.(float64)
	message := cmp.Or(fields.Message, text, fields.Detail, whole)
	return report{message: strings.TrimSpace(message + " " + fields.Metadata.Raw), status: int(status)}
}

// present makes an error fit to store and show: one line of bounded length, without credentials.
func present(err error, req *llm.Request) *llm.Error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		failure = &llm.Error{Fault: llm.Rejected, Message: err.Error(), Cause: err}
	}
	secrets := []string{req.Access.Key}
	for _, values := range req.Access.Headers {
		secrets = append(secrets, values...)
	}
	message := failure.Message
	for secret := range strings.FieldsSeq(strings.Join(secrets, " ")) {
		if len(secret) >= minSecretLength {
			message = strings.ReplaceAll(message, secret, "[redacted]")
		}
	}
	words := strings.FieldsFunc(message, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	failure.Message = fmt.Sprintf("%.*s", maxMessageRunes, strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD"))
	return failure
}
