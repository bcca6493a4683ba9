package client

import (
	"slices"

	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// turn is how the conversation stands. Events and stored entries both keep it, so that they end a turn alike.
type turn struct {
	awaitsReply bool
	// last is the latest message of the user, the model or a tool. entryID is that of the latest one that was loaded.
	last    *llm.Message
	entryID string
	// retries counts the stored failures in a row that were sent again.
	retries int
}

func (t *turn) hear(message *llm.Message) {
	awaits, ok := message.AwaitsReply()
	if !ok {
		return
	}
	gaveUp := !t.awaitsReply
	t.awaitsReply, t.last = awaits, message
	if gaveUp || message.Role == llm.RoleAssistant && !message.Failed() {
		t.retries = 0
	}
}

func (t *Transcript) addEnding(reply *llm.Message) {
	switch reply.StopReason {
	case llm.StopAborted:
		t.add(&Item{Kind: KindStopped, Message: reply})
	case llm.StopError:
		t.add(&Item{Kind: KindFailure, Text: reply.ErrorMessage, Message: reply})
	case llm.StopLength:
		t.add(&Item{Kind: KindCutOff, Message: reply})
	}
}

// omitsLastReply reports whether an edit of the context is the one that a retry makes.
func (t *Transcript) omitsLastReply(edit *session.Entry) bool {
	return edit.TargetID == t.turn.entryID && string(edit.Replacement) == "null"
}

// retryFailure turns the failure with which the conversation ends into one that the agent goes on from.
func (t *Transcript) retryFailure(as Kind) {
	for _, it := range slices.Backward(t.items) {
		if it.Message == nil {
			continue
		}
		if it.Kind == KindFailure {
			it.Kind, t.turn.awaitsReply = as, true
			if as == KindRetry {
				t.turn.retries++
				it.Retry = &protocol.Backoff{Attempt: t.turn.retries, ErrorMessage: it.Text}
			}
			t.changed(Updated, it)
		}
		return
	}
}

// endTurn marks a turn that is over, though no reply has ended it.
func (t *Transcript) endTurn() {
	ended := t.turn
	t.turn = turn{}
	switch {
	case !ended.awaitsReply:
	case ended.last != nil && ended.last.Failed(): // it waited to be sent again
		t.add(&Item{Kind: KindStopped})
	default:
		t.interruptCalls()
		t.add(&Item{Kind: KindInterrupted})
	}
}
