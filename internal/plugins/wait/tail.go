package wait

import (
	"cmp"
	"time"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
)

// peekPause is the time between two looks at a job's output.
const peekPause = 250 * time.Millisecond

// tail follows the output of one job in a view.
type tail struct {
	terminal view.Terminal
	// output has the ID 0 while no job is followed.
	output Output
	// back is how many rows from its end the person has scrolled. It stands still then.
	back, height int
	stop         func()
}

func newTail(terminal view.Terminal, changed func()) *tail {
	t := &tail{terminal: terminal, stop: func() {}}
	peeked.Watch(terminal, func(output Output) {
		if output.ID == t.output.ID && output != t.output && t.back == 0 {
			t.output = output
			changed()
		}
	})
	return t
}

// follow turns to a job, or for 0 to none.
func (t *tail) follow(jobID int) {
	if jobID == t.output.ID {
		return
	}
	t.stop()
	t.output, t.back = Output{ID: jobID}, 0
	if jobID != 0 {
		t.peek()
	}
}

func (t *tail) peek() {
	peekAction.Send(t.terminal, Entry{ID: t.output.ID})
	t.stop = t.terminal.After(peekPause, t.peek)
}

func (t *tail) scroll(pages int) { t.back = max(t.back+pages*t.height, 0) }

// view fills the screen's height.
func (t *tail) view(s term.Screen) []string {
	rows := term.Paragraph(s, theme.ToolOutput, cmp.Or(t.output.Text, noOutput))
	t.height = s.Height
	t.back = min(t.back, max(len(rows)-s.Height, 0))
	page := make([]string, s.Height)
	copy(page, rows[max(len(rows)-t.back-s.Height, 0):])
	return page
}
