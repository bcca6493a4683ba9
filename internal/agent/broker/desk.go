package broker

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"sync/atomic"

	"archimedes/plugin"
	"archimedes/protocol"
)

// Desk is one client at which a person sits. Until Upgrade it gets forms as a series of Pi's dialogs.
type Desk struct {
	broker       *Broker
	send         func(protocol.Record)
	forms, masks atomic.Bool
	left         chan struct{}
	waiting      sync.Map // id of the open record → chan protocol.Record
}

// Seat adds a desk, to which send delivers records without waiting.
func (b *Broker) Seat(send func(protocol.Record)) *Desk {
	desk := &Desk{broker: b, send: send, left: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.desks = append(b.desks, desk)
	return desk
}

// Leave removes the desk. A form that no other desk shows fails.
func (d *Desk) Leave() {
	d.broker.mu.Lock()
	defer d.broker.mu.Unlock()
	if at := slices.Index(d.broker.desks, d); at >= 0 {
		d.broker.desks = slices.Delete(d.broker.desks, at, at+1)
		close(d.left)
	}
}

// Upgrade makes the desk take whole forms and, if it masks, secrets.
func (d *Desk) Upgrade(masks bool) {
	d.forms.Store(true)
	d.masks.Store(masks)
}

// Answer takes a client's response. One to a record that is no longer open is dropped.
func (d *Desk) Answer(id string, response protocol.Record) {
	if waiter, ok := d.waiting.LoadAndDelete(id); ok {
		waiter.(chan protocol.Record) <- response
	}
}

func (d *Desk) show(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	if !d.forms.Load() {
		return d.showDialogs(ctx, form)
	}
	id := rand.Text()
	defer d.send(&protocol.FormClosed{ID: id})
	record, err := d.exchange(ctx, id, &protocol.FormOpened{ID: id, Form: form})
	if err != nil {
		return nil, err
	}
	response, ok := record.(*protocol.FormResponse)
	if !ok || response.Cancelled || !slices.EqualFunc(form.Questions, response.Answers.Answers, fits) {
		return nil, plugin.ErrDismissed
	}
	return response.Answers.Answers, nil
}

func (d *Desk) exchange(ctx context.Context, id string, request protocol.Record) (protocol.Record, error) {
	response := make(chan protocol.Record, 1)
	d.waiting.Store(id, response)
	defer d.waiting.Delete(id)
	d.send(request)
	select {
	case record := <-response:
		return record, nil
	case <-d.left:
		return nil, plugin.ErrNobody
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// fits reports whether an answer chooses only what was offered, so that a guard can rely on it.
func fits(question protocol.Question, answer protocol.Answer) bool {
	if question.Kind == protocol.Select && len(answer.Chosen) != 1 {
		return false
	}
	for _, label := range answer.Chosen {
		at := slices.IndexFunc(question.Options, func(option protocol.Option) bool { return option.Label == label })
		if at < 0 || !question.Options[at].Takes(answer.Written[label]) {
			return false
		}
	}
	return true
}
