package engine

import (
	"sync/atomic"

	"archimedes/internal/agent/broker"
	"archimedes/plugin"
	"archimedes/protocol"
)

// additionsVersion is what Welcome reports.
const additionsVersion = 1

type conn struct {
	engine  *Engine
	mailbox *mailbox
	// desk is nil for a client with nobody at it.
	desk    *broker.Desk
	follows atomic.Bool
	state   *protocol.StateChanged
}

// Connect adds a client. An attended one has a person at it, who is asked the questions of this agent and of all
// its descendants.
func (e *Engine) Connect(attended bool) protocol.Conn {
	c := &conn{engine: e, mailbox: e.hub.open("")}
	if attended {
		c.desk = e.lineage.broker.Seat(c.send)
	}
	return c
}

func (c *conn) Send(id string, command protocol.Record) {
	switch command.(type) {
	case *protocol.UIResponse, *protocol.FormResponse:
		if c.desk != nil {
			c.desk.Answer(id, command) // without waiting its turn, since a command may be waiting for it
		}
		return
	}
	respond := func(data any, err error) {
		if err != nil {
			c.send(&protocol.Response{ID: id, Command: command.Type(), Error: err.Error(), Cause: err})
			return
		}
		c.send(&protocol.Response{ID: id, Command: command.Type(), Success: true, Data: data})
	}

	c.engine.commands.Lock()
	defer c.engine.commands.Unlock()
	if hello, ok := command.(*protocol.Hello); ok {
		if hello.Follow {
			c.follows.Store(true)
			c.engine.mu.Lock()
			c.engine.hub.follow(c.mailbox)
			c.engine.pushBranch(c.send, false)
			c.engine.mu.Unlock()
			c.engine.pushWorkspace(c.send)
		}
		respond(protocol.Welcome{Version: additionsVersion}, nil)
		c.upgrade(hello)
	} else if c.engine.closed {
		respond(nil, plugin.ErrGone)
	} else {
		c.engine.dispatch(id, command, respond)
	}
}

// upgrade turns the additions on, and catches the client up with what the plugins have published.
func (c *conn) upgrade(hello *protocol.Hello) {
	if c.desk != nil {
		c.desk.Upgrade(hello.Masks)
	}
	e := c.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	e.hub.upgrade(c.mailbox)
	for _, h := range e.stay.hosts {
		if h.shown.state != nil {
			c.send(&protocol.PluginState{Plugin: h.plugin.ID, State: h.shown.state})
		}
	}
}

func (c *conn) send(record protocol.Record) { c.engine.hub.send(c.mailbox, record) }

func (c *conn) Receive() []protocol.Record { return c.withState(c.engine.hub.receive(c.mailbox)) }

func (c *conn) Close() {
	if c.desk != nil {
		c.desk.Leave()
	}
	c.engine.hub.remove(c.mailbox)
}
