package studio

import (
	"context"
	"errors"
	"io"

	"archimedes/internal/sys/calls"
)

// ServeStreams serves the methods to the program that started this one, a message a line, until in or ctx ends.
func (s *Studio) ServeStreams(ctx context.Context, in io.Reader, out io.Writer) error {
	line := &streams{Lines: calls.NewLines(in, out), messages: make(chan []byte)}
	go line.scan(ctx)
	if err := s.Methods.Serve(ctx, line); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

type streams struct {
	*calls.Lines
	messages chan []byte
	// failure is set before messages is closed.
	failure error
}

// scan has a goroutine of its own, since nothing breaks off a read from standard input.
func (s *streams) scan(ctx context.Context) {
	defer close(s.messages)
	for {
		message, err := s.Lines.Read(ctx)
		if err != nil {
			s.failure = err
			return
		}
		select {
		case s.messages <- message:
		case <-ctx.Done():
			return
		}
	}
}

func (s *streams) Read(ctx context.Context) ([]byte, error) {
	select {
	case message, open := <-s.messages:
		if !open {
			return nil, s.failure
		}
		return message, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
