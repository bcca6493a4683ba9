package pi

import (
	"errors"
	"slices"
	"sync"

	"archimedes/llm"
	"archimedes/protocol"
)

// queuedMessage is a message with its images, of which Pi reports only the text.
type queuedMessage struct {
	text   string
	images llm.Content
}

// queueMirror follows Pi's queues, and remembers the images in them.
type queueMirror struct {
	mu sync.Mutex
	// sent has the messages that await their response, and so may be about to join a queue.
	sent               []*queuedMessage
	steering, followUp []*queuedMessage
	// dropped has those that the last update took out.
	dropped []*queuedMessage
}

// send notes a message until its response, which it passes on.
func (q *queueMirror) send(text string, images llm.Content, respond responder) responder {
	message := &queuedMessage{text, images}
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

// update follows an event of Pi's, and adds the images to it.
func (q *queueMirror) update(event *protocol.QueueUpdate) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.dropped = nil
	q.steering = q.follow(q.steering, event.Steering)
	q.followUp = q.follow(q.followUp, event.FollowUp)
	for _, message := range slices.Concat(q.steering, q.followUp) {
		event.Images = append(event.Images, message.images...)
	}
}

// follow relies on messages leaving a queue at its front, and joining it at its end.
func (q *queueMirror) follow(queue []*queuedMessage, texts []string) []*queuedMessage {
	hasText := func(message *queuedMessage, text string) bool { return message.text == text }
	for len(queue) > len(texts) || !slices.EqualFunc(queue, texts[:len(queue)], hasText) {
		q.dropped = append(q.dropped, queue[0])
		queue = queue[1:]
	}
	for _, text := range texts[len(queue):] {
		// Pi has changed the text of a template or a skill, so the latest one stands in.
		at := slices.IndexFunc(q.sent, func(m *queuedMessage) bool { return m.text == text })
		if at < 0 {
			at = len(q.sent) - 1
		}
		message := &queuedMessage{text: text}
		if at >= 0 {
			message.images = q.sent[at].images
			q.sent = slices.Delete(q.sent, at, at+1)
		}
		queue = append(queue, message)
	}
	return queue
}

// takeImages returns those of the first message with that text that has just left its queue.
func (q *queueMirror) takeImages(text string) llm.Content {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.IndexFunc(q.dropped, func(m *queuedMessage) bool { return m.text == text })
	if at < 0 {
		return nil
	}
	images := q.dropped[at].images
	q.dropped = slices.Delete(q.dropped, at, at+1)
	return images
}

// unqueue empties Pi's queues, which is all that it offers, and puts the other messages back.
func (r *Remote) unqueue(p *process, wanted *protocol.Unqueue, respond responder) {
	p.rpc.ask(new(protocol.ClearQueue), func(data any, err error) {
		queues, _ := data.(protocol.Queues)
		var taken *protocol.Unqueued
		for i, text := range slices.Concat(queues.Steering, queues.FollowUp) {
			images := r.queue.takeImages(text)
			queue, command := protocol.AsSteer, protocol.Record(&protocol.Steer{Message: text, Images: images})
			if i >= len(queues.Steering) {
				queue, command = protocol.AsFollowUp, &protocol.FollowUp{Message: text, Images: images}
			}
			if taken == nil && queue == wanted.Queue && text == wanted.Message {
				taken = &protocol.Unqueued{Content: append(llm.Content{llm.Text(text)}, images...)}
			} else {
				p.rpc.ask(command, r.queue.send(text, images, func(any, error) {}))
			}
		}
		if taken == nil {
			respond(nil, errors.Join(err, errors.New("the message is no longer queued")))
		} else {
			respond(*taken, nil)
		}
	})
}
