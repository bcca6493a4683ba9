package pi

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"archimedes/internal/sys/jsonx"
)

// maxLineSize is above any session entry or tool result that Pi can hold in one string.
const maxLineSize = 512 << 20

func scanLines(in io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLineSize)
	return lines
}

// outbox writes lines in order, and keeps nobody waiting for the reader.
type outbox struct {
	out io.Writer

	mu      sync.Mutex
	due     []byte
	writing bool
}

func (o *outbox) add(line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.due = append(append(o.due, bytes.TrimSuffix(line, []byte("\n"))...), '\n')
	if !o.writing {
		o.writing = true
		go o.write()
	}
}

func (o *outbox) write() {
	for {
		o.mu.Lock()
		due := o.due
		o.due, o.writing = nil, due != nil
		o.mu.Unlock()
		if due == nil {
			return
		}
		_, _ = o.out.Write(due) // a reader that has gone also ends our input
	}
}

// line is the calls.Line to the adapter. It takes the news out, so that each is heard before the request after it.
type line struct {
	outbox
	in   *bufio.Scanner
	hear func(News)
	// hangUp is told why the input has ended.
	hangUp func(error)
}

func (l *line) order(order Order) { l.add(jsonx.MustMarshal(map[string]Order{"order": order})) }

func (l *line) Write(_ context.Context, message []byte) error {
	l.add(message)
	return nil
}

func (l *line) Read(context.Context) ([]byte, error) {
	request, err := l.nextRequest()
	if err != nil {
		l.hangUp(err)
	}
	return request, err
}

func (l *line) nextRequest() ([]byte, error) {
	for l.in.Scan() {
		if !bytes.HasPrefix(l.in.Bytes(), []byte(`{"news":`)) {
			return bytes.Clone(l.in.Bytes()), nil
		}
		var message struct {
			News News `json:"news"`
		}
		if err := jsonx.Unmarshal(l.in.Bytes(), &message); err != nil {
			return nil, fmt.Errorf("news from Pi cannot be read: %w", err)
		}
		l.hear(message.News)
	}
	if err := l.in.Err(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}
