// Package notify tells a person who has stepped away that the agent is done, or has a question.
package notify

import (
	"cmp"
	"path/filepath"
	"time"

	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

const day = 24 * time.Hour

var (
	onAgentEnd = plugin.Setting[bool]{Key: "notifyOnAgentEnd", Default: true, Help: "Notify when the agent is done"}
	onQuestion = plugin.Setting[bool]{
		Key: "notifyOnQuestion", Default: true, Help: "Notify when a question waits for you",
	}
	delayMs = plugin.Setting[int]{
		Key: "delayMs", Default: 30_000, Max: int(day.Milliseconds()),
		Help: "Milliseconds without a key before it is sent",
	}
)

// New returns the plugin.
func New() plugin.Plugin {
	return plugin.Plugin{
		ID:          "notify",
		Key:         "notify",
		Description: "Sends a desktop notification when you have stepped away",
		Settings:    plugin.Fields(onAgentEnd, onQuestion, delayMs),
		View: func(terminal view.Terminal) {
			w := &watch{terminal: terminal, cancel: func() {}}
			terminal.OnStatus(func(status view.Status) {
				w.subject = cmp.Or(status.SessionName, filepath.Base(status.WorkDir))
			})
			terminal.OnEvent(w.onEvent)
			terminal.OnKey(func() { w.cancel() })
		},
	}
}

// watch holds the one notification that may be waiting for its time.
type watch struct {
	terminal view.Terminal
	// subject tells this terminal from the person's others.
	subject string
	failed  bool

	cancel func()
	// form is the question that the notification is about, if it is about one.
	form string
}

func (w *watch) onEvent(event protocol.Record) {
	switch event := event.(type) {
	case *protocol.AgentStart:
		w.cancel()
	case *protocol.MessageEnd:
		w.failed = event.Message.StopReason == llm.StopError
	case *protocol.AgentSettled:
		if event.Aborted || !onAgentEnd.Get(w.terminal) {
			return
		}
		if w.failed {
			w.arm("Stopped by an error", "")
		} else {
			w.arm("Done", "")
		}
	case *protocol.FormOpened:
		if onQuestion.Get(w.terminal) {
			w.arm("Waiting for your answer", event.ID)
		}
	case *protocol.FormClosed:
		if event.ID == w.form {
			w.cancel()
		}
	}
}

// arm names the subject only when the time comes: a session gets its name after its first run.
func (w *watch) arm(news, form string) {
	w.cancel()
	delay := time.Duration(delayMs.Get(w.terminal)) * time.Millisecond
	w.form, w.cancel = form, w.terminal.After(delay, func() { send(w.terminal, news+" · "+w.subject) })
}
