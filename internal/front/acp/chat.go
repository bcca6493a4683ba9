package acp

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"archimedes/client"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

var errClosed = errors.New("the session is closed")

// chat is one of the editor's sessions: an engine, and what the editor has been told of it.
type chat struct {
	agent   *agent
	id      sdk.SessionId
	workDir string
	engine  Engine
	client  *client.Client
	// listed is closed once the plugins have loaded.
	listed chan struct{}
	// questions counts those that were put as calls of their own.
	questions atomic.Int64
	// turn is held for a prompt.
	turn sync.Mutex

	// mu guards the rest, and orders the updates. Its holder never waits for the engine.
	mu     sync.Mutex
	status client.Status
	feed   *feed
	cards  cards
	// modesOf is the plugin whose modes are offered, and mode the one in force. Both are "" while there is none.
	modesOf, mode string
	models        []*llm.Model
	// plans has each plugin's part of the plan.
	plans   map[string][]plugin.PlanEntry
	endTurn context.CancelFunc
	// forms has what withdraws each open one.
	forms map[string]context.CancelFunc
}

func newChat(a *agent, header session.Header, engine Engine) *chat {
	c := &chat{
		agent: a, id: sdk.SessionId(header.ID), workDir: header.WorkDir, engine: engine,
		listed: make(chan struct{}), endTurn: func() {}, forms: map[string]context.CancelFunc{},
		plans: map[string][]plugin.PlanEntry{},
	}
	c.feed = newFeed(header.WorkDir, engine.Plugins, func(update sdk.SessionUpdate) {
		// It fails only when the editor has gone, and then the input ends too.
		_ = a.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: c.id, Update: update})
	})
	c.mu.Lock() // the first record may be a form, whose answer needs the client
	defer c.mu.Unlock()
	c.client = client.New(engine.Conn, client.Options{
		OnRecord: c.onRecord,
		Dispatch: func(_ []protocol.Record, deliver func()) { c.locked(deliver) },
	})
	go func() {
		<-c.client.Done()
		c.locked(c.withdrawForms)
	}()
	return c
}

func (c *chat) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// greet learns what the response to an opening needs.
func (c *chat) greet(ctx context.Context) error {
	// No editor promises to mask a secret, so none is asked for.
	if _, err := client.Call(ctx, c.client, &protocol.Hello{Masks: false, Follow: true}); err != nil {
		return err
	}
	now, err := c.readChoices(ctx)
	if err != nil {
		return err
	}
	if now.model == "" {
		return models.ErrNoModel
	}
	select {
	case <-c.listed:
		return nil
	case <-c.client.Done():
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// onRecord tells the editor of a record. The caller holds mu.
func (c *chat) onRecord(record protocol.Record) {
	switch r := record.(type) {
	case *protocol.FormOpened:
		c.openForm(r)
	case *protocol.FormClosed:
		if withdraw := c.forms[r.ID]; withdraw != nil {
			withdraw()
			delete(c.forms, r.ID)
		}
	case *protocol.PluginState:
		c.followPlugin(r)
	case *protocol.UIRequest:
		c.followDisplay(r)
	case *protocol.CommandsListed:
		if c.status.Commands == nil {
			close(c.listed)
		}
		c.feed.send(commandsUpdate(r.Commands))
	case *protocol.SessionInfoChanged:
		c.feed.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(r.Name)}})
	}
	c.status.Apply(record)
	c.feed.apply(record)
}

// withdrawForms needs mu.
func (c *chat) withdrawForms() {
	for _, withdraw := range c.forms {
		withdraw()
	}
}

// release lets updates through, now that the editor knows the session.
func (c *chat) release() { c.locked(c.feed.release) }

// note puts a notice among the agent's text.
func (c *chat) note(text string) { c.locked(func() { c.feed.aside(text) }) }
