package wire

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"archimedes/llm"
)

// headers lays the user's over the API's, and those over the ones that every request has.
func headers(req *llm.Request, exchange *Exchange, userAgent string) (http.Header, error) {
	h := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}, "User-Agent": {userAgent}}
	copilot := req.Model.Provider == "github-copilot"
	switch key := req.Access.Key; {
	case key == "":
	case exchange.KeyHeader == "" || req.Access.Bearer || copilot:
		h.Set("Authorization", "Bearer "+key)
	default:
		h.Set(exchange.KeyHeader, key)
	}
	if copilot {
		addCopilotHeaders(h, req.Messages)
	}
	if req.SessionID != "" && ServedBy(req.Model, "opencode", "opencode-go", "opencode.ai") {
		h.Set("X-Opencode-Session", req.SessionID)
	}
	maps.Copy(h, exchange.Header)
	for name, values := range req.Access.Headers {
		h[http.CanonicalHeaderKey(name)] = values
	}
	for name, values := range h {
		if strings.ContainsFunc(strings.Join(values, ""), unicode.IsControl) {
			return nil, fmt.Errorf("the %s header for %s holds a line break or another control character: "+
				"check the key and the headers of the provider", name, req.Model)
		}
	}
	return h, nil
}

func addCopilotHeaders(h http.Header, messages []*llm.Message) {
	h.Set("Openai-Intent", "conversation-edits")
	// Copilot bills the requests that a person starts.
	h.Set("X-Initiator", "user")
	if n := len(messages); n > 0 && (messages[n-1].Role != llm.RoleUser || messages[n-1].CustomType != "") {
		h.Set("X-Initiator", "agent")
	}
	if slices.ContainsFunc(messages, func(m *llm.Message) bool { return len(m.Content.Of(llm.BlockImage)) > 0 }) {
		h.Set("Copilot-Vision-Request", "true")
	}
}
