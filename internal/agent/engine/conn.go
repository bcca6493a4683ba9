package engine

import (
	"errors"
	"reflect"
	"slices"
	"sync/atomic"

	"archimedes/internal/agent/broker"
	"archimedes/internal/agent/compaction"
	"archimedes/internal/agent/events"
	"archimedes/protocol"
)

// additionsVersion is what Welcome reports.
const additionsVersion = 1

type conn struct {
	engine  *Engine
	mailbox *events.Mailbox
	// person is nil for a client with nobody at it.
	person  *broker.Client
	follows atomic.Bool
	// state is the last that Receive passed on.
	state *protocol.StateChanged
}

// Connect adds a client. An attended one has a person at it, who is asked the questions of this agent and of all
// its descendants.
func (e *Engine) Connect(attended bool) protocol.Conn {
	c := &conn{engine: e, mailbox: e.role.Events.Connect(upTo(plain))}
	if attended {
		c.person = e.place.broker.Connect(c.mailbox.Put)
	}
	return c
}

func (c *conn) Send(id string, command protocol.Record) {
	sent := call{id: id, command: command, reply: func(data any, err error) {
		response := &protocol.Response{ID: id, Command: command.Type(), Success: err == nil, Data: data, Cause: err}
		if err != nil {
			response.Data, response.Error = nil, err.Error()
		}
		c.mailbox.Put(response)
	}}
	switch command.(type) {
	case *protocol.UIResponse, *protocol.FormResponse:
		if c.person != nil {
			c.person.Answer(id, command) // without waiting its turn, since a command may be waiting for it
		}
	case *protocol.Hello:
		c.engine.router.begin(sent, c.greet)
	default:
		c.engine.router.send(sent)
	}
}

// greet turns the additions on, and catches the client up.
func (c *conn) greet(load *Load, sent call) {
	if load == nil {
		sent.reply(nil, errors.New("the agent has not started"))
		return
	}
	hello, wanted := sent.command.(*protocol.Hello), additions
	if hello.Follow {
		wanted = following
		c.follows.Store(true)
		c.mailbox.SetFilter(upTo(wanted))
		running := c.engine.role.Runner.Status().Running
		c.mailbox.Put(&protocol.BranchLoaded{Entries: load.Journal.Branch().Entries, Running: running})
		load.announce(c.mailbox.Put)
	}
	sent.reply(protocol.Welcome{Version: additionsVersion}, nil)
	if c.person != nil {
		c.person.Upgrade(hello.Masks)
	}
	load.Plugins.Replay(func() { c.mailbox.SetFilter(upTo(wanted)) }, c.mailbox.Put)
}

// Receive gives a following client the state, ahead of any response, if it has changed. The state is read here, and
// not where it changes, so that it is read once for a batch.
func (c *conn) Receive() []protocol.Record {
	records := c.mailbox.Receive()
	if !c.follows.Load() || !slices.ContainsFunc(records, mayChangeState) {
		return records
	}
	records = slices.DeleteFunc(records, is[*protocol.StateChanged])
	load := c.engine.Current()
	state := &protocol.StateChanged{State: c.engine.state(load), Stats: load.stats()}
	compaction.FillUsage(state.Stats.ContextUsage, func() protocol.ContextParts {
		parts, _ := contextParts(load, nil) // there is a usage, and so a model
		return parts
	})
	if len(records) > 0 && reflect.DeepEqual(state, c.state) {
		return records
	}
	c.state = state
	at := slices.IndexFunc(records, is[*protocol.Response])
	if at < 0 {
		at = len(records)
	}
	return slices.Insert(records, at, protocol.Record(state))
}

func (c *conn) Close() {
	if c.person != nil {
		c.person.Close()
	}
	c.mailbox.Close()
}

// tier is how much of the protocol a client has asked for.
type tier int

const (
	plain tier = iota
	additions
	following
)

func upTo(wanted tier) events.Filter {
	return func(event protocol.Record) bool { return tierOf(event) <= wanted }
}

// tierOf passes warnings to all, since a front end has other places for them than the protocol.
func tierOf(event protocol.Record) tier {
	switch event.(type) {
	case *protocol.PluginState, *protocol.PluginNews, *protocol.Navigated, *protocol.Charged, *protocol.CommandsChanged,
		*protocol.QueueChanged, *protocol.ToolHeld:
		return additions
	case *protocol.StateChanged, *protocol.WorkspaceChanged, *protocol.BranchLoaded, *protocol.CommandsListed:
		return following
	}
	return plain
}

func mayChangeState(record protocol.Record) bool {
	switch record.(type) {
	case *protocol.MessageUpdate, *protocol.ToolUpdate, *protocol.BashUpdate:
		return false
	}
	return true
}

func is[T protocol.Record](record protocol.Record) bool {
	_, ok := record.(T)
	return ok
}
