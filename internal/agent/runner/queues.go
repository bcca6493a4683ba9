package runner

import (
	"errors"
	"slices"

	"archimedes/internal/agent/events"
	"archimedes/internal/store/config"
	"archimedes/llm"
	"archimedes/protocol"
)

// queues hold the messages that wait for the model, and announce each change. The runner's mu guards them.
type queues struct {
	events             *events.Hub
	steering, followUp []*llm.Message
}

func (q *queues) of(delivery protocol.Delivery) *[]*llm.Message {
	if delivery == protocol.AsSteer {
		return &q.steering
	}
	return &q.followUp
}

func (q *queues) add(message *llm.Message, delivery protocol.Delivery) {
	queue := q.of(delivery)
	*queue = append(*queue, message)
	q.announce()
}

func (q *queues) remove(text string, delivery protocol.Delivery) (llm.Content, error) {
	queue := q.of(delivery)
	at := slices.IndexFunc(*queue, func(m *llm.Message) bool { return fromUser(m) && m.Content.Text() == text })
	if at < 0 {
		return nil, errors.New("the message is no longer queued")
	}
	content := (*queue)[at].Content
	*queue = slices.Delete(*queue, at, at+1)
	q.announce()
	return content, nil
}

func (q *queues) take(delivery protocol.Delivery, mode config.QueueMode) []*llm.Message {
	queue := q.of(delivery)
	if len(*queue) == 0 {
		return nil
	}
	n := 1
	if mode == config.AllAtOnce {
		n = len(*queue)
	}
	taken := slices.Clone((*queue)[:n])
	*queue = slices.Delete(*queue, 0, n)
	q.announce()
	return taken
}

// takeNext returns the messages with which to go on, or nil.
func (q *queues) takeNext(settings *config.Settings) []*llm.Message {
	if steering := q.take(protocol.AsSteer, settings.SteeringMode); steering != nil {
		return steering
	}
	return q.take(protocol.AsFollowUp, settings.FollowUpMode)
}

func (q *queues) takeAll() []*llm.Message {
	return append(q.take(protocol.AsSteer, config.AllAtOnce), q.take(protocol.AsFollowUp, config.AllAtOnce)...)
}

// clear leaves the plugins' messages, which are not the user's to take back.
func (q *queues) clear() protocol.Queues {
	cleared := q.texts()
	q.steering = slices.DeleteFunc(q.steering, fromUser)
	q.followUp = slices.DeleteFunc(q.followUp, fromUser)
	q.announce()
	return cleared
}

// texts shows what the user queued.
func (q *queues) texts() protocol.Queues {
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

func (q *queues) announce() {
	update := &protocol.QueueUpdate{Queues: q.texts()}
	for _, message := range slices.Concat(q.steering, q.followUp) {
		if fromUser(message) {
			update.Images = append(update.Images, message.Content.Of(llm.BlockImage)...)
		}
	}
	q.events.Emit(update)
}

func fromUser(message *llm.Message) bool { return message.Role == llm.RoleUser }
