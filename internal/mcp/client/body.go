package client

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// mendedBody is a response's body with each message in it mended.
type mendedBody struct {
	body    io.Closer
	release func()
	conn    *connection
	// next returns some more of it, and perhaps why that is the last.
	next  func() ([]byte, error)
	ready []byte
	err   error
}

func (c *connection) mendBody(response *http.Response, release func()) io.ReadCloser {
	body := response.Body
	b := &mendedBody{body: body, release: release, conn: c, next: func() ([]byte, error) { return readWhole(body) }}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxMessageBytes)
		b.next = (&eventStream{lines: lines}).next
	}
	return b
}

func (b *mendedBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.ready, b.err = b.next()
		if errors.Is(b.err, errTooLarge) {
			b.conn.end(errTooLarge)
		}
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}

func (b *mendedBody) Close() error {
	defer b.release()
	return b.body.Close()
}

func readWhole(body io.Reader) ([]byte, error) {
	message, err := io.ReadAll(io.LimitReader(body, maxMessageBytes+1))
	if len(message) > maxMessageBytes {
		return nil, errTooLarge
	}
	return mend(message), cmp.Or(err, io.EOF)
}

// eventStream holds back an event's data until its end, and passes its other lines on.
type eventStream struct {
	lines *bufio.Scanner
	data  []byte
}

func (s *eventStream) next() ([]byte, error) {
	for s.lines.Scan() {
		line := s.lines.Bytes()
		data, isData := bytes.CutPrefix(line, []byte("data:"))
		switch {
		case len(line) == 0:
			return append(s.flush(), '\n'), nil
		case !isData:
			return slices.Concat(line, []byte("\n")), nil
		case len(s.data)+len(data) >= maxMessageBytes:
			return nil, errTooLarge
		}
		s.data = append(append(s.data, data...), ' ') // between the tokens of JSON, a blank does for a line end
	}
	switch err := s.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, errTooLarge
	case err != nil:
		return nil, err
	}
	return s.flush(), io.EOF
}

func (s *eventStream) flush() []byte {
	data := s.data
	s.data = nil
	if data == nil {
		return nil
	}
	return slices.Concat([]byte("data: "), mend(bytes.TrimSpace(data)), []byte("\n"))
}
