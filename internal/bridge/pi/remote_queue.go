package pi

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"archimedes/internal/agent/runner"
	"archimedes/llm"
	"archimedes/protocol"
)

// queuedMessage is a message as it was typed, beside the expanded text, which is all that Pi reports.
type queuedMessage struct {
	protocol.QueuedMessage
	expanded string
}

// queueMirror follows Pi's queues, and remembers what was typed for each message in them.
type queueMirror struct {
	mu sync.Mutex
	// sent has the messages that await their response, and so may be about to join a queue.
	sent               []*queuedMessage
	steering, followUp []*queuedMessage
	// dropped has those that the last update took out.
	dropped []*queuedMessage
	lastID  int
	// rebuilding hides the updates of queues that are being emptied and filled again.
	rebuilding bool
}

// send notes a message until its response, which it passes on.
func (q *queueMirror) send(typed protocol.QueuedMessage, respond responder) responder {
	message := &queuedMessage{QueuedMessage: typed}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sent = append(q.sent, message)
	return func(data any, err error) {
		q.mu.Lock()
		q.sent = slices.DeleteFunc(q.sent, func(m *queuedMessage) bool { return m == message })
		q.mu.Unlock()
		respond(data, err)
	}
}

// update follows an event of Pi's, and returns ours for it, or nil.
func (q *queueMirror) update(event *protocol.QueueUpdate) *protocol.QueueChanged {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dropped = nil
	q.steering = q.follow(protocol.AsSteer, q.steering, event.Steering)
	q.followUp = q.follow(protocol.AsFollowUp, q.followUp, event.FollowUp)
	if q.rebuilding {
		return nil
	}
	return q.event()
}

// event needs mu.
func (q *queueMirror) event() *protocol.QueueChanged {
	return &protocol.QueueChanged{QueuedMessages: typedOf(slices.Concat(q.steering, q.followUp))}
}

func typedOf(messages []*queuedMessage) (typed protocol.QueuedMessages) {
	for _, message := range messages {
		typed.Messages = append(typed.Messages, message.QueuedMessage)
	}
	return typed
}

// follow relies on messages leaving a queue at its front, and joining it at its end.
func (q *queueMirror) follow(kind protocol.Delivery, queue []*queuedMessage, texts []string) []*queuedMessage {
	hasText := func(message *queuedMessage, text string) bool { return message.expanded == text }
	for len(queue) > len(texts) || !slices.EqualFunc(queue, texts[:len(queue)], hasText) {
		q.dropped = append(q.dropped, queue[0])
		queue = queue[1:]
	}
	for _, text := range texts[len(queue):] {
		message := q.takeSent(kind, text)
		q.lastID++
		message.ID, message.expanded = cmp.Or(message.ID, q.lastID), text
		queue = append(queue, message)
	}
	return queue
}

// takeSent finds what was typed for a text that has joined a queue. Pi's extensions queue texts that nobody typed.
func (q *queueMirror) takeSent(kind protocol.Delivery, text string) *queuedMessage {
	at := slices.IndexFunc(q.sent, func(m *queuedMessage) bool { return m.Queue == kind && m.Text == text })
	for i := len(q.sent) - 1; at < 0 && i >= 0; i-- {
		if q.sent[i].Queue == kind { // Pi has expanded a template or a skill
			at = i
		}
	}
	if at < 0 {
		return &queuedMessage{QueuedMessage: protocol.QueuedMessage{Queue: kind, Text: text}}
	}
	message := q.sent[at]
	q.sent = slices.Delete(q.sent, at, at+1)
	return message
}

// takeCleared returns the messages that Pi has just answered a ClearQueue with.
func (q *queueMirror) takeCleared(cleared protocol.Queues) []*queuedMessage {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(cleared.Steering)+len(cleared.FollowUp) == 0 {
		return nil
	}
	return slices.Clone(q.dropped)
}

