package node

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"archimedes/internal/sys/jsonx"
)

// read returns when the host has hung up, or has sent a line that is too long.
func (p *Process) read(listener Listener) error {
	lines := bufio.NewScanner(p.service.Output)
	lines.Buffer(nil, maxLineSize)
	for lines.Scan() {
		var m message
		_, line, ours := bytes.Cut(lines.Bytes(), []byte(mark))
		if ours && jsonx.Unmarshal(line, &m) == nil {
			p.hear(m, listener)
		}
	}
	return lines.Err()
}

func (p *Process) hear(m message, listener Listener) {
	switch {
	case m.Method == "exiting":
		p.mu.Lock()
		_ = jsonx.Unmarshal(m.Params, &p.culprit) // without a name, the calls that wait may have one
		p.mu.Unlock()
	case m.Method != "":
		listener.Serve(p.accept(m))
	case m.Cancel != 0:
		p.withdraw(m.Cancel)
	case m.Of != 0:
		p.progress(m)
	default:
		p.stalled.Store(false)
		c := p.take(m.ID)
		switch {
		case c == nil:
		case m.Error != "":
			c.done(nil, errors.New(m.Error))
		default:
			c.done(m.Result, nil)
		}
	}
}

func (p *Process) accept(m message) Incoming {
	in := Incoming{Context: context.Background(), Method: m.Method, Params: m.Params, Reply: func(any, error) {}}
	if m.ID == 0 {
		return in
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	in.Context, p.served[m.ID] = context.WithCancel(in.Context)
	in.Reply = func(result any, err error) {
		p.withdraw(m.ID)
		if err != nil {
			p.send(message{ID: m.ID, Error: err.Error()})
		} else {
			p.send(message{ID: m.ID, Result: jsonx.MustMarshal(result)})
		}
	}
	return in
}

func (p *Process) withdraw(id int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cancel := p.served[id]; cancel != nil {
		cancel()
		delete(p.served, id)
	}
}

func (p *Process) progress(m message) {
	p.mu.Lock()
	c := p.waiting[m.Of]
	if c != nil && m.Item == nil {
		c.extension = m.Extension
	}
	p.mu.Unlock()
	if c != nil && m.Item != nil && c.OnItem != nil {
		c.OnItem(m.Item)
	}
}

// end fails the calls that wait, and all later ones.
func (p *Process) end(readFailure error, listener Listener) {
	p.service.Stop()
	p.mu.Lock()
	ended := &EndedError{Extension: p.culprit, How: p.service.Ending(), Stopped: p.stopped.Load()}
	if errors.Is(readFailure, bufio.ErrTooLong) {
		ended.How = fmt.Sprintf("it sent more than %d MB at once", maxLineSize>>20)
	}
	waiting := p.waiting
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(waiting))) {
		ended.Extension = cmp.Or(ended.Extension, waiting[id].extension)
	}
	for _, cancel := range p.served {
		cancel()
	}
	p.ended, p.waiting = ended, nil
	p.mu.Unlock()

	if !ended.Stopped {
		listener.Ended(ended)
	}
	for _, c := range waiting {
		c.done(nil, ended)
	}
}
