package node

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/tasks"
)

const (
	// mark starts each of the host's lines. Anything else is the output of a program that an extension has started.
	mark        = "\x1earchimedes\x1e"
	maxLineSize = 128 << 20
	// grace is how long a call that is cancelled may take to end by itself.
	grace = 500 * time.Millisecond
	// patience is the time after which a call counts as slow.
	patience = 10 * time.Second
)

// message is any line, in either direction. See src/link.ts.
type message struct {
	ID        int         `json:"id,omitzero"`
	Method    string      `json:"method,omitzero"`
	Params    jsonx.Value `json:"params,omitzero"`
	Result    jsonx.Value `json:"result,omitzero"`
	Error     string      `json:"error,omitzero"`
	Cancel    int         `json:"cancel,omitzero"`
	Of        int         `json:"of,omitzero"`
	Item      jsonx.Value `json:"item,omitzero"`
	Extension string      `json:"extension,omitzero"`
}

// Request is a call of one of the host's methods.
type Request struct {
	Method string
	Params any
	// OnItem, if set, gets the pieces that come before the result. It must not wait.
	OnItem func(jsonx.Value)
	// OnSlow, if set, is told every ten seconds which extension the call waits for, or "".
	OnSlow func(extension string)
}

// Incoming is a call of the host's.
type Incoming struct {
	// Context ends if the host withdraws the call.
	Context context.Context
	Method  string
	Params  jsonx.Value
	// Reply may be called from any goroutine, and does nothing if the host expects no reply.
	Reply func(result any, err error)
}

// EndedError is the error of every call once the host has ended.
type EndedError struct {
	// Extension is the one that was running, or "".
	Extension string
	How       string
	// Stopped says that we ended it.
	Stopped bool
}

func (e *EndedError) Error() string {
	if e.Extension == "" || e.Stopped {
		return "the extensions' process has ended (" + e.How + ")"
	}
	return "the extension " + e.Extension + " has ended the extensions' process (" + e.How + ")"
}

type call struct {
	Request
	done      func(jsonx.Value, error)
	extension string
}

// Process is a running host. It is safe for concurrent use.
type Process struct {
	service *shell.Service
	writes  tasks.Queue
	// stalled is set when a call has outlasted its grace, until the next reply. Others then get none.
	stalled atomic.Bool
	stopped atomic.Bool

	mu      sync.Mutex
	lastID  int
	waiting map[int]*call
	served  map[int]context.CancelFunc
	culprit string
	ended   error
}

// Listener hears the host, in order, on one goroutine that must not wait.
type Listener interface {
	Serve(Incoming)
	// Ended is not called after Stop.
	Ended(error)
}

// Start runs what Command has returned. What the extensions print goes to stderr.
func Start(args []string, dir string, env environ.Env, stderr io.Writer, listener Listener) (*Process, error) {
	service, err := shell.StartService(args, dir, env, stderr)
	if err != nil {
		return nil, err
	}
	p := &Process{service: service, waiting: map[int]*call{}, served: map[int]context.CancelFunc{}}
	go func() {
		// A program that it has left behind may hold the pipe open.
		<-service.Exited
		time.AfterFunc(grace, service.Stop)
	}()
	go func() { p.end(p.read(listener), listener) }()
	return p, nil
}

// Stop ends the host and all that it has started.
func (p *Process) Stop() {
	p.stopped.Store(true)
	p.service.Stop()
}

// Usable reports whether the host runs and answers.
func (p *Process) Usable() bool {
	if p.stalled.Load() { // perhaps only that call hangs
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		return p.Call(ctx, Request{Method: "ping"}, nil) == nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended == nil
}

func (p *Process) send(m message) {
	line := append(jsonx.MustMarshal(m), '\n')
	p.writes.Add(func() { _, _ = p.service.Input.Write(line) }) // read notices that the host has gone
}

// Tell calls a method, and wants no reply.
func (p *Process) Tell(method string, params any) {
	p.send(message{Method: method, Params: jsonx.MustMarshal(params)})
}

// Go calls a method without waiting. done must not wait either.
func (p *Process) Go(request Request, done func(jsonx.Value, error)) (id int) {
	p.mu.Lock()
	p.lastID++
	id, ended := p.lastID, p.ended
	if ended == nil {
		p.waiting[id] = &call{Request: request, done: done}
	}
	p.mu.Unlock()
	if ended != nil {
		done(nil, ended)
		return id
	}
	p.send(message{ID: id, Method: request.Method, Params: jsonx.MustMarshal(request.Params)})
	return id
}

// Call waits for a method, and decodes its result into result, unless either is nil.
func (p *Process) Call(ctx context.Context, request Request, result any) error {
	var value jsonx.Value
	outcome := make(chan error, 1)
	id := p.Go(request, func(got jsonx.Value, err error) {
		value = got
		outcome <- err
	})
	slow, cancelled := time.NewTicker(patience), ctx.Done()
	defer slow.Stop()
	for overdue := (<-chan time.Time)(nil); ; {
		select {
		case err := <-outcome:
			if err != nil || result == nil || value == nil {
				return err
			}
			return jsonx.Unmarshal(value, result)
		case <-slow.C:
			if request.OnSlow != nil {
				request.OnSlow(p.Working(id))
			}
		case <-cancelled:
			p.send(message{Cancel: id})
			cancelled, overdue = nil, time.After(grace)
			if p.stalled.Load() {
				overdue = time.After(0)
			}
		case <-overdue:
			p.stalled.Store(true)
			p.take(id)
			return context.Cause(ctx)
		}
	}
}

// Working names the extension that a call waits for, or is "".
func (p *Process) Working(id int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.waiting[id]; c != nil {
		return c.extension
	}
	return ""
}

func (p *Process) take(id int) *call {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.waiting[id]
	delete(p.waiting, id)
	return c
}
