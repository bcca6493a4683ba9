package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"archimedes/plugin"
	"archimedes/protocol"
)

var errUpgraded = errors.New("the client takes forms now")

// Client is a connection with a person at it. Until Upgrade it gets forms as a series of Pi's dialogs.
type Client struct {
	broker *Broker
	send   func(protocol.Record)
	// plain ends at Upgrade.
	plain   context.Context
	upgrade context.CancelFunc
	masks   atomic.Bool
	left    chan struct{}
	waiting sync.Map // id of the open record → chan protocol.Record
}

// Connect adds a client, to which send delivers records without waiting.
func (b *Broker) Connect(send func(protocol.Record)) *Client {
	client := &Client{broker: b, send: send, left: make(chan struct{})}
	client.plain, client.upgrade = context.WithCancel(context.Background())
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clients = append(b.clients, client)
	return client
}

// Close removes the client. A form that no other client shows fails.
func (c *Client) Close() {
	c.broker.mu.Lock()
	defer c.broker.mu.Unlock()
	if at := slices.Index(c.broker.clients, c); at >= 0 {
		c.broker.clients = slices.Delete(c.broker.clients, at, at+1)
		close(c.left)
	}
}

// Upgrade makes the client take whole forms and, if it masks, secrets. A dialog that is open is put again as a
// form: a plugin may ask at its start, before a client that shows no dialogs has said hello.
func (c *Client) Upgrade(masks bool) {
	c.masks.Store(masks)
	c.upgrade()
}

// Answer takes a client's response. One to a record that is no longer open is dropped.
func (c *Client) Answer(id string, response protocol.Record) {
	if waiter, ok := c.waiting.LoadAndDelete(id); ok {
		waiter.(chan protocol.Record) <- response
	}
}

func (c *Client) show(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	if c.plain.Err() == nil {
		untilUpgrade, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		defer context.AfterFunc(c.plain, func() { stop(errUpgraded) })()
		if answers, err := c.showDialogs(untilUpgrade, form); !errors.Is(err, errUpgraded) {
			return answers, err
		}
	}
	id := rand.Text()
	defer c.send(&protocol.FormClosed{ID: id})
	record, err := c.exchange(ctx, id, &protocol.FormOpened{ID: id, Form: form})
	if err != nil {
		return nil, err
	}
	response, ok := record.(*protocol.FormResponse)
	if !ok || response.Cancelled || !slices.EqualFunc(form.Questions, response.Answers.Answers, fits) {
		return nil, plugin.ErrDismissed
	}
	return response.Answers.Answers, nil
}

func (c *Client) exchange(ctx context.Context, id string, request protocol.Record) (protocol.Record, error) {
	response := make(chan protocol.Record, 1)
	c.waiting.Store(id, response)
	defer c.waiting.Delete(id)
	c.send(request)
	select {
	case record := <-response:
		return record, nil
	case <-c.left:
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
