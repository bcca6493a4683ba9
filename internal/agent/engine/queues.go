package engine

import (
	"errors"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// queues hold the messages that wait for the model. Everything in this file needs the engine's mu.
type queues struct {
	steering, followUp []*llm.Message
}

// texts shows what the user queued. Plugins' messages are not theirs to take back.
func (q queues) texts() protocol.Queues {
	texts := func(queue []*llm.Message) (texts []string) {
		for _, message := range queue {
			if fromUser(message) {
				texts = append(texts, message.Content.Text())
			}
		}
		return texts
	}
	return protocol.Queues{Steering: texts(q.steering), FollowUp: texts(q.followUp)}
}

func (q queues) images() (images llm.Content) {
	for _, message := range slices.Concat(q.steering, q.followUp) {
		if fromUser(message) {
			images = append(images, message.Content.Of(llm.BlockImage)...)
		}
	}
	return images
}

func fromUser(message *llm.Message) bool { return message.Role == llm.RoleUser }

func (q *queues) of(delivery protocol.Delivery) *[]*llm.Message {
	if delivery == protocol.AsSteer {
		return &q.steering
	}
	return &q.followUp
}

func (e *Engine) enqueue(message *llm.Message, delivery protocol.Delivery) {
	queue := e.queues.of(delivery)
	*queue = append(*queue, message)
	e.queuesChanged()
}

func (e *Engine) unqueue(text string, delivery protocol.Delivery) (taken protocol.Unqueued, err error) {
	queue := e.queues.of(delivery)
	at := slices.IndexFunc(*queue, func(message *llm.Message) bool { return fromUser(message) && message.Content.Text() == text })
	if at < 0 {
		return taken, errors.New("the message is no longer queued")
	}
	taken.Content = (*queue)[at].Content
	*queue = slices.Delete(*queue, at, at+1)
	e.queuesChanged()
	return taken, nil
}

func (e *Engine) take(queue *[]*llm.Message, mode config.QueueMode) []*llm.Message {
	if len(*queue) == 0 {
		return nil
	}
	n := 1
	if mode == config.AllAtOnce {
		n = len(*queue)
	}
	taken := slices.Clone((*queue)[:n])
	*queue = slices.Delete(*queue, 0, n)
	e.queuesChanged()
	return taken
}

// takeNext returns the messages with which to go on, or nil.
func (e *Engine) takeNext() []*llm.Message {
	if steering := e.take(&e.queues.steering, e.settings.SteeringMode); steering != nil {
		return steering
	}
	return e.take(&e.queues.followUp, e.settings.FollowUpMode)
}

func (e *Engine) takeAll() []*llm.Message {
	return append(e.take(&e.queues.steering, config.AllAtOnce), e.take(&e.queues.followUp, config.AllAtOnce)...)
}

func (e *Engine) clearQueues() protocol.Queues {
	cleared := e.queues.texts()
	e.queues = queues{slices.DeleteFunc(e.queues.steering, fromUser), slices.DeleteFunc(e.queues.followUp, fromUser)}
	e.queuesChanged()
	return cleared
}

func (e *Engine) queuesChanged() {
	e.emit(&protocol.QueueUpdate{Queues: e.queues.texts(), Images: e.queues.images()})
}

func (e *Engine) flushHeld() {
	for _, message := range e.held {
		e.append(session.MessageEntry(message))
	}
	e.held = nil
}