func (q *queueMirror) setRebuilding(rebuilding bool) *protocol.QueueChanged {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.rebuilding = rebuilding
	return q.event()
}

// sendTyped sends a command that may queue a message.
func (r *Remote) sendTyped(p *process, command protocol.Record, respond responder) {
	var typed protocol.QueuedMessage
	switch c := command.(type) {
	case *protocol.Prompt:
		typed = protocol.QueuedMessage{Queue: c.StreamingBehavior, Text: c.Message, Images: c.Images}
	case *protocol.Steer:
		typed = protocol.QueuedMessage{Queue: protocol.AsSteer, Text: c.Message, Images: c.Images}
	case *protocol.FollowUp:
		typed = protocol.QueuedMessage{Queue: protocol.AsFollowUp, Text: c.Message, Images: c.Images}
	}
	p.rpc.ask(command, r.queue.send(typed, respond))
}

func (r *Remote) clearQueue(p *process, then func([]*queuedMessage, error)) {
	p.rpc.ask(new(protocol.ClearQueue), func(data any, err error) {
		cleared, _ := data.(protocol.Queues)
		then(r.queue.takeCleared(cleared), err)
	})
}

// stop empties the queues first, since Pi's run may take from them as it ends.
func (r *Remote) stop(p *process, respond responder) {
	r.compaction.cancel()
	r.clearQueue(p, func(taken []*queuedMessage, _ error) {
		p.rpc.ask(new(protocol.Abort), func(any, error) { respond(typedOf(taken), nil) }) // a dead Pi has stopped too
	})
}

// changeQueued empties Pi's queues, which is all that it offers, and fills them again with one message changed.
// change returns the response's data, and false to leave the message out.
func (r *Remote) changeQueued(
	p *process, which protocol.Unqueue, change func(*queuedMessage) (any, bool), respond responder,
) {
	r.queue.setRebuilding(true)
	r.clearQueue(p, func(messages []*queuedMessage, err error) {
		at := slices.IndexFunc(messages, func(m *queuedMessage) bool {
			return m.Queue == which.Queue && (m.ID == which.ID || which.ID == 0 && m.expanded == which.Message)
		})
		var data any
		stays := true
		if at < 0 {
			err = errors.Join(err, runner.ErrNotQueued)
		} else {
			data, stays = change(messages[at])
		}
		if !stays {
			messages = slices.Delete(messages, at, at+1)
		}
		r.requeue(p, messages, func(failure error) {
			r.inbox.put(r.queue.setRebuilding(false))
			respond(data, errors.Join(err, failure))
		})
	})
}

// requeue sends prompts, one after the other, so that they keep their order, and run if Pi has settled meanwhile.
func (r *Remote) requeue(p *process, messages []*queuedMessage, done func(error)) {
	if len(messages) == 0 {
		done(nil)
		return
	}
	next := messages[0].QueuedMessage
	prompt := &protocol.Prompt{Message: next.Text, Images: next.Images, StreamingBehavior: next.Queue}
	p.rpc.ask(prompt, r.queue.send(next, func(_ any, err error) {
		r.requeue(p, messages[1:], func(later error) { done(errors.Join(err, later)) })
	}))
}

func (r *Remote) unqueue(p *process, which *protocol.Unqueue, respond responder) {
	r.changeQueued(p, *which, func(m *queuedMessage) (any, bool) {
		return protocol.Unqueued{Content: append(llm.Content{llm.Text(m.Text)}, m.Images...)}, false
	}, respond)
}

func (r *Remote) editQueued(p *process, edit *protocol.EditQueued, respond responder) {
	r.changeQueued(p, protocol.Unqueue{Queue: edit.Queue, ID: edit.ID}, func(m *queuedMessage) (any, bool) {
		m.Text = edit.Message
		if len(edit.Images) > 0 {
			m.Images = edit.Images
		}
		return nil, true
	}, respond)
}
