package protocol

import "archimedes/llm"

// The records in this file are ours, not Pi's. They treat a queued message as the person typed it.

// QueuedMessage is a message that waits for the model. A skill or a template in it is not expanded.
type QueuedMessage struct {
	ID     int         `json:"id"`
	Queue  Delivery    `json:"queue"`
	Text   string      `json:"text"`
	Images llm.Content `json:"images,omitzero"`
}

// QueuedMessages are in the order in which the model would get them.
type QueuedMessages struct {
	Messages []QueuedMessage `json:"messages"`
}

// QueueChanged follows each QueueUpdate.
type QueueChanged struct {
	QueuedMessages
}

// Stop is Abort and TakeQueue in one step, so that no queued message can reach the model between the two.
type Stop struct{ Yields[QueuedMessages] }

// TakeQueue takes back all the queued messages.
type TakeQueue struct{ Yields[QueuedMessages] }

// Unqueue takes back the message with that ID or, without one, the first whose text in QueueUpdate is Message.
type Unqueue struct {
	Yields[Unqueued]
	Queue   Delivery `json:"queue"`
	ID      int      `json:"queuedId,omitzero"`
	Message string   `json:"message,omitzero"`
}

// Unqueued is the whole of the message.
type Unqueued struct {
	Content llm.Content `json:"content"`
}

// EditQueued rewrites a queued message, which keeps its place and, unless Images are given, its images.
type EditQueued struct {
	Yields[None]
	Queue   Delivery    `json:"queue"`
	ID      int         `json:"queuedId"`
	Message string      `json:"message"`
	Images  llm.Content `json:"images,omitzero"`
}

func (*QueueChanged) Type() string { return "queue_changed" }
func (*Stop) Type() string         { return "stop" }
func (*TakeQueue) Type() string    { return "take_queue" }
func (*Unqueue) Type() string      { return "unqueue" }
func (*EditQueued) Type() string   { return "edit_queued" }
