// Package runner runs an agent's conversation: one activity at a time, with the queues of messages that wait for it,
// retries and compaction.
package runner

import (
	"context"
	"errors"
	"sync"

	"archimedes/internal/agent"
	"archimedes/internal/agent/events"
	"archimedes/internal/provider/history"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// ErrBusy refuses a prompt that does not say how it is to join a run.
var ErrBusy = errors.New(`the agent is working: set streamingBehavior to "steer" or "followUp" to queue the message`)

// Runner is safe for concurrent use.
type Runner struct {
	events *events.Hub
	opts   Options

	// mu guards the rest. Nothing waits while holding it.
	mu     sync.Mutex
	agent  *attached
	busy   *activity
	queues queues
	// held are messages that came during an activity, and wait for a gap between its own.
	held []*llm.Message
	// awaitingIdle are the callbacks of WhenIdle.
	awaitingIdle []func()
}

// Options tune a runner.
type Options struct {
	// CompactAhead compacts a full context when a run ends, so that the next prompt does not wait for it.
	CompactAhead bool
}

// attached is the agent, and what its activities pass on to each other until the next reload.
type attached struct {
	*agent.Parts
	history     history.Builder
	workDirGone bool
}

// Status is a runner at a glance.
type Status struct {
	Running, Summarizing bool
	// Queued counts the user's messages that wait.
	Queued int
}

// New returns a runner that needs Attach before it can run.
func New(hub *events.Hub, opts Options) *Runner {
	return &Runner{events: hub, opts: opts, queues: queues{events: hub}}
}

// Attach gives later activities the parts to work with.
func (r *Runner) Attach(parts *agent.Parts) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.agent = &attached{Parts: parts}
}

// Status does not wait.
func (r *Runner) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	status := Status{Queued: len(r.queues.typed().Messages)}
	if r.busy != nil {
		status.Running, status.Summarizing = r.busy.running, r.busy.summarizing.Load()
	}
	return status
}

func (r *Runner) hasQueued() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.queues.waiting) > 0
}

// Prompt gives the model a message now, or when it can take it. It calls accept ahead of a new run's first event.
func (r *Runner) Prompt(input Input, delivery protocol.Delivery, accept func(protocol.Disposition)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.busy == nil:
		accept(protocol.Started)
		r.deliver(input, delivery)
	case r.busy.running && delivery == "":
		return ErrBusy
	default:
		r.deliver(input, delivery)
		accept(protocol.Queued)
	}
	return nil
}

// Send is Prompt for a plugin, whose context ends before its session is left.
func (r *Runner) Send(ctx context.Context, message *llm.Message, delivery protocol.Delivery) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() == nil {
		r.deliver(asTyped(message), delivery)
	}
	return ctx.Err()
}

// deliver starts a run with the message, or queues it for the run that is under way or next. It needs mu.
func (r *Runner) deliver(input Input, delivery protocol.Delivery) {
	if r.busy == nil {
		r.start([]*llm.Message{input.Message})
		return
	}
	r.busy.prompted = !r.busy.running
	r.queues.add(input, delivery)
}

// Queue adds to a queue, and starts nothing.
func (r *Runner) Queue(input Input, delivery protocol.Delivery) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queues.add(input, delivery)
}

// Unqueue takes back one of the user's messages.
func (r *Runner) Unqueue(which *protocol.Unqueue) (Input, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, err := r.queues.find(which.Queue, which.ID, which.Message)
	if err != nil {
		return Input{}, err
	}
	input := r.queues.waiting[at].Input
	r.queues.remove(at, at+1)
	return input, nil
}

// EditQueued replaces one of the user's messages by what rewrite makes of it, under the runner's lock.
func (r *Runner) EditQueued(queue protocol.Delivery, id int, rewrite func(Input) (Input, error)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	at, err := r.queues.find(queue, id, "")
	if err != nil {
		return err
	}
	input, err := rewrite(r.queues.waiting[at].Input)
	if err != nil {
		return err
	}
	r.queues.waiting[at].Input = input
	r.queues.announce()
	return nil
}

// TakeQueue takes back all of the user's messages.
func (r *Runner) TakeQueue() protocol.QueuedMessages {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.queues.takeBack()
}

// ClearQueues is TakeQueue in Pi's terms.
func (r *Runner) ClearQueues() protocol.Queues {
	r.mu.Lock()
	defer r.mu.Unlock()
	cleared := r.queues.texts()
	r.queues.takeBack()
	return cleared
}

// Record adds a message that asks for no reply, as soon as it can stand between two others.
func (r *Runner) Record(message *llm.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.held, message)
	if r.busy == nil {
		r.saveHeld()
	}
}

// Drain saves what is queued as messages without a reply, since nothing else holds that text.
func (r *Runner) Drain() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.queues.takeAll(), r.held...)
	r.saveHeld()
}

// saveHeld needs mu.
func (r *Runner) saveHeld() {
	for _, message := range r.held {
		r.agent.Journal.Append(session.MessageEntry(message))
		if message.Role == llm.RoleCustom {
			r.events.Emit(&protocol.MessageStart{Message: message})
			r.events.Emit(&protocol.MessageEnd{Message: message})
		}
	}
	r.held = nil
}
