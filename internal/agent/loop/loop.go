// Package loop asks a model, runs its calls, and repeats. It knows neither disk nor screen.
package loop

import (
	"context"
	"fmt"
	"slices"

	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// Conversation is what the loop needs of its owner. Emit, Vet and Amend are called from several goroutines.
type Conversation interface {
	// Ask requests the next reply, emitting its start and its deltas. Like llm.Client, it always returns a message.
	Ask(ctx context.Context) (*llm.Message, error)
	// Keep stores a finished message, or another in its place, and returns what it stored.
	Keep(message *llm.Message) *llm.Message
	// EndTurn announces the end of a turn, and reports whether there must be another.
	EndTurn(end *protocol.TurnEnd) bool
	// Steering and FollowUps take the messages that are due from their queues.
	Steering() []*llm.Message
	FollowUps() []*llm.Message

	// ToolNames are those that the last request declared.
	ToolNames() []string
	// Tool finds an active tool.
	Tool(name string) (tool.Tool, error)
	// Vet may change a call, or refuse it with the reason for the model.
	Vet(ctx context.Context, t tool.Tool, call *tool.Call) error
	// Amend may change the result of a call that ran.
	Amend(ctx context.Context, call tool.Call, result tool.Result) tool.Result

	Emit(event protocol.Record)
}

// Loop plays the turns of one run.
type Loop struct {
	Conversation
	added []*llm.Message
	// last is the model's latest reply.
	last *llm.Message
	// corrections counts the replies in a row that did nothing.
	corrections int
	repeats     repeats
}

// Run plays turns, the first of which starts with opening, until the model has nothing more to do and no message
// waits, or it fails. It returns the messages that it added, and the failure. Without opening, it resumes.
func (l *Loop) Run(ctx context.Context, opening []*llm.Message) ([]*llm.Message, error) {
	l.added = nil
	inputs := slices.Concat(opening, l.Steering())
	for {
		l.Emit(&protocol.TurnStart{})
		for _, input := range inputs {
			l.announce(input)
			if input.Role == llm.RoleUser {
				l.corrections, l.repeats = 0, repeats{}
			}
		}
		reply, correction, err := l.ask(ctx)
		reply = l.finish(reply)
		var results []*llm.Message
		var unanswered bool
		if err == nil {
			results, unanswered = l.runCalls(ctx, reply)
		}
		prolonged := l.EndTurn(&protocol.TurnEnd{Message: reply, ToolResults: results})
		if err != nil {
			l.repeats.stuck = nil
			return l.added, err
		}

		inputs = slices.Concat(correction, l.Steering())
		if !unanswered && !prolonged && len(inputs) == 0 {
			inputs = l.FollowUps()
			if len(inputs) == 0 {
				return l.added, nil
			}
		}
	}
}

// ask returns the next reply, and the message that sends it back if it does nothing. When that has not helped, or the
// model is stuck on a failing call, the reply is a failure that names the cause.
func (l *Loop) ask(ctx context.Context) (reply *llm.Message, correction []*llm.Message, err error) {
	if stuck := l.repeats.stuck; stuck != nil {
		reply = failed(&llm.Message{
			Role: llm.RoleAssistant, API: l.last.API, Provider: l.last.Provider, Model: l.last.Model,
			Usage: new(llm.Usage), Timestamp: llm.Now(),
		}, stuck)
		l.Emit(&protocol.MessageStart{Message: reply})
		return reply, nil, stuck
	}
	reply, err = l.Ask(ctx)
	l.last = reply
	if err != nil {
		return reply, nil, err
	}
	fault := idleness(reply, l.ToolNames())
	if fault == nil {
		l.corrections = 0
		return reply, nil, nil
	}
	l.corrections++
	if l.corrections > maxCorrections {
		err = fmt.Errorf("the model %s, %d times in a row. %s", fault.what, l.corrections, fault.advice)
		return failed(reply, err), nil, err
	}
	return reply, []*llm.Message{fault.correction()}, nil
}

func failed(reply *llm.Message, cause error) *llm.Message {
	changed := *reply
	changed.StopReason, changed.ErrorMessage = llm.StopError, cause.Error()
	return &changed
}

// announce adds a message that arrives whole.
func (l *Loop) announce(message *llm.Message) *llm.Message {
	l.Emit(&protocol.MessageStart{Message: message})
	return l.finish(message)
}

func (l *Loop) finish(message *llm.Message) *llm.Message {
	message = l.Keep(message)
	l.added = append(l.added, message)
	l.Emit(&protocol.MessageEnd{Message: message})
	return message
}
