package calls

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"archimedes/internal/sys/jsonx"
)

// cancelPatience is how long a call that has been cancelled may take to end.
const cancelPatience = 10 * time.Second

// Client is the calling end of a line. It is safe for concurrent use.
type Client struct {
	line Line
	life context.Context

	mu     sync.Mutex
	lastID int
	open   map[int]*openCall
}

type openCall struct {
	replies chan received
	// left is closed when the caller takes no more replies.
	left chan struct{}
}

// received is a Reply as it is read.
type received struct {
	ID     int         `json:"id"`
	Item   jsonx.Value `json:"item"`
	Result jsonx.Value `json:"result"`
	Error  *Error      `json:"error"`
}

// NewClient reads a line until that fails.
func NewClient(line Line) *Client {
	life, end := context.WithCancelCause(context.Background())
	c := &Client{line: line, life: life, open: map[int]*openCall{}}
	go func() { end(c.read()) }()
	return c
}

// Life ends with the line, for the cause with which all calls fail from then on.
func (c *Client) Life() context.Context { return c.life }

func (c *Client) read() error {
	for {
		message, err := c.line.Read(c.life)
		if err != nil {
			return err
		}
		var reply received
		if jsonx.Unmarshal(message, &reply) != nil {
			return errors.New("it sent something that is no reply")
		}
		c.mu.Lock()
		call := c.open[reply.ID]
		c.mu.Unlock()
		if call != nil {
			select {
			case call.replies <- reply:
			case <-call.left:
			}
		}
	}
}

// Call returns the result of a method.
func Call[R any](ctx context.Context, c *Client, method string, params any) (result R, err error) {
	raw, err := c.call(ctx, method, params, func(jsonx.Value) error { return errors.New(method + " is no stream") })
	if err == nil && len(raw) > 0 {
		err = jsonx.Unmarshal(raw, &result)
	}
	return result, err
}

// Notify calls a method that has no reply, and returns once the line has taken the call.
func Notify(line Line, method string, params any) error {
	encoded, err := jsonx.Marshal(params)
	if err != nil {
		return err
	}
	return line.Write(context.Background(), jsonx.MustMarshal(Request{Method: method, Params: encoded}))
}

// Follow hands over the items of a stream, on the caller's goroutine, until it ends or each fails.
func Follow[I any](ctx context.Context, c *Client, method string, params any, each func(I) error) error {
	_, err := c.call(ctx, method, params, func(raw jsonx.Value) error {
		var item I
		if err := jsonx.Unmarshal(raw, &item); err != nil {
			return err
		}
		return each(item)
	})
	return err
}

// call passes the end of ctx on, and lets the method say how it ended.
func (c *Client) call(ctx context.Context, method string, params any, each func(jsonx.Value) error) (jsonx.Value, error) {
	encoded, err := jsonx.Marshal(params)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	id, call := c.begin()
	defer c.end(id)
	c.send(Request{ID: id, Method: method, Params: encoded})
	cancelled, impatient := ctx.Done(), (<-chan time.Time)(nil)
	for {
		select {
		case reply := <-call.replies:
			if reply.Error != nil {
				return nil, reply.Error
			} else if reply.Item == nil {
				return reply.Result, nil
			}
			if err := each(reply.Item); err != nil {
				go c.send(Request{ID: id}) // the other end may not read until its items have been taken
				return nil, err
			}
		case <-cancelled:
			go c.send(Request{ID: id})
			cancelled, impatient = nil, time.After(cancelPatience)
		case <-impatient:
			return nil, ctx.Err()
		case <-c.life.Done():
			return nil, context.Cause(c.life)
		}
	}
}

// send leaves a line's failure to the reader, which knows more of the cause.
func (c *Client) send(request Request) { _ = c.line.Write(c.life, jsonx.MustMarshal(request)) }

func (c *Client) begin() (int, *openCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.open[c.lastID] = &openCall{replies: make(chan received), left: make(chan struct{})}
	return c.lastID, c.open[c.lastID]
}

func (c *Client) end(id int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.open[id].left)
	delete(c.open, id)
}
