package acp

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/internal/provider/models"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

var errClosed = errors.New("the session is closed")

// chat is one of the editor's sessions: an engine, and what the editor has been told of it.
type chat struct {
	agent   *agent
	id      sdk.SessionId
	workDir string
	engine  Engine
	// life ends when the engine has hung up.
	life    context.Context
	lastID  atomic.Int64
	waiting sync.Map // id of a command → chan *protocol.Response
	// turn is held for a prompt, which settled wakes.
	turn    sync.Mutex
	settled chan struct{}
	// listing keeps an older list of commands from overtaking a newer one.
	listing sync.Mutex

	// mu guards the rest, and orders the updates. Its holder never waits for the engine.
	mu sync.Mutex
	// held are the updates from before the editor knew the session, which it would drop.
	held     []sdk.SessionUpdate
	released bool
	// midText says that the last update was the agent's text, which more text would join.
	midText   bool
	calls     calls
	choices   choices
	plan      []todo
	lastReply *llm.Message
	endTurn   context.CancelFunc
	// forms has what withdraws each open one.
	forms map[string]context.CancelFunc
}

func newChat(a *agent, header session.Header, engine Engine) *chat {
	life, end := context.WithCancel(context.Background())
	c := &chat{
		agent: a, id: sdk.SessionId(header.ID), workDir: header.WorkDir, engine: engine,
		life: life, settled: make(chan struct{}, 1),
		calls: calls{workDir: header.WorkDir, uses: map[string]int{}}, endTurn: func() {}, forms: map[string]context.CancelFunc{},
	}
	go func() {
		defer end()
		c.receive()
	}()
	return c
}

// greet learns what the response to an opening needs.
func (c *chat) greet(ctx context.Context) error {
	// No editor promises to mask a secret, so none is asked for.
	if _, err := c.ask(ctx, &protocol.Hello{Masks: false}); err != nil {
		return err
	}
	now, err := c.readChoices(ctx)
	if err != nil {
		return err
	}
	if now.model == "" {
		return models.ErrNoModel
	}
	c.listCommands()
	return nil
}

func (c *chat) receive() {
	for records := c.engine.Conn.Receive(); records != nil; records = c.engine.Conn.Receive() {
		c.mu.Lock()
		for _, record := range records {
			if response, ok := record.(*protocol.Response); !ok {
				c.follow(record)
			} else if waiter, ok := c.waiting.LoadAndDelete(response.ID); ok {
				waiter.(chan *protocol.Response) <- response
			}
		}
		c.mu.Unlock()
	}
}

// ask waits for a command's outcome, by when the events before it have been passed on. The command goes on if ctx ends.
func (c *chat) ask(ctx context.Context, command protocol.Record) (any, error) {
	id, responses := strconv.FormatInt(c.lastID.Add(1), 10), make(chan *protocol.Response, 1)
	c.waiting.Store(id, responses)
	c.engine.Conn.Send(id, command)
	select {
	case response := <-responses:
		if !response.Success {
			return nil, cmp.Or(response.Cause, errors.New(response.Error))
		}
		return response.Data, nil
	case <-c.life.Done():
		return nil, errClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// fetch is ask for data of a known type.
func fetch[T any](ctx context.Context, c *chat, command protocol.Record) (T, error) {
	data, err := c.ask(ctx, command)
	value, _ := data.(T)
	return value, err
}

// release sends the updates that were held, and lets later ones through.
func (c *chat) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, update := range c.held {
		c.write(update)
	}
	c.held, c.released = nil, true
}

// update is for a caller that holds mu.
func (c *chat) update(update sdk.SessionUpdate) {
	if c.released {
		c.write(update)
	} else {
		c.held = append(c.held, update)
	}
}

// tell is update for a caller that does not hold mu.
func (c *chat) tell(update sdk.SessionUpdate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.update(update)
}

func (c *chat) write(update sdk.SessionUpdate) {
	// It fails only when the editor has gone, and then the input ends too.
	_ = c.agent.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: c.id, Update: update})
}
