package studio

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"archimedes/internal/sys/calls"
)

// ServeStreams serves the methods to the program that started this one, a message a line, until in or ctx ends.
func (s *Studio) ServeStreams(ctx context.Context, in io.Reader, out io.Writer) error {
	line := &streams{out: out, messages: make(chan []byte)}
	go line.scan(ctx, in)
	if err := s.Methods.Serve(ctx, line); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

type streams struct {
	messages chan []byte
	// failure is set before messages is closed.
	failure error

	mu  sync.Mutex
	out io.Writer
}

// scan has a goroutine of its own, since nothing breaks off a read from standard input.
func (s *streams) scan(ctx context.Context, in io.Reader) {
	defer close(s.messages)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, calls.MaxMessageSize)
	for lines.Scan() {
		select {
		case s.messages <- []byte(lines.Text()):
		case <-ctx.Done():
			return
		}
	}
	s.failure = lines.Err()
	if errors.Is(s.failure, bufio.ErrTooLong) {
		s.failure = fmt.Errorf("a message is longer than the limit of %d MB", calls.MaxMessageSize>>20)
	}
}

func (s *streams) Read(ctx context.Context) ([]byte, error) {
	select {
	case message, open := <-s.messages:
		if !open {
			return nil, cmp.Or(s.failure, io.EOF)
		}
		return message, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *streams) Write(_ context.Context, message []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(append(message, '\n'))
	return err
}
