package chats

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"archimedes/client"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/front/studio/home"
	"archimedes/internal/sys/calls"
	"archimedes/protocol"
)

// chat is an engine that stays in one session, a client of it, and the pages that watch it.
type chat struct {
	id      string
	engine  home.Engine
	plugins manifest.List
	client  *client.Client
	drafts  *drafts.Store
	// changes wakes its pages, and listed those that list it.
	changes calls.Changes
	listed  *calls.Changes
	unread  *unread
	// used is set once it has been given something to do. holders is guarded by Chats.opening.
	used    atomic.Bool
	holders int
	// dismissed is set before the person closes the session, and deleted before it is closed to be deleted.
	dismissed, deleted atomic.Bool
	// reloading keeps a second reload for the same change from ending the run that follows the first.
	reloading sync.Mutex
	// life ends when the engine has hung up.
	life context.Context

	// mu guards the rest, and is held while records are delivered. Nothing waits while holding it.
	mu    sync.Mutex
	known conversation
	pages pages
	runs  runWatchers
}

// newChat returns once a page would have all that its first frame needs.
func newChat(
	id string, engine home.Engine, plugins manifest.List, unsent *drafts.Store, listed *calls.Changes, unread *unread,
) *chat {
	life, end := context.WithCancel(context.Background())
	c := &chat{
		id: id, engine: engine, plugins: plugins, drafts: unsent, listed: listed, unread: unread, life: life,
		pages: pages{}, runs: runWatchers{},
	}
	choice := unsent.All()[id].Choice // before the engine says which it has
	c.client = client.New(engine.Conn, client.Options{OnRecord: c.onRecord, Dispatch: c.dispatch})
	go func() {
		<-c.client.Done()
		end()
	}()
	_, _ = client.Call(life, c.client, &protocol.Hello{Masks: true, Follow: true}) // a page hears if it has hung up
	c.restoreChoice(choice)
	return c
}

func (c *chat) close() error {
	err := c.engine.Close()
	<-c.life.Done()
	return err
}

func (c *chat) dispatch(batch []protocol.Record, deliver func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.known.listing()
	deliver()
	if c.known.listing() != before {
		c.listed.Announce()
	}
	workEnded := before.activity != Idle && c.known.activity() == Idle && c.used.Load()
	if workEnded && len(c.pages) == 0 && !c.dismissed.Load() {
		c.unread.mark(c.id)
	}
	c.changes.Announce()
	if slices.ContainsFunc(batch, isEvent) { // or the refusal of a reload would set off the next
		c.reloadIfWatched()
	}
}

func isEvent(record protocol.Record) bool {
	_, isResponse := record.(*protocol.Response)
	return !isResponse
}

func (c *chat) onRecord(record protocol.Record) {
	c.known.apply(record)
	switch r := record.(type) {
	case *protocol.AgentStart:
		c.used.Store(true)
	case *protocol.QueueChanged:
		c.drafts.SetQueued(c.id, r.Messages)
	case *protocol.StateChanged:
		if r.State.MessageCount == 0 {
			c.drafts.SetChoice(c.id, choiceOf(r.State))
		}
	case *protocol.PluginNews:
		if feed, ok := c.feedIn(r); ok {
			c.runs.follow(feed)
		} else {
			c.pages.addNews(r)
		}
	case *protocol.UIRequest:
		if r.Method == "set_editor_text" {
			c.pages.setEditorText(r.Text)
		}
	}
}

// do carries out a page's command. It goes on if ctx ends.
func (c *chat) do(ctx context.Context, command protocol.Record) (any, error) {
	switch sent := command.(type) {
	case *protocol.NewSession, *protocol.SwitchSession, *protocol.Fork, *protocol.Clone, *protocol.Hello,
		*protocol.NavigateTree, *protocol.FormResponse, *protocol.UIResponse:
		return nil, errors.New("a page cannot send " + command.Type())
	case *protocol.GetAvailableModels, *protocol.GetContext, *protocol.GetLastAssistantText:
		return c.client.Do(ctx, command)
	case *protocol.Bash:
		return c.runShell(ctx, sent)
	case *protocol.Reload, *protocol.SetTrust:
		c.used.Store(true)
		return c.reload(ctx, command)
	case *protocol.Prompt:
		c.reloadFor(sent.Message)
	}
	c.used.Store(true)
	return c.client.Do(ctx, command)
}

func (c *chat) runShell(ctx context.Context, command *protocol.Bash) (protocol.BashResult, error) {
	var result protocol.BashResult
	ended := make(chan error, 1)
	c.used.Store(true)
	c.dispatch(nil, func() {
		id := client.Go(c.client, command, func(got protocol.BashResult, err error) {
			result = got
			ended <- err
		})
		c.known.transcript.StartShell(id, *command)
	})
	select {
	case err := <-ended:
		return result, err
	case <-ctx.Done():
		return protocol.BashResult{}, ctx.Err()
	}
}

// follow calls update now and after changes, until it fails or the page or the engine is gone.
func (c *chat) follow(ctx context.Context, update func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.life, stop)()
	return c.changes.Follow(ctx, frameGap, update)
}

// forPage gives an engine that has hung up the code by which a page knows that.
func forPage(err error) error {
	if errors.Is(err, client.ErrClosed) {
		return errClosed
	}
	return err
}
