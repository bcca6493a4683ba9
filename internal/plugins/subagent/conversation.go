package subagent

import (
	"cmp"
	"errors"
	"sync"

	"archimedes/client"
	"archimedes/llm"
	"archimedes/protocol"
)

var errNoAnswer = errors.New("it ended without an answer")

// conversation sends a child its prompts, and tells when the child has nothing left to do.
type conversation struct {
	// closed is closed when it takes no more prompts.
	closed chan struct{}

	mu sync.Mutex
	// client is nil until the child has started. Prompts wait in inbox until then.
	client *client.Client
	inbox  []*protocol.Prompt
	// unanswered counts the prompts that the child has yet to accept, and expected the results that it is to be sent.
	unanswered, expected int
	busy                 bool
	// failure is that of the last reply, and outcome is set as it closes.
	failure, outcome error
}

func newConversation(first *protocol.Prompt) *conversation {
	return &conversation{closed: make(chan struct{}), inbox: []*protocol.Prompt{first}}
}

// start sends what has waited. observe gets the child's records before they can close the conversation.
func (c *conversation) start(conn protocol.Conn, observe func([]protocol.Record)) *client.Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.client = client.New(conn, client.Options{
		OnRecord: c.track,
		Dispatch: func(batch []protocol.Record, deliver func()) {
			if err := safely(func() error { observe(batch); return nil }); err != nil {
				_ = c.close(err) // the driver asks for the outcome
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			deliver()
			c.closeIfDone()
		},
	})
	for _, prompt := range c.inbox {
		c.prompt(prompt)
	}
	c.inbox = nil
	return c.client
}

// send reports false if it comes too late.
func (c *conversation) send(prompt *protocol.Prompt) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed() {
		return false
	}
	c.prompt(prompt)
	return true
}

// expect keeps the conversation open until a call of fulfil.
func (c *conversation) expect() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected++
}

// fulfil sends the results that were expected, unless the child has fetched them all and they are "".
func (c *conversation) fulfil(results string) {
	if results != "" {
		c.send(&protocol.Prompt{Message: results, StreamingBehavior: protocol.AsSteer})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected--
	c.closeIfDone()
}

// close returns the outcome, which is the given one unless it had closed already.
func (c *conversation) close(outcome error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeWith(outcome)
	return c.outcome
}

func (c *conversation) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// The rest need mu.

func (c *conversation) prompt(prompt *protocol.Prompt) {
	if c.client == nil {
		c.inbox = append(c.inbox, prompt)
		return
	}
	c.unanswered++
	client.Go(c.client, prompt, func(_ protocol.Accepted, err error) {
		switch {
		case errors.Is(err, client.ErrClosed):
			return
		case err != nil:
			c.failure = err
		default:
			c.busy = true
		}
		c.unanswered--
	})
}

func (c *conversation) track(event protocol.Record) {
	switch event := event.(type) {
	case *protocol.AgentStart:
		c.busy = true
	case *protocol.AgentSettled:
		c.busy = false
	case *protocol.MessageEnd:
		if event.Message.Role == llm.RoleAssistant {
			c.failure = failureOf(event.Message)
		}
	}
}

func (c *conversation) closeIfDone() {
	if !c.busy && c.unanswered == 0 && c.expected == 0 {
		c.closeWith(c.failure)
	}
}

func (c *conversation) closeWith(outcome error) {
	if !c.isClosed() {
		c.outcome = outcome
		close(c.closed)
	}
}

func failureOf(reply *llm.Message) error {
	switch {
	case reply.Failed():
		return errors.New(cmp.Or(reply.ErrorMessage, "its request failed"))
	case reply.StopReason == llm.StopLength:
		return errors.New("its answer reached the model's output limit")
	}
	return nil
}
