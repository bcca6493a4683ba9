package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"archimedes/internal/sys/tasks"
	"archimedes/plugin"
	"archimedes/protocol"
)

// reply sends a command's one response. It does not wait.
type reply func(data any, err error)

// call is a command on its way.
type call struct {
	id      string
	command protocol.Record
	reply   reply
	// unscreened is the command as it was sent, if the plugins may have changed it.
	unscreened protocol.Record
	// from is the load whose plugin sent it, and nil for a client.
	from *Load
	// wanted, if set, ends at an Abort that overtakes the call.
	wanted context.Context
}

var errAborted = errors.New("aborted before the plugins had let it through")

// screeningKey marks the context of the handlers that screen a command. No reload or change of session waits for them.
type screeningKey struct{}

// route says how one type of command is served.
type route struct {
	// serve begins the command, under the router's lock. One that takes long replies later.
	serve func(*Load, call)
	// screen, if set, first shows the command to the plugins, outside the lock. It returns the command to serve, or
	// nil once it has replied.
	screen func(context.Context, *Load, call) protocol.Record
	// waitsFor names the hook of screen, if its handlers may wait.
	waitsFor string
	// needsPlugins says that a client's command waits until the plugins have started.
	needsPlugins bool
	// unloads says that the command ends the plugins.
	unloads bool
	// conditional says that it works only at some times, so that plugins are not promised it.
	conditional bool
}

// router lets one command at a time begin, whichever client or plugin sent it.
//
// No plugin's handler runs under its lock, so a handler may ask the person and send commands of its own. Clients'
// commands that wait for handlers do so in a queue, which keeps prompts in order and lets other commands pass.
type router struct {
	current  func() *Load
	routes   map[reflect.Type]*route
	screened tasks.Queue
	life     context.Context
	end      context.CancelFunc
	// unaborted is cancelled and replaced at each client's Abort.
	unaborted atomic.Pointer[tasks.Group]
	// early waits for the responses to the commands that came while the plugins were starting.
	early tasks.Queue

	mu     sync.Mutex
	closed bool
}

func newRouter(current func() *Load) *router {
	r := &router{current: current, routes: map[reflect.Type]*route{}}
	r.life, r.end = context.WithCancel(context.WithValue(context.Background(), screeningKey{}, true))
	r.unaborted.Store(tasks.NewGroup())
	handleLater(r, func(_ *Load, line *protocol.Unreadable, c call) { c.reply(nil, line.Reason) })
	return r
}

// handleLater adds the route of a command that replies by itself.
func handleLater[C protocol.Record](r *router, serve func(*Load, C, call)) *route {
	added := &route{serve: func(load *Load, c call) { serve(load, c.command.(C), c) }}
	r.routes[reflect.TypeFor[C]()] = added
	return added
}

// handle adds the route of a command that is done at once.
func handle[C protocol.Command[R], R any](r *router, serve func(*Load, C) (R, error)) *route {
	return handleLater(r, func(load *Load, command C, c call) { c.reply(serve(load, command)) })
}

// answer is handle for a command that cannot fail.
func answer[C protocol.Command[R], R any](r *router, serve func(*Load, C) R) *route {
	return handleLater(r, func(load *Load, command C, c call) { c.reply(serve(load, command), nil) })
}

// perform is handle for a command without data.
func perform[C protocol.Command[protocol.None]](r *router, serve func(*Load, C) error) *route {
	return handleLater(r, func(load *Load, command C, c call) { c.reply(nil, serve(load, command)) })
}

