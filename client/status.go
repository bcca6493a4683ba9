package client

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// Status is what an agent is doing and what its plugins show, as its records tell it. The zero value is ready.
// Its maps and slices are replaced and never changed, so a copy is a snapshot. It is not safe for concurrent use.
type Status struct {
	// These four need Hello.Follow. Commands is nil until the plugins have loaded.
	State     protocol.State
	Stats     protocol.Stats
	Workspace protocol.Workspace
	Commands  *protocol.SlashCommands

	// Queues has the texts that wait as the model will get them, and Queued, after Hello, as they were typed.
	Queues protocol.Queues
	Queued []protocol.QueuedMessage
	// Running lasts from when a prompt starts a run until the agent settles.
	Running    bool
	Compacting bool
	// Since is when the agent last became Busy.
	Since time.Time
	// Retry is set while a failed request waits to be sent again, at RetryAt.
	Retry   *protocol.Backoff
	RetryAt time.Time

	// Forms await an answer, the oldest first.
	Forms []*protocol.FormOpened
	// Plugins has the state that each plugin last published, by its id.
	Plugins map[string]jsonx.Value
	// Texts are the plugins' status lines and Widgets their widgets, by key. Title is the one they gave the window.
	Texts   map[string]string
	Widgets map[string]Widget
	Title   string
}

// Widget is some lines of a plugin's beside the editor.
type Widget struct {
	Lines []string       `json:"lines"`
	Place protocol.Place `json:"place"`
}

// Busy reports whether the agent is running or compacting.
func (s *Status) Busy() bool { return s.Running || s.Compacting }

// Apply takes in an event or a response.
func (s *Status) Apply(record protocol.Record) {
	switch r := record.(type) {
	case *protocol.StateChanged:
		s.State, s.Stats = r.State, r.Stats
	case *protocol.WorkspaceChanged:
		s.Workspace = r.Workspace
	case *protocol.CommandsListed:
		s.Commands = &r.SlashCommands
	case *protocol.QueueUpdate:
		s.Queues = r.Queues
	case *protocol.QueueChanged:
		s.Queued = r.Messages
	case *protocol.FormOpened:
		s.Forms = append(slices.Clip(s.Forms), r)
	case *protocol.FormClosed:
		s.Forms = slices.DeleteFunc(slices.Clone(s.Forms), func(f *protocol.FormOpened) bool { return f.ID == r.ID })
	case *protocol.PluginState:
		s.Plugins = with(s.Plugins, r.Plugin, r.State, true)
	case *protocol.UIRequest:
		s.display(r)
	default:
		s.trackWork(record)
	}
}

func (s *Status) trackWork(record protocol.Record) {
	switch r := record.(type) {
	case *protocol.Response:
		// Plugins may take a moment before the run's first event.
		if accepted, _ := r.Data.(protocol.Accepted); accepted.Disposition == protocol.Started {
			s.begin(&s.Running)
		}
	case *protocol.AgentStart:
		s.begin(&s.Running)
		s.Retry = nil
	case *protocol.AgentSettled:
		s.Running, s.Retry = false, nil
	case *protocol.CompactionStart:
		s.begin(&s.Compacting)
	case *protocol.CompactionEnd:
		s.Compacting, s.Retry = false, nil
	case *protocol.RetryStart:
		s.backOff(r.Backoff)
	case *protocol.SummaryRetryScheduled:
		s.backOff(r.Backoff)
	case *protocol.SummaryRetryStart, *protocol.SummaryRetryFinished:
		s.Retry = nil
	}
}

func (s *Status) begin(task *bool) {
	if !s.Busy() {
		s.Since = time.Now()
	}
	*task = true
}

func (s *Status) backOff(wait protocol.Backoff) {
	s.Retry = &wait
	s.RetryAt = time.Now().Add(time.Duration(wait.DelayMs) * time.Millisecond)
}

func (s *Status) display(request *protocol.UIRequest) {
	switch request.Method {
	case "setStatus":
		s.Texts = with(s.Texts, request.StatusKey, request.StatusText, request.StatusText != "")
	case "setWidget":
		widget := Widget{Lines: request.WidgetLines, Place: cmp.Or(request.WidgetPlacement, protocol.AboveEditor)}
		s.Widgets = with(s.Widgets, request.WidgetKey, widget, len(widget.Lines) > 0)
	case "setTitle":
		s.Title = request.Title
	}
}

// with returns a copy of a map in which the key has the value or, unless present, is missing.
func with[V any](old map[string]V, key string, value V, present bool) map[string]V {
	changed := make(map[string]V, len(old)+1)
	maps.Copy(changed, old)
	if present {
		changed[key] = value
	} else {
		delete(changed, key)
	}
	return changed
}
