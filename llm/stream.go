package llm

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
)

// Client asks models. It is safe for concurrent use.
type Client interface {
	// Stream sends one request, and calls emit on the caller's goroutine as the reply grows. It sends the request
	// again, amended, if the provider says what it does not take; waiting and retrying are left to the caller.
	// It always returns a complete, billed assistant message. On failure that message holds what had arrived, with
	// StopError and an *Error, or with StopAborted and the context's error.
	Stream(ctx context.Context, req *Request, emit func(Delta)) (*Message, error)
}

// Request is one question to a model.
type Request struct {
	Model  *Model
	Access Access
	System string
	Tools  []Tool
	// Messages are valid for Model, as package history makes them.
	Messages []*Message

	// Thinking is a level that Model offers.
	Thinking Level
	// ThinkingBudgets overrides the tokens that a level may spend, where the API counts them.
	ThinkingBudgets map[Level]int
	// MaxTokens lowers the model's output limit, unless it is 0.
	MaxTokens int

	// SessionID lets a provider route a conversation's requests to one cache.
	SessionID string
	Cache     CacheRetention
	// Encodings, which may be nil, spares a conversation's next request from encoding its history again.
	Encodings *Encodings
	// IdleTimeout fails a reply of which nothing arrives for this long, and one of keep-alives alone after several
	// times as long. 0 waits for ever.
	IdleTimeout time.Duration
	// Log, unless it is nil, is told how the request goes. It gets no secret and none of the conversation.
	Log *slog.Logger
}

// Access is what lets a request in. It is never stored or shown.
type Access struct {
	// Key is an API key or an OAuth access token; a local server may need none.
	Key string
	// Bearer sends Key as a bearer token on the APIs that would use a header of their own.
	Bearer bool
	// Headers are set last, over the API's own.
	Headers http.Header
	// BaseURL replaces the model's where the credential decides the host.
	BaseURL string
	// Deployment replaces the model's id where the account has a name of its own for the model.
	Deployment string
	// Env is the provider's environment, in which a cloud's region or version is named.
	Env environ.Env
	// Sign, if set, authorizes a finished request in place of Key.
	Sign func(post *http.Request, body io.Reader) error
}

// Tool declares a tool to a model.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Parameters is the JSON Schema of an object.
	Parameters jsonx.Value `json:"parameters"`
}

// CacheRetention is how long a provider is asked to keep a prompt.
type CacheRetention int

// CacheNone is for one-off requests, whose prompt is not worth the price of a cache write.
const (
	CacheShort CacheRetention = iota
	CacheLong
	CacheNone
)

// DeltaKind is a step in the life of a content block.
type DeltaKind string

// Each block starts, grows and ends. A reply that fails may leave blocks unended.
const (
	TextStart     DeltaKind = "text_start"
	TextDelta     DeltaKind = "text_delta"
	TextEnd       DeltaKind = "text_end"
	ThinkingStart DeltaKind = "thinking_start"
	ThinkingDelta DeltaKind = "thinking_delta"
	ThinkingEnd   DeltaKind = "thinking_end"
	ToolCallStart DeltaKind = "toolcall_start"
	ToolCallDelta DeltaKind = "toolcall_delta"
	ToolCallEnd   DeltaKind = "toolcall_end"
)

// Delta is one step of a streaming reply. The receiver may keep it.
type Delta struct {
	Kind DeltaKind `json:"type"`
	// Index is the block's place in the finished message.
	Index int `json:"contentIndex"`
	// Text is what a *_delta adds.
	Text string `json:"delta,omitzero"`
	// Content is the whole block, at text_end and thinking_end.
	Content *string `json:"content,omitzero"`
	// ID and ToolName come with toolcall_start, and ToolCall with toolcall_end.
	ID       string `json:"id,omitzero"`
	ToolName string `json:"toolName,omitzero"`
	ToolCall *Block `json:"toolCall,omitzero"`
	// Usage is what the provider has reported so far.
	Usage Usage `json:"-"`
}