// send takes a client's command. It waits for no handler that may wait, and an Abort fails the commands that do.
func (r *router) send(c call) {
	if is[*protocol.Abort](c.command) || is[*protocol.Stop](c.command) {
		r.unaborted.Swap(tasks.NewGroup()).Cancel() // or a prompt from before it would start a run after it
	}
	if !r.mustQueue(r.routes[reflect.TypeOf(c.command)]) {
		r.run(r.life, c)
		return
	}
	if r.current().starting() {
		reply, answered := c.reply, make(chan struct{})
		c.reply = func(data any, err error) {
			reply(data, err)
			close(answered)
		}
		r.early.Add(func() { <-answered })
	}
	unaborted := r.unaborted.Load()
	c.wanted = unaborted.Context()
	r.screened.Add(func() {
		ctx, cancel := unaborted.Bind(r.life)
		defer cancel()
		r.run(ctx, c)
	})
}

func (r *router) serves(command protocol.Record) bool {
	route := r.routes[reflect.TypeOf(command)]
	return route != nil && !route.conditional
}

func (r *router) mustQueue(route *route) bool {
	load := r.current()
	if route == nil || load == nil {
		return false
	}
	return route.needsPlugins && load.starting() ||
		route.screen != nil && (r.screened.Busy() || load.Hooks.Has(route.waitsFor))
}

// do carries out a plugin's command, and waits for its outcome. It passes the queue, in which the plugin's own handler
// may be first.
func (r *router) do(ctx context.Context, from *Load, command protocol.Record) (any, error) {
	if from.ending.Load() {
		return nil, plugin.ErrGone
	}
	// Whoever unloads the plugin holds the lock and waits for its goroutines, whatever context they have passed.
	gone := from.Tasks.Context().Done()
	if ctx.Value(screeningKey{}) != nil {
		gone = nil
	}
	if route := r.routes[reflect.TypeOf(command)]; route != nil && route.unloads {
		// The command ends the task's context and waits for the task, which must then still get the outcome.
		if reattach := tasks.Detach(ctx); reattach != nil {
			defer reattach()
			ctx = context.WithoutCancel(ctx)
			gone = nil
		}
	}
	type outcome struct {
		data any
		err  error
	}
	outcomes := make(chan outcome, 1)
	report := func(data any, err error) { outcomes <- outcome{data, err} }
	go r.run(r.life, call{command: command, from: from, reply: report})
	select {
	case o := <-outcomes:
		return o.data, o.err
	case <-ctx.Done(): // the command may be waiting for the run that ctx belongs to
		return nil, ctx.Err()
	case <-gone:
		return nil, plugin.ErrGone
	}
}

func (r *router) run(ctx context.Context, c call) {
	route := r.routes[reflect.TypeOf(c.command)]
	load := r.current()
	switch {
	case route == nil:
		c.reply(nil, fmt.Errorf("%s is not a command", c.command.Type()))
		return
	case load == nil:
		c.reply(nil, errors.New("the agent has not started"))
		return
	case route.needsPlugins && c.from == nil:
		load = r.started(ctx)
	}
	if route.screen != nil && (c.from == nil || c.from == load) {
		c.unscreened = c.command
		c.command = route.screen(ctx, load, c)
		if c.command == nil {
			return
		}
	}
	r.begin(c, route.serve)
}

// started waits for the plugins to start, which may reload as they do.
func (r *router) started(ctx context.Context) *Load {
	for {
		load := r.current()
		load.AwaitStart(ctx)
		if load == r.current() {
			return load
		}
	}
}

// begin serves a call in its turn.
func (r *router) begin(c call, serve func(*Load, call)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch load := r.current(); {
	case r.closed || c.from != nil && c.from != load:
		c.reply(nil, plugin.ErrGone)
	case c.wanted != nil && c.wanted.Err() != nil:
		c.reply(nil, errAborted)
	default:
		serve(load, c)
	}
}

// exclusively does work in a command's place.
func (r *router) exclusively(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	work()
}

// close calls last in a command's place, if this is the first time, and returns once every command has been refused
// that was waiting for a handler.
func (r *router) close(last func()) {
	r.exclusively(func() {
		r.end() // under the lock, so that no command which this releases from its handler can begin
		if !r.closed {
			r.closed = true
			last()
		}
	})
	r.screened.Wait()
}
