package chats

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"time"

	"archimedes/internal/front/studio/drafts"
	"archimedes/internal/front/studio/transcript"
	"archimedes/internal/store/prompts"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

const (
	frameGap = 40 * time.Millisecond
	// maxHistory and maxRecalled bound the prompts that a page starts with: their number, and the size of each.
	maxHistory  = 500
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

// page is what one page has been sent.
type page struct {
	name     string
	pending  Update
	rows     *transcript.Follower
	status   *Status
	commands *protocol.SlashCommands
	plugins  map[string]jsonx.Value
	// draftEdited says that someone else has changed the draft.
	draftEdited bool
}

// newPage takes the prompts of earlier sessions, which go before those of its own.
func newPage(name string, draft drafts.Draft, earlier []string, rows *transcript.Transcript) *page {
	p := &page{name: name, rows: rows.Follow(), pending: Update{Draft: &draft}}
	history := prompts.Join(earlier, slices.Collect(rows.Prompts))
	for _, prompt := range history[max(len(history)-maxHistory, 0):] {
		if len(prompt) <= maxRecalled {
			p.pending.History = append(p.pending.History, prompt)
		}
	}
	return p
}

// take returns what the page has yet to be sent.
func (p *page) take(known *conversation, draft drafts.Draft) Update {
	update := p.pending
	p.pending = Update{}
	if p.draftEdited {
		update.Edited = &draft
		p.draftEdited = false
	}
	update.Transcript = p.rows.Take()
	if status := known.status(); !reflect.DeepEqual(status, p.status) {
		p.status, update.Status = status, status
	}
	if commands := known.agent.Commands; commands != p.commands {
		p.commands, update.Commands = commands, commands
	}
	for plugin, state := range known.agent.Plugins {
		if bytes.Equal(p.plugins[plugin], state) {
			continue
		}
		if update.Plugins == nil {
			update.Plugins = map[string]jsonx.Value{}
		}
		update.Plugins[plugin] = state
	}
	p.plugins = known.agent.Plugins
	return update
}

// pages are those that watch a chat, whose mu guards them.
type pages map[*page]bool

func (all pages) addNews(news *protocol.PluginNews) {
	for p := range all {
		p.pending.News = append(p.pending.News, news)
	}
}

func (all pages) setEditorText(text *string) {
	for p := range all {
		p.pending.EditorText = text
	}
}

// shareDraft shows one page's draft in the others, which would otherwise overwrite it.
func (all pages) shareDraft(from string) {
	for p := range all {
		if p.name != from {
			p.draftEdited = true
		}
	}
}

func (c *chat) watch(ctx context.Context, name string, earlier []string, send func(Update) error) error {
	c.reloadFor("")
	c.mu.Lock()
	p := newPage(name, c.drafts.Get(c.id), earlier, &c.known.transcript)
	c.pages[p] = true
	c.unread.clear(c.id)
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		p.rows.Close()
		delete(c.pages, p)
	}()

	err := c.follow(ctx, func() error {
		c.mu.Lock()
		update := p.take(&c.known, c.drafts.Get(c.id))
		c.mu.Unlock()
		if reflect.ValueOf(update).IsZero() {
			return nil
		}
		return send(update)
	})
	switch {
	case c.deleted.Load():
		return errDeleted
	case c.life.Err() != nil:
		return errClosed
	}
	return err
}
