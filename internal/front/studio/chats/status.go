package chats

import (
	"strings"

	"archimedes/client"
	"archimedes/internal/front/slash"
	"archimedes/internal/front/studio/transcript"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// Status is a chat at a glance. Its maps and slices are replaced, never changed. Times are in Unix milliseconds.
type Status struct {
	State     protocol.State     `json:"state"`
	Stats     protocol.Stats     `json:"stats"`
	Workspace protocol.Workspace `json:"workspace"`
	Levels    []llm.Level        `json:"levels"`
	Queued    []Queued           `json:"queued"`

	// Title is the start of the first prompt.
	Title string `json:"title"`

	Running    bool  `json:"running"`
	Compacting bool  `json:"compacting"`
	Since      int64 `json:"since"`
	// Retry is set while a failed request waits to be sent again, at RetryAt.
	Retry   *protocol.Backoff `json:"retry,omitzero"`
	RetryAt int64             `json:"retryAt,omitzero"`
	Shells  int               `json:"shells"`

	Form *protocol.FormOpened `json:"form,omitzero"`
	// Texts has the status line of each plugin that shows one, and Widgets its widget. Both are plain text.
	Texts   map[string]string        `json:"texts"`
	Widgets map[string]client.Widget `json:"widgets"`
	// Outdated says that settings were saved, and wait for work to end.
	Outdated bool `json:"outdated"`
}

// Queued is a message that waits for the model. A page has no need of its images, which are only counted.
type Queued struct {
	ID     int               `json:"id"`
	Queue  protocol.Delivery `json:"queue"`
	Text   string            `json:"text"`
	Images int               `json:"images"`
}

// conversation is what is known of a chat's engine. The chat's mu guards it.
type conversation struct {
	agent      client.Status
	transcript transcript.Transcript
	// outdated says that settings were saved since the engine last loaded them, and savedAgain since it was
	// last told to: that reload may have read them already.
	outdated, savedAgain bool
}

func (c *conversation) apply(record protocol.Record) {
	c.agent.Apply(record)
	c.transcript.Apply(record)
	if response, ok := record.(*protocol.Response); ok && response.Success {
		reloaded := response.Command == new(protocol.Reload).Type() || response.Command == new(protocol.SetTrust).Type()
		c.outdated = c.outdated && (!reloaded || c.savedAgain)
	}
}

func (c *conversation) status() *Status {
	agent := &c.agent
	s := &Status{
		State: agent.State, Stats: agent.Stats, Workspace: agent.Workspace,
		Running: agent.Running, Compacting: agent.Compacting, Since: max(agent.Since.UnixMilli(), 0),
		Retry: agent.Retry, Shells: c.transcript.Shells(), Outdated: c.outdated,
		Texts: plainTexts(agent.Texts), Widgets: plainWidgets(agent.Widgets),
	}
	for _, message := range agent.Queued {
		s.Queued = append(s.Queued, Queued{message.ID, message.Queue, message.Text, len(message.Images)})
	}
	if model := agent.State.Model; model != nil {
		s.Levels = model.Levels()
	}
	for first := range c.transcript.Prompts {
		s.Title = title(session.Outline{Prompts: []string{first}})
		break
	}
	if agent.Retry != nil {
		s.RetryAt = agent.RetryAt.UnixMilli()
	}
	if len(agent.Forms) > 0 {
		s.Form = agent.Forms[len(agent.Forms)-1] // there is one at a time
	}
	return s
}

func (c *conversation) activity() Activity {
	switch {
	case len(c.agent.Forms) > 0:
		return Asking
	case c.agent.Busy() || c.agent.State.SubagentCount > 0 || c.transcript.Shells() > 0:
		return Running
	}
	return Idle
}

// listing is what the list of sessions depends on.
type listing struct {
	activity Activity
	name     string
	empty    bool
}

func (c *conversation) listing() listing {
	return listing{c.activity(), c.agent.State.SessionName, c.agent.State.MessageCount == 0}
}

func (c *conversation) reloadDue() bool { return c.outdated && c.activity() == Idle }

// lacksCommand reports whether a prompt starts like a command that the engine does not have.
func (c *conversation) lacksCommand(prompt string) bool {
	word, _, _ := strings.Cut(prompt, " ")
	name, slashed := strings.CutPrefix(word, "/")
	if !slashed || strings.Contains(name, "/") || c.agent.Commands == nil {
		return false
	}
	_, found := slash.Find(name, c.agent.Commands.Commands)
	return !found
}
