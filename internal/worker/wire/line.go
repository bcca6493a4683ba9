package wire

import (
	"context"
	"fmt"
	"io"
	"time"

	"archimedes/internal/sys/calls"
)

const (
	// Each end sends an empty line every pulse, since a connection can die without closing.
	pulse = 5 * time.Second
	// Silence is how long an end waits to hear anything.
	Silence = 30 * time.Second
)

var errSilent = fmt.Errorf("nothing was heard for %s", Silence)

// Line is calls.Lines over a network, where a read or a write may wait for ever.
type Line struct {
	lines    *calls.Lines
	messages chan []byte
	life     context.Context
	end      context.CancelCauseFunc
}

// NewLine reads and keeps a pulse until either stream fails, or the other end falls silent.
func NewLine(in io.Reader, out io.Writer) *Line {
	l := &Line{messages: make(chan []byte)}
	l.life, l.end = context.WithCancelCause(context.Background())
	silent := time.AfterFunc(Silence, func() { l.end(errSilent) })
	context.AfterFunc(l.life, func() { silent.Stop() })
	l.lines = calls.NewLines(heard{in, silent}, out)
	go l.read()
	go l.keepPulse()
	return l
}

// heard puts a timer off with each byte, since one message may take long.
type heard struct {
	io.Reader
	silent *time.Timer
}

func (h heard) Read(into []byte) (int, error) {
	defer h.silent.Reset(Silence)
	return h.Reader.Read(into)
}

func (l *Line) read() {
	for {
		message, err := l.lines.Read(l.life)
		if err != nil {
			l.end(err)
			return
		}
		select {
		case l.messages <- message:
		case <-l.life.Done():
			return
		}
	}
}

func (l *Line) keepPulse() {
	for {
		select {
		case <-time.After(pulse):
			_ = l.Write(l.life, nil) // the reader hears of a failure
		case <-l.life.Done():
			return
		}
	}
}

// Read implements calls.Line.
func (l *Line) Read(ctx context.Context) ([]byte, error) {
	select {
	case message := <-l.messages:
		return message, nil
	case <-l.life.Done():
		return nil, context.Cause(l.life)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write implements calls.Line.
func (l *Line) Write(ctx context.Context, message []byte) error {
	failed := make(chan error, 1)
	go func() { failed <- l.lines.Write(ctx, message) }()
	select {
	case err := <-failed:
		return err
	case <-l.life.Done():
		return context.Cause(l.life)
	}
}
