package display

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/cancelreader"

	"archimedes/internal/front/tui/jobs"
	"archimedes/internal/sys/environ"
)

const (
	// stopPatience is for a console whose read cannot be cancelled.
	stopPatience = 500 * time.Millisecond
	// answerPatience is how long after a query the terminal's answer is awaited, which would else land in the shell.
	answerPatience = 500 * time.Millisecond
)

// Listener hears the terminal, on the UI's goroutine.
type Listener struct {
	Event func(uv.Event)
	// Failed comes when the terminal can no longer be read or written.
	Failed func(error)
}

// reader hands what the terminal sends to the UI, for as long as the application has the terminal.
type reader struct {
	source  cancelreader.CancelReader
	stopped chan struct{}
	// answers has a token for each batch of queries that the terminal has answered.
	answers chan struct{}
	// queries counts those batches, and asked is when the last was sent.
	queries int
	asked   time.Time
}

func startReader(in *os.File, env environ.Env, queue *jobs.Queue, to *Listener) (*reader, error) {
	source, err := uv.NewCancelReader(&keyboard{File: in})
	if err != nil {
		return nil, err
	}
	const mostAnswers = 64
	r := &reader{source: source, stopped: make(chan struct{}), answers: make(chan struct{}, mostAnswers)}
	events := make(chan uv.Event)
	go func() {
		defer close(events)
		if err := uv.NewTerminalReader(yielding{source}, env.Get("TERM")).StreamEvents(context.Background(), events); err != nil {
			queue.Post(func() { to.Failed(fmt.Errorf("read the terminal: %w", err)) })
		}
	}()
	go func() {
		defer close(r.stopped)
		defer source.Close()
		for event := range events {
			if _, endsAnswer := event.(uv.PrimaryDeviceAttributesEvent); !endsAnswer {
				queue.Post(func() { to.Event(event) })
			} else if len(r.answers) < mostAnswers {
				r.answers <- struct{}{}
			}
		}
	}()
	return r, nil
}

// yielding lets other goroutines run before each read, which keeps its processor for some milliseconds.
type yielding struct{ io.Reader }

func (y yielding) Read(into []byte) (int, error) {
	runtime.Gosched()
	return y.Reader.Read(into)
}

// ask returns queries with one after them that every terminal answers, by which the end of the answers is known.
func (r *reader) ask(queries string) string {
	r.queries++
	r.asked = time.Now()
	return queries + ansi.RequestPrimaryDeviceAttributes
}

func (r *reader) stop() {
	late := time.After(time.Until(r.asked.Add(answerPatience)))
	for ; r.queries > 0; r.queries-- {
		select {
		case <-r.answers:
		case <-late:
			r.queries = 0
		}
	}
	r.source.Cancel()
	select {
	case <-r.stopped:
	case <-time.After(stopPatience):
	}
}
