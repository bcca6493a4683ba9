package chats

import (
	"context"

	"archimedes/internal/front/slash"
	"archimedes/internal/sys/calls"
	"archimedes/protocol"
)

// outdate has the engine read the user's files again, once that would interrupt nothing.
func (c *chat) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known.outdated, c.known.savedAgain = true, true
	c.changes.Announce()
	c.reloadIfWatched()
}

// reloadIfWatched leaves a chat that no page shows for later: a person changes several settings in a row. It needs mu.
func (c *chat) reloadIfWatched() {
	if len(c.pages) > 0 && c.known.reloadDue() {
		go c.reloadFor("")
	}
}

// reloadFor reloads an idle engine that is outdated, or lacks the command that a prompt starts with: the file of that
// may have been written since.
func (c *chat) reloadFor(prompt string) {
	c.reloading.Lock()
	defer c.reloading.Unlock()
	c.mu.Lock()
	c.known.outdated = c.known.outdated || c.known.lacksCommand(prompt)
	due := c.known.reloadDue()
	c.mu.Unlock()
	if due {
		_, _ = c.reload(c.life, &protocol.Reload{}) // if it is refused, the chat stays outdated
	}
}

// reload sends a command that has the engine read the user's files again.
func (c *chat) reload(ctx context.Context, command protocol.Record) (any, error) {
	c.mu.Lock()
	c.known.savedAgain = false
	c.mu.Unlock()
	return c.client.Do(ctx, command)
}

// Slashed is a message that starts with a slash, and the names of the commands that the page serves itself.
type Slashed struct {
	Ref
	Text string   `json:"text"`
	Own  []string `json:"own"`
}

// checkCommand fails for a mistyped command.
func checkCommand(ctx context.Context, c *chat, p Slashed) (none calls.None, _ error) {
	if slash.Meant(p.Text) {
		c.reloadFor(p.Text)
	}
	return none, slash.Ask(ctx, c.client, p.Text, p.Own...)
}
