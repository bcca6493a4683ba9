package wire

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

const (
	// tracedEvents is how many of a reply's first events are logged, and how many of its last.
	tracedEvents = 6
	maxShapeSize = 1 << 20

	// Only these headers and members are logged with their values.
	plainHeaders = `accept anthropic-beta anthropic-version content-encoding content-type date openai-beta request-id
		retry-after retry-after-ms server user-agent x-amzn-errortype x-amzn-requestid x-initiator x-request-id x-should-retry`
	plainMembers = `code display effort finishReason finish_reason model name native_finish_reason object reason reasoning_effort
		role status stopReason stop_reason thinkingLevel type`
)

var (
	// quotation is where an error begins to quote a request or a reply, as validators and parsers of calls do.
	quotation = anyOf(`["'](input|messages|content|text|arguments|failed_generation)\\*["']:`, `input_value=`,
		`at pos \d+:`, `It sent:`)
	// pathToken is a part of a path that is long enough to be a key, which some gateways take there.
	pathToken = anyOf(`[^/]{20,}`)
)

// trace logs one exchange for a report of a fault: the form of what went each way, and none of its content.
// A nil *trace logs nothing.
type trace struct {
	log   *slog.Logger
	req   *llm.Request
	began time.Time

	firstContent time.Duration
	events       int
	// last are the latest events that have not been logged.
	last [][2]string
}

func newTrace(req *llm.Request) *trace {
	if req.Log == nil {
		return nil
	}
	return &trace{log: req.Log.With("exchange", rand.Text()[:8]), req: req, began: time.Now()}
}

func (t *trace) request(post *http.Request, body *Body) {
	if t == nil {
		return
	}
	var tools []string
	for _, tool := range t.req.Tools {
		tools = append(tools, tool.Name)
	}
	var turns []string
	for _, m := range t.req.Messages[max(0, len(t.req.Messages)-tracedEvents):] {
		turns = append(turns, outline(m))
	}
	address := post.URL.Scheme + "://" + post.URL.Host + post.URL.Path
	t.log.Info("request",
		"model", t.req.Model.String(), "api", t.req.Model.API, "thinking", level(t.req),
		"url", t.redact(address), "headers", headerShapes(post.Header),
		"bytes", body.size(), "fields", t.shape(jsonx.MustMarshal(body.fields)), "tools", tools,
		"messages", len(t.req.Messages), "lastMessages", turns)
}

func (t *trace) response(r *http.Response) {
	if t != nil {
		t.log.Info("response", "status", r.StatusCode, "protocol", r.Proto, "headers", headerShapes(r.Header), "ms",
			t.elapsed())
	}
}

func (t *trace) event(name, data []byte) {
	if t == nil {
		return
	}
	t.events++
	t.last = append(t.last[max(0, len(t.last)-tracedEvents+1):], [2]string{string(name), string(data)})
	if t.events <= tracedEvents {
		t.flush()
	}
}

func (t *trace) flush() {
	for i, event := range t.last {
		t.log.Debug("event", "number", t.events-len(t.last)+i+1, "name", fmt.Sprintf("%.64s", event[0]), "data",
			t.shape([]byte(event[1])))
	}
	t.last = nil
}

func (t *trace) content() {
	if t != nil && t.firstContent == 0 {
		t.firstContent = time.Since(t.began)
	}
}

// end logs a finished reply, and returns it.
func (t *trace) end(m *llm.Message) *llm.Message {
	if t == nil {
		return m
	}
	t.flush()
	log := t.log.With("stop", m.StopReason, "finishReason", m.RawStopReason, "content", outline(m), "events", t.events,
		"usage", m.Usage, "firstContentMs", t.firstContent.Milliseconds(), "ms", t.elapsed())
	if m.StopReason == llm.StopError {
		log.Error("reply", "fault", m.Fault.String(), "error", t.redact(withoutQuotation(m.ErrorMessage)))
	} else {
		log.Info("reply")
	}
	return m
}

func withoutQuotation(message string) string {
	if at := quotation().FindStringIndex(message); at != nil {
		return fmt.Sprintf("%s [%d bytes]", message[:at[1]], len(message)-at[1])
	}
	return message
}

// redact also hides what only may be a key, since a log is for other people's eyes.
func (t *trace) redact(text string) string {
	if base, err := url.Parse(BaseURL(t.req)); err == nil {
		for _, token := range pathToken().FindAllString(base.Path, -1) {
			text = strings.ReplaceAll(text, token, hidden)
		}
	}
	return redact(text, t.req)
}

func (t *trace) elapsed() int64 { return time.Since(t.began).Milliseconds() }

// outline is a message's role, and the type and size of each block.
func outline(m *llm.Message) string {
	var text strings.Builder
	text.WriteString(string(m.Role) + ":")
	for _, b := range m.Content {
		fmt.Fprintf(&text, " %s(%d)", b.Type, len(b.Text)+len(b.Thinking)+len(b.Arguments)+len(b.Data))
		if b.Malformed {
			text.WriteString(" malformed")
		}
	}
	return text.String()
}

func headerShapes(header http.Header) map[string]string {
	shapes := map[string]string{}
	for name, values := range header {
		name = strings.ToLower(name)
		shapes[name] = hidden
		if slices.Contains(strings.Fields(plainHeaders), name) || strings.Contains(name, "ratelimit") {
			shapes[name] = strings.Join(values, ", ")
		}
	}
	return shapes
}

// shape returns JSON with the length of each text in its place.
func (t *trace) shape(data []byte) any {
	var value any
	if len(data) > maxShapeSize || jsonx.Unmarshal(data, &value) != nil {
		if string(data) == "[DONE]" {
			return string(data)
		}
		return fmt.Sprintf("[%d bytes that were not read]", len(data))
	}
	return t.mask("", value)
}

func (t *trace) mask(name string, value any) any {
	const maxPlain = 200
	switch value := value.(type) {
	case string:
		if value == "" || len(value) <= maxPlain && slices.Contains(strings.Fields(plainMembers), name) {
			return t.redact(value)
		}
		return fmt.Sprintf("[%d bytes]", len(value))
	case []any:
		if strings.Contains(name, "token") { // Their numbers spell the conversation.
			return fmt.Sprintf("[%d items]", len(value))
		}
		for i := range value {
			value[i] = t.mask(name, value[i])
		}
	case map[string]any:
		// Their members are the model's words.
		if name == "args" || name == "arguments" || name == "input" || name == "logprobs" {
			return fmt.Sprintf("[%d members]", len(value))
		}
		for member := range value {
			value[member] = t.mask(member, value[member])
		}
	}
	return value
}
