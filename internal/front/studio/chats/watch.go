package chats

import (
	"bytes"
	"context"
	"reflect"
	"time"

	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/front/studio/transcript"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

const (
	frameGap = 40 * time.Millisecond
	// maxHistory and maxRecalled bound the prompts that a page starts with: their number, and the size of each.
	maxHistory  = 100
	maxRecalled = 32 << 10
)

// Update has what has changed for a page. The first has everything.
type Update struct {
	Transcript *transcript.Patch       `json:"transcript,omitzero"`
	Status     *Status                 `json:"status,omitzero"`
	Commands   *protocol.SlashCommands `json:"commands,omitzero"`
	// Plugins has the state of each plugin that published one.
	Plugins map[string]jsonx.Value `json:"plugins,omitzero"`
	News    []*protocol.PluginNews `json:"news,omitzero"`
	// EditorText is a plugin's text for the composer.
	EditorText *string `json:"editorText,omitzero"`
	// Edited is the draft as another page has left it.
	Edited *drafts.Draft `json:"edited,omitzero"`

	// Only the first has these. History is the last prompts, oldest first.
	Draft   *drafts.Draft `json:"draft,omitzero"`
	History []string      `json:"history,omitzero"`
}

// watcher is what one page has been sent. The chat's mu guards it.
type watcher struct {
	page     string
	pending  Update
	rows     *transcript.Follower
	status   *Status
	commands *protocol.SlashCommands
	plugins  map[string]jsonx.Value
}

func (c *chat) watch(ctx context.Context, page string, draft drafts.Draft, send func(Update) error) error {
	c.reloadIfOutdated()
	c.mu.Lock()
	w := &watcher{page: page, rows: c.transcript.Follow(), plugins: map[string]jsonx.Value{}, pending: Update{Draft: &draft}}
	prompts := c.transcript.Prompts()
	for _, prompt := range prompts[max(len(prompts)-maxHistory, 0):] {
		if len(prompt) <= maxRecalled {
			w.pending.History = append(w.pending.History, prompt)
		}
	}
	c.watchers[w] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		w.rows.Close()
		delete(c.watchers, w)
	}()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.life, stop)()
	err := c.changes.Follow(ctx, frameGap, func() error {
		if update := c.take(w); !reflect.ValueOf(update).IsZero() {
			return send(update)
		}
		return nil
	})
	if c.life.Err() != nil {
		return errClosed
	}
	return err
}

func (c *chat) take(w *watcher) Update {
	c.mu.Lock()
	defer c.mu.Unlock()
	update := w.pending
	w.pending, update.Transcript = Update{}, w.rows.Take()
	if c.status.Shells = c.transcript.Shells(); !reflect.DeepEqual(w.status, &c.status) {
		w.status = new(c.status)
		update.Status = w.status
	}
	if w.commands != c.commands {
		w.commands, update.Commands = c.commands, c.commands
	}
	for plugin, state := range c.plugins {
		if bytes.Equal(w.plugins[plugin], state) {
			continue
		}
		if update.Plugins == nil {
			update.Plugins = map[string]jsonx.Value{}
		}
		w.plugins[plugin], update.Plugins[plugin] = state, state
	}
	return update
}

func (c *chat) watched() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.watchers) > 0
}
