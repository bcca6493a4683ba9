package calls

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
)

// Lines is the Line between two processes: each message is one line of a stream. Empty lines are passed over. Its
// methods wait for the streams, whatever becomes of their context.
type Lines struct {
	in *bufio.Scanner

	writing sync.Mutex
	out     io.Writer
}

// NewLines returns the line on a pair of streams.
func NewLines(in io.Reader, out io.Writer) *Lines {
	scanner := bufio.NewScanner(in)
	scanner.Buffer(nil, MaxMessageSize)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) }) // no half line
	return &Lines{in: scanner, out: out}
}

// Read implements Line.
func (l *Lines) Read(context.Context) ([]byte, error) {
	for l.in.Scan() {
		if len(l.in.Bytes()) > 0 {
			return bytes.Clone(l.in.Bytes()), nil
		}
	}
	if errors.Is(l.in.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("a message is larger than the limit of %d MB", MaxMessageSize>>20)
	}
	return nil, cmp.Or(l.in.Err(), io.EOF)
}

// Write implements Line.
func (l *Lines) Write(_ context.Context, message []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.out.Write(append(message, '\n'))
	return err
}
