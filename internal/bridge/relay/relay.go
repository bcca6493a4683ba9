// Package relay is a request to a model that Pi's library makes for us, in Pi or in the host of its extensions.
package relay

import (
	"cmp"

	"archimedes/llm"
)

// ModelRequest is answered with Streamed.
type ModelRequest struct {
	ID        int            `json:"id"`
	Provider  string         `json:"provider"`
	Model     string         `json:"model"`
	System    string         `json:"system"`
	Messages  []*llm.Message `json:"messages"`
	Tools     []llm.Tool     `json:"tools"`
	Thinking  llm.Level      `json:"thinking"`
	MaxTokens int            `json:"maxTokens,omitzero"`
	SessionID string         `json:"sessionId"`
}

// NewModelRequest leaves out the credentials, which Pi's library finds itself.
func NewModelRequest(req *llm.Request) *ModelRequest {
	return &ModelRequest{
		Provider: req.Model.Provider, Model: req.Model.ID,
		System: req.System, Messages: req.Messages, Tools: req.Tools,
		Thinking: req.Thinking, MaxTokens: req.MaxTokens, SessionID: req.SessionID,
	}
}

// Streamed is a piece of a reply, or else all of it.
type Streamed struct {
	ID    int          `json:"id"`
	Delta *llm.Delta   `json:"delta,omitzero"`
	Reply *llm.Message `json:"reply,omitzero"`
	// These are Pi's verdicts on a failure.
	Overflow  bool `json:"overflow,omitzero"`
	Retryable bool `json:"retryable,omitzero"`
}

// Outcome returns the whole reply, as an llm.Client would.
func (s Streamed) Outcome() (*llm.Message, error) {
	s.Reply.Usage = cmp.Or(s.Reply.Usage, new(llm.Usage))
	if !s.Reply.Failed() {
		return s.Reply, nil
	}
	fault := llm.Rejected
	if s.Overflow {
		fault = llm.Overflow
	} else if s.Retryable {
		fault = llm.Transient
	}
	return s.Reply, &llm.Error{Fault: fault, Message: s.Reply.ErrorMessage}
}
