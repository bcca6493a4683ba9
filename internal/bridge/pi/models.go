package pi

import (
	"cmp"
	"context"

	"archimedes/internal/provider/models"
	"archimedes/llm"
)

// ModelRequest has Pi call a model. News answers it, with Streamed.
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

// modelProxy is an llm.Client that goes through Pi for the models that only Pi can reach.
type modelProxy struct {
	line     *line
	registry *models.Registry
	own      llm.Client
	replies  waits[Streamed]
}

func (b *modelProxy) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if !b.registry.Proxied(req.Model.Provider) {
		return b.own.Stream(ctx, req, emit)
	}
	id, replies := b.replies.open()
	defer b.replies.close(id)
	asked := NewModelRequest(req)
	asked.ID = id
	b.line.order(Order{Ask: asked})
	for pieces := replies.next(ctx.Done()); pieces != nil; pieces = replies.next(ctx.Done()) {
		for _, piece := range pieces {
			if piece.Reply != nil {
				return piece.Outcome()
			} else if piece.Delta != nil {
				emit(*piece.Delta)
			}
		}
	}
	b.line.order(Order{Abort: id})
	return &llm.Message{
		Role: llm.RoleAssistant, API: req.Model.API, Provider: req.Model.Provider, Model: req.Model.ID,
		Usage: new(llm.Usage), StopReason: llm.StopAborted, ErrorMessage: "aborted", Timestamp: llm.Now(),
	}, ctx.Err()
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
