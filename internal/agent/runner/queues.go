package runner

import (
	"errors"
	"slices"

	"archimedes/internal/agent/events"
	"archimedes/internal/store/config"
	"archimedes/llm"
	"archimedes/protocol"
)

// ErrNotQueued says that the model has a message already, or that it was taken back.
var ErrNotQueued = errors.New("the message is no longer queued")

// Input is a message for the model, and what the person typed to make it.
type Input struct {
	Message *llm.Message
	Text    string
	Images  llm.Content
}

// asTyped is the Input of a message that nobody typed.
func asTyped(message *llm.Message) Input {
	return Input{Message: message, Text: message.Content.Text(), Images: message.Content.Of(llm.BlockImage)}
}

type queued struct {
	Input
	id    int
	queue protocol.Delivery
}

// fromUser is false for a plugin's own message, which the user neither sees nor takes back.
func (m queued) fromUser() bool { return m.Message.Role == llm.RoleUser }

// queues hold the messages that wait for the model, and announce each change. The runner's mu guards them.
type queues struct {
	events *events.Hub
	// waiting has the steering, and then the follow-ups.
	waiting []queued
	lastID  int
}

// span returns where the messages of a queue lie in waiting.
func (q *queues) span(queue protocol.Delivery) (from, to int) {
	for to < len(q.waiting) && q.waiting[to].queue == protocol.AsSteer {
		to++
	}
	if queue == protocol.AsSteer {
		return 0, to
	}
	return to, len(q.waiting)
}

func (q *queues) add(input Input, queue protocol.Delivery) {
	if queue != protocol.AsSteer {
		queue = protocol.AsFollowUp
	}
	q.lastID++
	_, end := q.span(queue)
	q.waiting = slices.Insert(q.waiting, end, queued{input, q.lastID, queue})
	q.announce()
}

// find returns the place of the user's message with an id or, if that is 0, with a text.
func (q *queues) find(queue protocol.Delivery, id int, text string) (int, error) {
	at := slices.IndexFunc(q.waiting, func(m queued) bool {
		return m.fromUser() && m.queue == queue && (m.id == id || id == 0 && m.Message.Content.Text() == text)
	})
	if at < 0 {
		return 0, ErrNotQueued
	}
	return at, nil
}

func (q *queues) remove(from, to int) (removed []*llm.Message) {
	if from == to {
		return nil
	}
	for _, m := range q.waiting[from:to] {
		removed = append(removed, m.Message)
	}
	q.waiting = slices.Delete(q.waiting, from, to)
	q.announce()
	return removed
}

func (q *queues) take(queue protocol.Delivery, mode config.QueueMode) []*llm.Message {
	from, to := q.span(queue)
	if mode != config.AllAtOnce {
		to = min(to, from+1)
	}
	return q.remove(from, to)
}

// takeNext returns the messages with which to go on, or nil.
func (q *queues) takeNext(settings *config.Settings) []*llm.Message {
	if steering := q.take(protocol.AsSteer, settings.SteeringMode); steering != nil {
		return steering
	}
	return q.take(protocol.AsFollowUp, settings.FollowUpMode)
}

func (q *queues) takeAll() []*llm.Message { return q.remove(0, len(q.waiting)) }

// takeBack removes the user's messages, and returns them.
func (q *queues) takeBack() protocol.QueuedMessages {
	taken := q.typed()
	q.waiting = slices.DeleteFunc(q.waiting, queued.fromUser)
	q.announce()
	return taken
}

// typed shows the user's messages as they were typed.
func (q *queues) typed() (all protocol.QueuedMessages) {
	for _, m := range q.waiting {
		if m.fromUser() {
			shown := protocol.QueuedMessage{ID: m.id, Queue: m.queue, Text: m.Text, Images: m.Images}
			all.Messages = append(all.Messages, shown)
		}
	}
	return all
}

// texts shows the user's messages as the model would get them, which is how Pi does.
func (q *queues) texts() (texts protocol.Queues) {
	for _, m := range q.waiting {
		switch {
		case !m.fromUser():
		case m.queue == protocol.AsSteer:
			texts.Steering = append(texts.Steering, m.Message.Content.Text())
		default:
			texts.FollowUp = append(texts.FollowUp, m.Message.Content.Text())
		}
	}
	return texts
}

func (q *queues) announce() {
	q.events.Emit(&protocol.QueueUpdate{Queues: q.texts()})
	q.events.Emit(&protocol.QueueChanged{QueuedMessages: q.typed()})
}
