package pi

import (
	"errors"
	"sync/atomic"

	"archimedes/client"
	"archimedes/protocol"
)

type responder = func(data any, err error)

// peer is a client of a process that comes and goes. While that is away, its commands fail with absent.
type peer struct {
	absent  error
	current atomic.Pointer[connection]
}

type connection struct {
	*client.Client
	stream *stream
}

// connect gives hear the stream's events. The channel is closed when the stream has ended, and the commands that
// waited have failed.
func (p *peer) connect(s *stream, hear func(protocol.Record)) <-chan struct{} {
	c := client.New(s, client.Options{OnRecord: func(record protocol.Record) {
		if _, isResponse := record.(*protocol.Response); !isResponse {
			hear(record)
		}
	}})
	p.current.Store(&connection{c, s})
	return c.Done()
}

func (p *peer) connected() bool {
	c := p.current.Load()
	if c == nil {
		return false
	}
	select {
	case <-c.Done():
		return false
	default:
		return true
	}
}

// ask calls respond in order with the events, and returns the id that the command has on the stream.
func (p *peer) ask(command protocol.Record, respond responder) (id string) {
	c := p.current.Load()
	if c == nil {
		respond(nil, p.absent)
		return ""
	}
	return client.Go(c.Client, untyped{Record: command}, func(data any, err error) {
		if errors.Is(err, client.ErrClosed) {
			err = p.absent
		}
		respond(data, err)
	})
}

// answer answers a form or a dialog, which gets no response.
func (p *peer) answer(id string, answer protocol.Record) {
	if c := p.current.Load(); c != nil {
		c.stream.Send(id, answer)
	}
}
