package calls

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

const (
	// MaxMessageSize is for a Line to enforce on what it reads.
	MaxMessageSize = 64 << 20
	maxOpenCalls   = 1024
)

// Line carries one page's messages. Write may be called from several goroutines at once.
type Line interface {
	Read(ctx context.Context) ([]byte, error)
	Write(ctx context.Context, message []byte) error
}

// Request begins a call or, without a method, cancels the one with its id.
type Request struct {
	ID     int         `json:"id"`
	Method string      `json:"method,omitzero"`
	Params jsonx.Value `json:"params,omitzero"`
}

// Reply is an item of a stream, or else ends a call with its result or error.
type Reply struct {
	ID     int    `json:"id"`
	Item   any    `json:"item,omitzero"`
	Result any    `json:"result,omitzero"`
	Error  *Error `json:"error,omitzero"`
}

// Serve answers a page until its line fails. It then cancels the page's calls and waits for them.
func (t Table) Serve(ctx context.Context, line Line) error {
	p := &page{table: t, line: line, open: map[int]context.CancelFunc{}}
	defer p.calls.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	for {
		message, err := line.Read(ctx)
		if err != nil {
			return err
		}
		var request Request
		if jsonx.Unmarshal(message, &request) != nil {
			return errors.New("a message is no request")
		}
		if method := t[request.Method]; method.isNotification {
			_, _ = method.call(ctx, request.Params, nil) // nobody waits to hear of it
		} else if err := p.begin(ctx, request); err != nil {
			_ = p.send(ctx, Reply{ID: request.ID, Error: describe(err)})
		}
		p.inOrder.Wait()
	}
}

type page struct {
	table Table
	line  Line
	calls sync.WaitGroup
	// inOrder counts the call that later ones wait for.
	inOrder sync.WaitGroup

	mu   sync.Mutex
	open map[int]context.CancelFunc
}

func (p *page) begin(ctx context.Context, request Request) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	method, known := p.table[request.Method]
	switch cancel := p.open[request.ID]; {
	case request.Method == "":
		if cancel != nil {
			cancel()
		}
		return nil
	case !known:
		return fmt.Errorf("there is no method %q", request.Method)
	case cancel != nil:
		return fmt.Errorf("call %d is still open", request.ID)
	case len(p.open) >= maxOpenCalls:
		return fmt.Errorf("more than %d calls are open", maxOpenCalls)
	}
	callCtx, cancel := context.WithCancel(ctx)
	p.open[request.ID] = cancel
	if method.inOrder {
		p.inOrder.Add(1)
	}
	p.calls.Go(func() {
		// Writes take the page's context: one that is broken off would take the line with it.
		result, err := method.call(callCtx, request.Params, func(item any) error {
			return p.send(ctx, Reply{ID: request.ID, Item: item})
		})
		p.end(request.ID)
		if method.inOrder {
			p.inOrder.Done()
		}
		if err == nil {
			err = p.send(ctx, Reply{ID: request.ID, Result: result})
		}
		if err != nil {
			_ = p.send(ctx, Reply{ID: request.ID, Error: describe(err)})
		}
	})
	return nil
}

func (p *page) end(id int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[id]()
	delete(p.open, id)
}

func (p *page) send(ctx context.Context, reply Reply) error {
	if ctx.Err() != nil {
		return ctx.Err() // a page must not take the end of its line for that of a stream
	}
	message, err := jsonx.Marshal(reply)
	if err != nil {
		return err
	}
	return p.line.Write(ctx, message)
}

// call keeps a panic from ending the runs of every session.
func (m Method) call(ctx context.Context, params jsonx.Value, send func(any) error) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return m.run(ctx, params, send)
}

func describe(err error) *Error {
	described := &Error{Message: err.Error()}
	if coded, ok := errors.AsType[*Error](err); ok {
		described.Code = coded.Code
	}
	// One that has been wrapped has other words round it.
	if own, ok := errors.AsType[*i18n.Error](err); ok && len(own.Args) > 0 && own.Text == described.Message {
		described.Parts = &own.Message
	}
	return described
}
