package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

const maxEventBytes = 32 << 20

var errEventTooLarge = fmt.Errorf("the server sent an event of more than %d MB", maxEventBytes>>20)

// eventReader frames server-sent events. The libraries that do so scan a long event again after every read, and
// drop a last event that no blank line follows.
type eventReader struct {
	lines      *bufio.Scanner
	scanned    int
	afterCR    bool
	name, data []byte

	count int
	// stray is the start of the text that belonged to no event: what a server says when it does not stream.
	stray []byte
}

func newEventReader(stream io.Reader) *eventReader {
	r := &eventReader{lines: bufio.NewScanner(stream)}
	r.lines.Buffer(make([]byte, gatherBuffer), maxEventBytes)
	r.lines.Split(r.splitLine)
	return r
}

// splitLine ends a line at LF, CR or CRLF. It does not wait to see what follows a CR.
func (r *eventReader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	if r.afterCR && bytes.HasPrefix(data, []byte("\n")) {
		start = 1
	}
	from := max(start, r.scanned)
	if i := bytes.IndexAny(data[from:], "\r\n"); i >= 0 {
		end := from + i
		r.scanned, r.afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
	if !atEOF {
		r.scanned = len(data)
		return 0, nil, nil
	}
	r.scanned = 0
	if len(data) > start {
		line = data[start:]
	}
	return len(data), line, nil
}

// Next implements Events.
func (r *eventReader) Next() (name, data []byte, err error) {
	r.name, r.data = r.name[:0], r.data[:0]
	for r.lines.Scan() {
		line := bytes.TrimLeft(r.lines.Bytes(), "\uFEFF ") // Some proxies keep a stream alive with spaces.
		if len(line) == 0 && len(r.data) > 0 {
			break
		}
		if err := r.take(line); err != nil {
			return nil, nil, err
		}
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, nil, errEventTooLarge
	case err != nil:
		return nil, nil, networkFailure("the reply broke off", err)
	case len(r.data) == 0:
		return nil, nil, io.EOF
	}
	r.count++
	return r.name, bytes.TrimSpace(r.data), nil
}

func (r *eventReader) take(line []byte) error {
	switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
	case "data":
		if len(r.data)+len(value) > maxEventBytes {
			return errEventTooLarge
		}
		r.data = append(append(r.data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
	case "event":
		r.name = append(r.name[:0], bytes.TrimSpace(value)...)
	case "id", "retry":
	case "": // A comment, or the end of an event without data.
		if len(line) == 0 {
			r.name = r.name[:0]
		}
	default:
		r.stray = append(r.stray, line[:min(len(line), maxErrorBytes-len(r.stray))]...)
	}
	return nil
}
