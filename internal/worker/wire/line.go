package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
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

// Line is a calls.Line on a pair of streams.
type Line struct {
	messages chan []byte
	life     context.Context
	end      context.CancelCauseFunc

	writing sync.Mutex
	out     io.Writer
}

// NewLine reads and keeps a pulse until either stream fails, or the other end falls silent.
func NewLine(in io.Reader, out io.Writer) *Line {
	l := &Line{messages: make(chan []byte), out: out}
	l.life, l.end = context.WithCancelCause(context.Background())
	silent := time.AfterFunc(Silence, func() { l.end(errSilent) })
	context.AfterFunc(l.life, func() { silent.Stop() })
	go l.read(heard{in, silent})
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

func (l *Line) read(in io.Reader) {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, calls.MaxMessageSize)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }) // no half line
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			continue
		}
		select {
		case l.messages <- bytes.Clone(lines.Bytes()):
		case <-l.life.Done():
			return
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		l.end(fmt.Errorf("a message is larger than %d MB", calls.MaxMessageSize>>20))
	}
	l.end(cmp.Or(lines.Err(), io.EOF))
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
func (l *Line) Write(_ context.Context, message []byte) error {
	failed := make(chan error, 1)
	go func() {
		l.writing.Lock()
		defer l.writing.Unlock()
		_, err := l.out.Write(append(message, '\n'))
		failed <- err
	}()
	select {
	case err := <-failed:
		return err
	case <-l.life.Done():
		return context.Cause(l.life)
	}
}
