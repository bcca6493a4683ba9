package pi

import (
	"context"

	"archimedes/internal/bridge/relay"
	"archimedes/internal/provider/models"
	"archimedes/llm"
)

// modelProxy is an llm.Client that goes through Pi for the models that only Pi can reach.
type modelProxy struct {
	line     *line
	registry *models.Registry
	own      llm.Client
	replies  waits[relay.Streamed]
}

func (b *modelProxy) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if !b.registry.Proxied(req.Model.Provider) {
		return b.own.Stream(ctx, req, emit)
	}
	id, replies := b.replies.open()
	defer b.replies.close(id)
	asked := relay.NewModelRequest(req)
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
