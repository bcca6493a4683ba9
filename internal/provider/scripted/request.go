package scripted

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Request is what a client asked, in the same shape for every API.
type Request struct {
	API    llm.API
	Model  string
	URL    *url.URL
	Header http.Header
	Body   []byte
	System string
	// Tools are the names of the declared tools.
	Tools    []string
	Messages []Message
	// Briefs are the <brief> elements in users' turns. Messages lack them, and so hold what people said.
	Briefs []string
	// asSent are the messages with their briefs, once those have been set aside.
	asSent []Message

	endpoint *endpoint
	images   []picture
}

// Message is one turn, or one tool's result. Where an API's results cannot hold images, a user message follows
// with them.
type Message struct {
	// Role is "user", "assistant" or "tool".
	Role string
	// Text and Thinking join their blocks with line breaks.
	Text     string
	Thinking string
	Images   int
	Calls    []Call
	// CallID is the call that a tool message answers. Gemini's calls may lack ids, and then get "NAME#N".
	CallID string
}

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"

	maxToolName = 64
)

var errNoCredentials = errors.New("the request has no credentials")

// check applies the rules that all providers share.
func (r *Request) check() error {
	if r.Model == "" {
		return errors.New("model is required")
	}
	if len(r.Messages) == 0 {
		return errors.New("at least one message is required")
	}
	for i, name := range r.Tools {
		if !isIdentifier(name) || len(name) > maxToolName {
			return fmt.Errorf("tool name %q does not match ^[a-zA-Z0-9_-]{1,64}$", name)
		}
		if slices.Contains(r.Tools[:i], name) {
			return fmt.Errorf("tool name %q is declared twice", name)
		}
	}
	if err := r.checkCalls(); err != nil {
		return err
	}
	return r.checkImages()
}

func (r *Request) checkCalls() error {
	seen := map[string]bool{}
	var open []string
	for _, m := range r.Messages {
		if m.Role == roleTool {
			i := slices.Index(open, m.CallID)
			if i < 0 {
				return fmt.Errorf("result %q answers no open call", m.CallID)
			}
			open = slices.Delete(open, i, i+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			if seen[call.ID] {
				return fmt.Errorf("call id %q is used twice", call.ID)
			}
			seen[call.ID] = true
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("call %q is not followed at once by its result", open[0])
	}
	return nil
}

// setBriefsAside drops a turn that was only a brief.
func (r *Request) setBriefsAside() {
	const opening, closing = "<brief>\n", "\n</brief>"
	var said []Message
	for _, m := range r.Messages {
		briefed := false
		for m.Role == roleUser {
			before, rest, opened := strings.Cut(m.Text, opening)
			brief, after, closed := strings.Cut(rest, closing)
			if !opened || !closed {
				break
			}
			r.Briefs = append(r.Briefs, brief)
			m.Text, briefed = strings.TrimSuffix(before, "\n"), true
			addLine(&m.Text, strings.TrimPrefix(strings.TrimPrefix(after, "\n"), "\n")) // its own break, and addLine's
		}
		if !briefed || m.Text != "" || m.Images > 0 {
			said = append(said, m)
		}
	}
	r.asSent, r.Messages = r.Messages, said
}

func (r *Request) hasBearer() bool {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	return ok && token != ""
}

// unmarshal is as strict as a provider: a name may repeat, but a lone surrogate is an error.
func unmarshal(data []byte, v any) error {
	return json.Unmarshal(data, v, jsontext.AllowDuplicateNames(true))
}

// decode refuses a top-level field that the space-separated list lacks.
func (r *Request) decode(body any, known string) error {
	var fields map[string]jsonx.Value
	if err := unmarshal(r.Body, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(strings.Fields(known), name) {
			return fmt.Errorf("unknown field %q", name)
		}
	}
	return unmarshal(r.Body, body)
}

func (r *Request) declare(name string, schema jsonx.Value) error {
	var root struct {
		Type string `json:"type"`
	}
	if unmarshal(schema, &root) != nil || root.Type != "object" {
		return fmt.Errorf("the schema of tool %q is not of type object", name)
	}
	r.Tools = append(r.Tools, name)
	return nil
}

func (m *Message) addCall(id string, maxID int, name string, arguments []byte) error {
	var args map[string]any
	switch {
	case id == "" || len(id) > maxID:
		return fmt.Errorf("call id %q is not 1 to %d characters long", id, maxID)
	case name == "":
		return fmt.Errorf("call %q has no name", id)
	case unmarshal(arguments, &args) != nil || args == nil:
		return fmt.Errorf("the arguments of call %q are no JSON object", id)
	}
	m.Calls = append(m.Calls, Call{ID: id, Name: name, Args: args})
	return nil
}

func addLine(text *string, line string) {
	if *text != "" && line != "" {
		*text += "\n"
	}
	*text += line
}

func isIdentifier(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

// parts is content that may also be a bare string, which stands for one part of type "text".
type parts[T any] []T

func (p *parts[T]) UnmarshalJSON(data []byte) error {
	if jsonx.Value(data).Kind() == '"' {
		data = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, data)
	}
	return unmarshal(data, (*[]T)(p))
}
