package plugin

import (
	"archimedes/llm"
	"archimedes/protocol"
)

// Feed is news of a child agent that a client watches. One that starts Anew holds its whole transcript so far.
type Feed struct {
	Number int     `json:"number"`
	Anew   bool    `json:"anew,omitzero"`
	Pieces []Piece `json:"pieces"`
}

// Piece is one step of a transcript. One member is set.
type Piece struct {
	Message  *llm.Message         `json:"message,omitzero"`
	Delta    *llm.Delta           `json:"delta,omitzero"`
	Progress *protocol.ToolUpdate `json:"progress,omitzero"`
	Result   *protocol.ToolEnd    `json:"result,omitzero"`
}

// Events returns the piece as the agent's own clients would have had it.
func (p Piece) Events() []protocol.Record {
	switch {
	case p.Delta != nil:
		return []protocol.Record{&protocol.MessageUpdate{Delta: *p.Delta}}
	case p.Progress != nil:
		return []protocol.Record{p.Progress}
	case p.Result != nil:
		return []protocol.Record{p.Result}
	case p.Message.Failed():
		return []protocol.Record{&protocol.MessageEnd{Message: p.Message}, &protocol.AgentEnd{Messages: []*llm.Message{p.Message}}}
	}
	return []protocol.Record{&protocol.MessageEnd{Message: p.Message}}
}
