package plugin

import (
	"time"

	"archimedes/llm"
	"archimedes/protocol"
)

// Transcripts lets a front end follow the conversations of a plugin's child agents, which it knows by number.
// Studio follows those of the last plugin that has them.
type Transcripts struct {
	// Watch returns the command that starts a child's Feeds anew, and Unwatch the one that takes that back.
	Watch, Unwatch func(number int) *protocol.PluginAction
	Feeds          News[Feed]
}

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
	Start    *protocol.ToolStart  `json:"start,omitzero"`
	Held     *protocol.ToolHeld   `json:"held,omitzero"`
	Progress *protocol.ToolUpdate `json:"progress,omitzero"`
	Result   *protocol.ToolEnd    `json:"result,omitzero"`
}

// PieceOf reports whether an event of a child is a step of its transcript.
func PieceOf(event protocol.Record) (piece Piece, ok bool) {
	switch event := event.(type) {
	case *protocol.MessageUpdate:
		piece.Delta = &event.Delta
	case *protocol.MessageEnd:
		piece.Message = event.Message
	case *protocol.ToolStart:
		piece.Start = &protocol.ToolStart{ToolCallID: event.ToolCallID, Since: time.Now().UnixMilli()}
	case *protocol.ToolHeld:
		piece.Held = &protocol.ToolHeld{ToolCallID: event.ToolCallID, Held: event.Held, Since: time.Now().UnixMilli()}
	case *protocol.ToolUpdate:
		piece.Progress = event
	case *protocol.ToolEnd:
		piece.Result = event
	}
	return piece, piece != Piece{}
}

// Events returns the pieces as the child's own clients had them, for a client.Transcript or a view.Replay.
func (f Feed) Events() (events []protocol.Record) {
	for _, p := range f.Pieces {
		switch {
		case p.Delta != nil:
			events = append(events, &protocol.MessageUpdate{Delta: *p.Delta})
		case p.Start != nil:
			events = append(events, p.Start)
		case p.Held != nil:
			events = append(events, p.Held)
		case p.Progress != nil:
			events = append(events, p.Progress)
		case p.Result != nil:
			events = append(events, p.Result)
		case p.Message != nil:
			events = append(events, &protocol.MessageEnd{Message: p.Message})
			if p.Message.Failed() {
				events = append(events, &protocol.AgentEnd{Messages: []*llm.Message{p.Message}})
			}
		}
	}
	return events
}
