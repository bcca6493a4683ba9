// Package loop asks a model, runs its calls, and repeats. It knows neither disk nor screen.
package loop

import (
	"context"
	"slices"

	"archimedes/internal/llm"
	"archimedes/internal/protocol"
	"archimedes/internal/tool"
)

// Conversation is what the loop needs of its owner. Emit, Vet and Amend are called from several goroutines.
type Conversation interface {
	// Ask requests the next reply, emitting its start and its deltas. Like llm.Client, it always returns a message.
	Ask(ctx context.Context) (*llm.Message, error)
	// Keep stores a finished message.
	Keep(message *llm.Message)
	// Steering and FollowUps take the messages that are due from their queues.
	Steering() []*llm.Message
	FollowUps() []*llm.Message

	// Tool finds an active tool.
	Tool(name string) (tool.Tool, error)
	// Vet may refuse a call, with the reason for the model.
	Vet(ctx context.Context, call tool.Call) error
	// Amend may change the result of a call that ran.
	Amend(ctx context.Context, call tool.Call, result tool.Result) tool.Result

	Emit(event protocol.Record)
}

// Run plays turns, the first of which starts with opening, until the model has nothing more to do and no message
// waits, or a request fails. It returns the messages that it added, and the failure.
func Run(ctx context.Context, c Conversation, opening []*llm.Message) ([]*llm.Message, error) {
	l := loop{Conversation: c}
	inputs := slices.Concat(opening, c.Steering())
	for {
		c.Emit(&protocol.TurnStart{})
		for _, input := range inputs {
			l.announce(input)
		}
		reply, err := c.Ask(ctx)
		l.finish(reply)
		var results []*llm.Message
		if err == nil {
			results = l.runCalls(ctx, reply)
		}
		c.Emit(&protocol.TurnEnd{Message: reply, ToolResults: results})
		if err != nil {
			return l.added, err
		}

		if inputs = c.Steering(); len(results) == 0 && len(inputs) == 0 {
			if inputs = c.FollowUps(); len(inputs) == 0 {
				return l.added, nil
			}
		}
	}
}

type loop struct {
	Conversation
	added []*llm.Message
}

// announce adds a message that arrives whole.
func (l *loop) announce(message *llm.Message) {
	l.Emit(&protocol.MessageStart{Message: message})
	l.finish(message)
}

func (l *loop) finish(message *llm.Message) {
	l.Keep(message)
	l.added = append(l.added, message)
	l.Emit(&protocol.MessageEnd{Message: message})
}
