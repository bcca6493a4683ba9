package scripted

import (
	"net/http"
	"time"
)

// Step is one reply. Its content comes in the order thinking, text, calls.
type Step struct {
	Thinking string
	Text     string
	Calls    []Call
	// Usage is what the reply reports. When nil, a token is counted for every four bytes.
	Usage *Usage
	// Chunk is the number of characters in a delta; 0 means 32.
	Chunk int
	// Pace is the pause after each delta, for a reply that someone watches.
	Pace time.Duration
	// Length finishes at the output limit.
	Length bool

	// Status, unless 0, fails the request with Body. Header is sent in either case.
	Status int
	Body   string
	Header http.Header
	// Overflow fails the request with the API's own error for a full context window.
	Overflow bool

	// Hold, after the content, waits until it yields or the client leaves.
	Hold <-chan struct{}
	// Cut, after the content, closes the stream with no finish reason.
	Cut bool
	// StreamError, after the content, sends the API's event for an overloaded server.
	StreamError bool
	// Stall, after the content, sends only pings until the client leaves.
	Stall bool
	// Raw is the whole event stream, in place of content and finish. Hold and Stall still apply.
	Raw string
}

// Call is a tool call, in a reply or in the history of a request.
type Call struct {
	// ID may be left empty in a Step, for the server to make one up as the API would.
	ID   string
	Name string
	// Args is marshalled in a Step, where nil means {}. In a Request it is a map[string]any.
	Args any
}

// RawArgs are arguments sent as typed, so they can be broken JSON. Gemini's arguments are part of the event, so
// there broken ones arrive as a JSON string.
type RawArgs string

// Usage is the token counts of a reply. Input excludes the other two kinds of input. Gemini has no count of
// cache writes, and reports them as input.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int
}

func (u *Usage) prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

func (c Call) arguments() string {
	switch args := c.Args.(type) {
	case nil:
		return "{}"
	case RawArgs:
		return string(args)
	default:
		return encode(args)
	}
}
