package chats

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"archimedes/internal/front/slash"
	"archimedes/internal/front/studio/calls"
	"archimedes/protocol"
)

// refreshGap spaces out the readings of the totals, each of which goes through the whole session.
const refreshGap = 100 * time.Millisecond

// jobsPlugin has a status line for as long as a background job runs, which closing the chat would kill.
const jobsPlugin = "wait"

// refresh reads the state and the totals, and after a start or a reload what only those change.
func (c *chat) refresh(loaded bool) {
	if loaded {
		_, _ = c.ask(c.life, &protocol.GetWorkspace{})
	}
	_, _ = c.ask(c.life, &protocol.GetSessionStats{})
	_, _ = c.ask(c.life, &protocol.GetState{})
	if loaded {
		go c.send(&protocol.GetCommands{}, c.learnCommands) // this waits for plugins to load
	}
}

func (c *chat) refreshSoon() {
	select {
	case c.refreshes <- struct{}{}:
	default:
	}
}

func (c *chat) keepFresh() {
	for {
		select {
		case <-c.refreshes:
			c.refresh(false)
			if c.watched() {
				c.reloadIfOutdated()
			}
			time.Sleep(refreshGap)
		case <-c.life.Done():
			return
		}
	}
}

// outdate leaves the reload of a chat that no page shows for later: a person changes several settings in a row.
func (c *chat) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status.Outdated = true
	c.refreshSoon()
}

// lacksCommand reports whether a prompt starts like a command that the chat does not have.
func (c *chat) lacksCommand(prompt string) bool {
	word, _, _ := strings.Cut(prompt, " ")
	name, slashed := strings.CutPrefix(word, "/")
	c.mu.Lock()
	defer c.mu.Unlock()
	return slashed && !strings.Contains(name, "/") && c.commands != nil &&
		!slices.ContainsFunc(c.commands.Commands, func(known protocol.SlashCommand) bool { return known.Name == name })
}

// Slashed is a message that starts with a slash, and the names of the commands that the page serves itself.
type Slashed struct {
	Ref
	Text string   `json:"text"`
	Own  []string `json:"own"`
}

// checkCommand fails for a mistyped command.
func checkCommand(ctx context.Context, c *chat, p Slashed) (none calls.None, _ error) {
	if !slash.Meant(p.Text) {
		return none, nil
	}
	if c.lacksCommand(p.Text) {
		c.outdate() // its file may have been written since
	}
	c.reloadIfOutdated()
	list, err := fetch[protocol.SlashCommands](ctx, c, &protocol.GetCommands{})
	return none, cmp.Or(err, slash.Check(p.Text, list.Commands, p.Own...))
}

func (c *chat) atRest() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.activity() == Idle && c.status.Notes[jobsPlugin] == ""
}

func (c *chat) reloadIfOutdated() {
	c.reloading.Lock()
	defer c.reloading.Unlock()
	c.mu.Lock()
	due := c.status.Outdated && c.activity() == Idle
	c.mu.Unlock()
	if !due {
		return
	}
	if _, err := c.ask(c.life, &protocol.Reload{}); err == nil {
		c.refresh(true)
	}
}
