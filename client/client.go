// Package client drives an agent over a [protocol.Conn]. The terminal, Studio, ACP and print mode are all built on it.
//
// A [Client] sends commands and matches the responses to them. The type of a result follows from the command:
//
//	c := client.New(conn, client.Options{})
//	defer c.Close()
//	reply, err := c.Prompt(ctx, &protocol.Prompt{Message: "What does this project do?"})
//	stats, err := client.Call(ctx, c, &protocol.GetSessionStats{})
//
// A program that shows the agent at work sends [protocol.Hello] with Follow set, and passes each record to a
// [Transcript] and a [Status]. The agent then keeps both current, and nothing has to be asked for again.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
)

// ErrClosed is the error of a command that the connection did not outlast.
var ErrClosed = errors.New("the connection to the agent is closed")

// Options say where a client's records go. Both functions may be nil.
type Options struct {
	// OnRecord gets every event and response, in order. A response comes here just before its caller hears of it.
	OnRecord func(protocol.Record)
	// Dispatch chooses where OnRecord and the callbacks of Go run. It is given each batch of records that arrives, and
	// must call deliver once for each, in order: under a lock, for example, or on a UI's goroutine. No more records
	// are taken until it returns. By default they are delivered on a goroutine of the client's.
	Dispatch func(batch []protocol.Record, deliver func())
}

// Client is safe for concurrent use. Commands take effect in the order of the calls. OnRecord and callbacks may use
// Go and Answer, but nothing that waits for a response, since they would be holding it up.
type Client struct {
	conn protocol.Conn
	opts Options
	done chan struct{}

	mu     sync.Mutex
	lastID int
	// pending has the callback of each command that awaits its response. It is nil once the connection has closed.
	pending map[string]func(data any, err error)
	// lastSent is closed when the latest command has been handed over, and settled when the agent next settles.
	lastSent  chan struct{}
	settled   chan struct{}
	lastReply *llm.Message
}

// New starts to receive from conn, until either side closes it.
func New(conn protocol.Conn, opts Options) *Client {
	if opts.OnRecord == nil {
		opts.OnRecord = func(protocol.Record) {}
	}
	if opts.Dispatch == nil {
		opts.Dispatch = func(_ []protocol.Record, deliver func()) { deliver() }
	}
	c := &Client{
		conn: conn, opts: opts, done: make(chan struct{}), pending: map[string]func(any, error){},
		lastSent: make(chan struct{}), settled: make(chan struct{}),
	}
	close(c.lastSent)
	go c.receive()
	return c
}

// Close hangs up, and does not wait. The agent carries on.
func (c *Client) Close() { c.conn.Close() }

// Done is closed once the connection is, and all its records have been dispatched.
func (c *Client) Done() <-chan struct{} { return c.done }

// Pending counts the commands that await their response.
func (c *Client) Pending() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pending)
}

// Call sends a command and waits for its result, by when all earlier records have been delivered. If ctx ends first,
// the command goes on. The error of an agent in this process is the original, so errors.Is works on it.
func Call[R any](ctx context.Context, c *Client, command protocol.Command[R]) (R, error) {
	return resultAs[R](c.Do(ctx, command))
}

// Go sends a command without waiting, and returns its id. then, unless it is nil, runs once and in order with the
// events; see Options.Dispatch.
func Go[R any](c *Client, command protocol.Command[R], then func(R, error)) (id string) {
	id, send := c.prepare(command, func(data any, err error) {
		if then != nil {
			then(resultAs[R](data, err))
		}
	})
	go send()
	return id
}

// Do is Call for a command whose type is not known until the program runs.
func (c *Client) Do(ctx context.Context, command protocol.Record) (data any, err error) {
	type outcome struct {
		data any
		err  error
	}
	answered := make(chan outcome, 1)
	_, send := c.prepare(command, func(data any, err error) { answered <- outcome{data, err} })
	go send() // an agent in this process takes some commands, such as Abort, only when they are done
	select {
	case got := <-answered:
		return got.data, got.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Answer answers the form with that id. It overtakes any commands, since one of them may be waiting for it.
func (c *Client) Answer(formID string, answers protocol.Answers) {
	c.conn.Send(formID, &protocol.FormResponse{Answers: answers})
}

// prepare gives a command its id and its place in the order. send waits for the commands before it to be handed over.
func (c *Client) prepare(command protocol.Record, then func(any, error)) (id string, send func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	id = strconv.Itoa(c.lastID)
	previous, sent := c.lastSent, make(chan struct{})
	c.lastSent = sent
	closed := c.pending == nil
	if !closed {
		c.pending[id] = then
	}
	return id, func() {
		defer close(sent)
		<-previous
		if closed {
			<-c.done
			c.opts.Dispatch(nil, func() { then(nil, ErrClosed) })
			return
		}
		c.conn.Send(id, command)
	}
}

func (c *Client) receive() {
	defer close(c.done)
	for batch := c.conn.Receive(); batch != nil; batch = c.conn.Receive() {
		c.opts.Dispatch(batch, func() {
			for _, record := range batch {
				c.deliver(record)
			}
		})
	}
	c.opts.Dispatch(nil, c.failPending)
}

func (c *Client) deliver(record protocol.Record) {
	c.opts.OnRecord(record)
	switch record := record.(type) {
	case *protocol.Response:
		c.respond(record)
	case *protocol.MessageEnd, *protocol.AgentSettled:
		c.trackRun(record)
	}
}

func (c *Client) respond(response *protocol.Response) {
	c.mu.Lock()
	then := c.pending[response.ID]
	delete(c.pending, response.ID)
	c.mu.Unlock()
	switch {
	case then == nil:
	case response.Success:
		then(response.Data, nil)
	default:
		then(nil, cmp.Or(response.Cause, errors.New(response.Error)))
	}
}

func (c *Client) failPending() {
	c.mu.Lock()
	pending := c.pending
	c.pending = nil
	c.mu.Unlock()
	for _, then := range pending {
		then(nil, ErrClosed)
	}
}

// resultAs also reads data that is still JSON, as that of an agent in another process is.
func resultAs[R any](data any, failure error) (result R, err error) {
	if failure != nil || data == nil {
		return result, failure
	}
	if typed, ok := data.(R); ok {
		return typed, nil
	}
	if raw, ok := data.(jsonx.Value); ok {
		err = jsonx.Unmarshal(raw, &result)
		return result, err
	}
	return result, fmt.Errorf("the response holds a %T, not a %T", data, result)
}
