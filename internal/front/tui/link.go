package tui

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"archimedes/protocol"
)

// Each drawing of a growing reply costs a whole frame. The pause between two is short while text comes at a pace that
// can be read, and grows with each byte where it rushes past.
const (
	minPause, maxPause = 35 * time.Millisecond, 100 * time.Millisecond
	pausePerByte       = 120 * time.Microsecond
	// floodSize is a batch so large that a pause after it would hold the engine up.
	floodSize = 200
	// maxDrawWait lets the agent work on while the UI draws nothing, as when an external editor has the terminal.
	maxDrawWait = 250 * time.Millisecond
)

// link is the UI's line to the engine. Its calls and callbacks belong to the UI's goroutine.
type link struct {
	conn    protocol.Conn
	outbox  *queue
	onEvent func(protocol.Record)
	waiting map[string]func(data any, err error)
	sent    int
}

// call sends a command, and returns its id. The UI does not wait, though the engine may make an abort do so.
func (l *link) call(command protocol.Record, then func(data any, err error)) string {
	l.sent++
	id := strconv.Itoa(l.sent)
	l.waiting[id] = then
	l.outbox.add(func() { l.conn.Send(id, command) })
	return id
}

func (l *link) deliver(records []protocol.Record) {
	for _, record := range records {
		response, ok := record.(*protocol.Response)
		if !ok {
			l.onEvent(record)
			continue
		}
		then := l.waiting[response.ID]
		delete(l.waiting, response.ID)
		if response.Success {
			then(response.Data, nil)
		} else {
			then(nil, errors.New(response.Error))
		}
	}
}

// settle serves the calls made so far on this goroutine, so that the first frame shows their answers.
func (l *link) settle() {
	for last := strconv.Itoa(l.sent); l.waiting[last] != nil; {
		l.outbox.take().run()
		records := l.conn.Receive()
		if records == nil {
			return
		}
		l.deliver(records)
	}
}

// listen posts each batch of records to the UI, and waits a while for that one to be drawn before it takes more.
func (l *link) listen(ctx context.Context, post func(func())) {
	for records := l.conn.Receive(); records != nil; records = l.conn.Receive() {
		delivered := make(chan struct{})
		post(func() {
			l.deliver(records)
			close(delivered)
		})
		select {
		case <-delivered:
		case <-time.After(maxDrawWait):
		case <-ctx.Done():
			return
		}
		time.Sleep(pauseAfter(records))
	}
}

func pauseAfter(records []protocol.Record) time.Duration {
	if len(records) >= floodSize || slices.ContainsFunc(records, func(r protocol.Record) bool { return !isPiece(r) }) {
		return 0
	}
	pause := minPause
	for _, record := range records {
		if update, ok := record.(*protocol.MessageUpdate); ok {
			pause += time.Duration(len(update.Delta.Text)) * pausePerByte
		}
	}
	return min(pause, maxPause)
}

// isPiece reports whether an event is one of a stream of small additions.
func isPiece(event protocol.Record) bool {
	switch event.(type) {
	case *protocol.MessageUpdate, *protocol.ToolUpdate, *protocol.BashUpdate:
		return true
	}
	return false
}
