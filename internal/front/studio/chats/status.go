package chats

import (
	"maps"
	"slices"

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
	Queues    protocol.Queues    `json:"queues"`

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
	// Notes has the status line of each plugin that shows one.
	Notes map[string]string `json:"notes"`
	// Outdated says that settings were saved, and wait for work to end.
	Outdated bool `json:"outdated"`
}

func (s *Status) busy() bool { return s.Running || s.Compacting }

func (s *Status) begin(task *bool) {
	if !s.busy() {
		s.Since = llm.Now()
	}
	*task = true
}

// follow needs mu.
func (c *chat) follow(event protocol.Record) {
	c.transcript.Apply(event)
	s := &c.status
	switch e := event.(type) {
	case *protocol.AgentStart:
		s.begin(&s.Running)
		s.Retry = nil
		c.used.Store(true)
	case *protocol.AgentSettled:
		s.Running, s.Retry = false, nil
		clear(c.warned)
		c.refreshSoon()
	case *protocol.CompactionStart:
		s.begin(&s.Compacting)
	case *protocol.CompactionEnd:
		s.Compacting, s.Retry = false, nil
		c.refreshSoon()
	case *protocol.RetryStart:
		s.Retry, s.RetryAt = &e.Backoff, llm.Now()+e.DelayMs
	case *protocol.SummaryRetryScheduled:
		s.Retry, s.RetryAt = &e.Backoff, llm.Now()+e.DelayMs
	case *protocol.SummaryRetryStart:
		s.Retry = nil
	case *protocol.QueueUpdate:
		s.Queues = e.Queues
		c.drafts.SetQueued(c.id, slices.Concat(e.Steering, e.FollowUp), e.Images)
	case *protocol.FormOpened:
		s.Form = e
	case *protocol.FormClosed:
		s.Form = nil // there is one at a time
	case *protocol.MessageEnd, *protocol.SessionInfoChanged, *protocol.ThinkingLevelChanged, *protocol.Charged:
		c.refreshSoon()
	default:
		c.followPlugins(event)
	}
}

func (c *chat) followPlugins(event protocol.Record) {
	switch e := event.(type) {
	case *protocol.Warning:
		if !c.warned[e.Message] {
			c.warned[e.Message] = true
			c.transcript.Add(transcript.Row{Kind: transcript.Note, Severity: protocol.SeverityWarning, Text: e.Message})
		}
	case *protocol.CommandsChanged:
		go c.send(&protocol.GetCommands{}, c.learnCommands)
	case *protocol.PluginState:
		if c.plugins[e.Plugin] = e.State; c.status.State.SubagentCount > 0 {
			c.refreshSoon() // no event says that the last of them has ended
		}
	case *protocol.PluginNews:
		if e.Plugin == fleetPlugin {
			c.followRun(e.News)
			return
		}
		for w := range c.watchers {
			w.pending.News = append(w.pending.News, e)
		}
	case *protocol.UIRequest:
		c.display(e)
	}
}

func (c *chat) display(request *protocol.UIRequest) {
	switch request.Method {
	case "setStatus":
		notes := map[string]string{}
		maps.Copy(notes, c.status.Notes)
		if notes[request.StatusKey] = request.StatusText; request.StatusText == "" {
			delete(notes, request.StatusKey)
		}
		c.status.Notes = notes
		c.refreshSoon()
	case "set_editor_text":
		for w := range c.watchers {
			w.pending.EditorText = request.Text
		}
	}
}

// learn takes from a response what the status or the rows show of it. It needs mu.
func (c *chat) learn(command protocol.Record, response *protocol.Response) {
	s := &c.status
	switch data := response.Data.(type) {
	case protocol.State:
		if data.SessionName != s.State.SessionName || data.MessageCount != s.State.MessageCount && s.State.MessageCount == 0 {
			c.listed.Announce()
		}
		s.Title = title(session.Outline{Prompts: c.transcript.Prompts()})
		if s.State, s.Levels = data, nil; data.Model != nil {
			s.Levels = data.Model.Levels()
		}
	case protocol.Stats:
		s.Stats = data
	case protocol.Workspace:
		s.Workspace = data
	case protocol.Accepted:
		if data.Disposition == protocol.Started {
			s.begin(&s.Running) // plugins may take a moment before the run's first event
		}
	}
	switch command.(type) {
	case *protocol.Bash:
		result, _ := response.Data.(protocol.BashResult)
		result.Output += response.Error
		c.transcript.EndShell(response.ID, result)
	case *protocol.Reload, *protocol.SetTrust:
		s.Outdated = s.Outdated && !response.Success
	}
}

func (c *chat) learnCommands(response *protocol.Response) {
	if commands, ok := response.Data.(protocol.SlashCommands); ok {
		c.commands = &commands
	}
}
