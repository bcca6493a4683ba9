package chats

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"

	"archimedes/internal/front/studio/calls"
	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/transcript"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// chat is an engine that stays in one session, and what is known of it.
type chat struct {
	id     string
	engine home.Engine
	drafts *drafts.Store
	// changes wakes its pages, and listed those that list it.
	changes calls.Changes
	listed  *calls.Changes
	// used is set once it has been given something to do. visitors is guarded by Chats.opening.
	used     atomic.Bool
	visitors int
	// refreshes asks for the state and the totals to be read again, once for any number of changes.
	refreshes chan struct{}
	// reloading keeps a second reload for the same change from ending the run that follows the first.
	reloading sync.Mutex
	// life ends when the engine has hung up.
	life context.Context

	// mu guards the rest. Nothing waits while holding it.
	mu         sync.Mutex
	transcript transcript.Transcript
	status     Status
	plugins    map[string]jsonx.Value
	commands   *protocol.SlashCommands
	watchers   map[*watcher]bool
	warned     map[string]bool
	lastID     int
	waiting    map[string]func(*protocol.Response)

	runWatchers map[*runWatcher]bool
}

// newChat returns once a page would have all that its first frame needs.
func newChat(id string, engine home.Engine, unsent *drafts.Store, listed *calls.Changes) *chat {
	life, end := context.WithCancel(context.Background())
	c := &chat{
		id: id, engine: engine, drafts: unsent, listed: listed, life: life, refreshes: make(chan struct{}, 1),
		plugins: map[string]jsonx.Value{}, watchers: map[*watcher]bool{}, warned: map[string]bool{},
		waiting: map[string]func(*protocol.Response){}, runWatchers: map[*runWatcher]bool{},
	}
	c.send(&protocol.Hello{Masks: true}, nil)
	c.send(&protocol.GetBranch{}, func(response *protocol.Response) {
		// Warnings from the start are in the rows already.
		early := c.transcript.Rows(0, c.transcript.Len())
		c.load(response)
		for _, note := range early {
			c.transcript.Add(note)
		}
	})
	go func() {
		defer end()
		c.receive()
	}()
	c.refresh(true)
	go c.keepFresh()
	return c
}

func (c *chat) close() error {
	err := c.engine.Close()
	<-c.life.Done()
	return err
}

func (c *chat) receive() {
	for records := c.engine.Conn.Receive(); records != nil; records = c.engine.Conn.Receive() {
		c.mu.Lock()
		before := c.activity()
		for _, record := range records {
			if response, ok := record.(*protocol.Response); !ok {
				c.follow(record)
			} else if then := c.waiting[response.ID]; then != nil {
				delete(c.waiting, response.ID)
				then(response)
			}
		}
		if c.activity() != before {
			c.listed.Announce()
		}
		c.mu.Unlock()
		c.changes.Announce()
	}
}

// send runs then, unless it is nil, under mu and in order with the events. It may wait for earlier commands, so the
// goroutine that receives must not call it.
func (c *chat) send(command protocol.Record, then func(*protocol.Response)) {
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	if then != nil {
		c.waiting[id] = then
	}
	if shell, ok := command.(*protocol.Bash); ok {
		c.transcript.StartShell(id, shell.Command)
		c.changes.Announce()
	}
	c.mu.Unlock()
	c.engine.Conn.Send(id, command)
}

// ask waits for a command's outcome. The command goes on if ctx ends.
func (c *chat) ask(ctx context.Context, command protocol.Record) (any, error) {
	responses := make(chan *protocol.Response, 1)
	c.send(command, func(response *protocol.Response) {
		c.learn(command, response)
		responses <- response
	})
	select {
	case response := <-responses:
		if !response.Success {
			return nil, errors.New(response.Error)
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

// do carries out a page's command, and reads again what it may have changed.
func (c *chat) do(ctx context.Context, command protocol.Record) (any, error) {
	switch sent := command.(type) {
	case *protocol.NewSession, *protocol.SwitchSession, *protocol.Fork, *protocol.Clone, *protocol.Hello,
		*protocol.NavigateTree, *protocol.FormResponse, *protocol.UIResponse:
		return nil, errors.New("a page cannot send " + command.Type())
	case *protocol.GetAvailableModels, *protocol.GetContext, *protocol.GetLastAssistantText:
		return c.ask(ctx, command)
	case *protocol.Prompt:
		if c.lacksCommand(sent.Message) {
			c.outdate() // its file may have been written since
		}
		c.reloadIfOutdated()
	}
	c.used.Store(true)
	data, err := c.ask(ctx, command)
	switch command.(type) {
	case *protocol.Reload, *protocol.SetTrust:
		c.refresh(true)
	default:
		c.refreshSoon()
	}
	return data, err
}
