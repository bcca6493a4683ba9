package chats

import (
	"context"
	"errors"

	"archimedes/internal/front/studio/transcript"
	"archimedes/plugin"
	"archimedes/protocol"
)

// RunRef names a subagent of a chat by its number.
type RunRef struct {
	Ref
	Run int `json:"run"`
}

// runWatcher is a subagent's transcript for one page. The chat's mu guards it.
type runWatcher struct {
	number     int
	transcript transcript.Transcript
	// rows is nil until the feed has started anew.
	rows *transcript.Follower
	sent int
}

// transcripts is nil if no plugin has any.
func (c *chat) transcripts() *plugin.Transcripts {
	return c.plugins.Last(func(has plugin.Capabilities) bool { return has.Transcripts != nil }).Capabilities.Transcripts
}

func (c *chat) feedIn(news *protocol.PluginNews) (feed plugin.Feed, ok bool) {
	if source := c.transcripts(); source != nil {
		return source.Feeds.Read(news)
	}
	return feed, false
}

// watchRun sends all the rows of a subagent, and then what changes.
func (c *chat) watchRun(ctx context.Context, number int, send func(transcript.Patch) error) error {
	source := c.transcripts()
	if source == nil {
		return errors.New("no plugin has subagents")
	}
	w := &runWatcher{number: number}
	c.mu.Lock()
	c.runs[w] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.runs, w)
	}()

	if _, err := c.client.Do(c.life, source.Watch(number)); err != nil {
		return err
	}
	defer func() { _, _ = c.client.Do(c.life, source.Unwatch(number)) }() // it fails only if the plugin is gone

	return c.follow(ctx, func() error {
		c.mu.Lock()
		patch := w.take()
		c.mu.Unlock()
		if patch == nil {
			return nil
		}
		return send(*patch)
	})
}

type runWatchers map[*runWatcher]bool

func (all runWatchers) follow(feed plugin.Feed) {
	for w := range all {
		if w.number == feed.Number {
			w.hear(feed)
		}
	}
}

func (w *runWatcher) hear(feed plugin.Feed) {
	if feed.Anew {
		w.transcript.Apply(&protocol.BranchLoaded{})
		if w.rows == nil {
			w.rows = w.transcript.Follow()
		}
		w.sent = 0
	}
	for _, event := range feed.Events() {
		w.transcript.Apply(event)
	}
}

// take adds the rows that a follower leaves for a page to fetch, since no method fetches a subagent's.
func (w *runWatcher) take() *transcript.Patch {
	if w.rows == nil {
		return nil
	}
	patch := w.rows.Take()
	if patch == nil {
		return nil
	}
	for _, row := range w.transcript.Rows(w.sent, patch.Count) {
		patch.Rows[w.sent] = row
		w.sent++
	}
	return patch
}
