package chats

import (
	"context"
	"strconv"

	"archimedes/client"
	"archimedes/internal/front/studio/transcript"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

// fleetPlugin has the subagents. Its news are the feeds of those that are watched.
const fleetPlugin = "subagent"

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

// watchRun sends all the rows of a subagent, and then what changes.
func (c *chat) watchRun(ctx context.Context, number int, send func(transcript.Patch) error) error {
	w := &runWatcher{number: number}
	c.mu.Lock()
	c.runs[w] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.runs, w)
	}()

	order := func(action string) error {
		data := jsonx.MustMarshal(map[string]string{"target": strconv.Itoa(number)})
		_, err := client.Call(c.life, c.client, &protocol.PluginAction{Plugin: fleetPlugin, Action: action, Data: data})
		return err
	}
	if err := order("watch"); err != nil {
		return err
	}
	defer func() { _ = order("unwatch") }() // it fails only if the fleet is gone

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

func (all runWatchers) follow(news jsonx.Value) {
	var feed plugin.Feed
	if jsonx.Unmarshal(news, &feed) != nil {
		return
	}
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
	for _, piece := range feed.Pieces {
		for _, event := range piece.Events() {
			w.transcript.Apply(event)
		}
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
