// Package broker is the one queue for the human: it shows one form at a time, whichever agent of a tree asks.
package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"archimedes/plugin"
	"archimedes/protocol"
)

// Broker is safe for concurrent use.
type Broker struct {
	bus *plugin.Bus
	// turn is held by the form that is shown. Go wakes blocked senders in order.
	turn chan struct{}

	mu      sync.Mutex
	clients []*Client
}

// New returns a broker that announces its forms on a bus.
func New(bus *plugin.Bus) *Broker { return &Broker{bus: bus, turn: make(chan struct{}, 1)} }

// Attended reports whether anyone can be asked.
func (b *Broker) Attended() bool { return len(b.clientsFor(protocol.Form{})) > 0 }

// Masks reports whether anyone can be asked for a secret.
func (b *Broker) Masks() bool {
	return len(b.clientsFor(protocol.Form{Questions: []protocol.Question{{Kind: protocol.Secret}}})) > 0
}

// Ask shows a form on every client that can take it, and returns the first outcome. See plugin.Person.
func (b *Broker) Ask(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	if len(b.clientsFor(form)) == 0 {
		return nil, nobodyFor(form)
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	plugin.Forms.Publish(b.bus, plugin.FormNews{Asker: form.Asker, Open: true})
	defer plugin.Forms.Publish(b.bus, plugin.FormNews{Asker: form.Asker})

	var shown sync.WaitGroup
	defer shown.Wait()
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	if form.TimeoutMs > 0 {
		timeout := time.Duration(form.TimeoutMs) * time.Millisecond
		ctx, withdraw = context.WithTimeoutCause(ctx, timeout, plugin.ErrTimedOut)
		defer withdraw()
	}

	type outcome struct {
		answers []protocol.Answer
		err     error
	}
	clients := b.clientsFor(form)
	outcomes := make(chan outcome, len(clients))
	for _, client := range clients {
		shown.Go(func() {
			answers, err := client.show(ctx, form)
			outcomes <- outcome{answers, err}
		})
	}
	for range clients {
		if first := <-outcomes; !errors.Is(first.err, plugin.ErrNobody) {
			return first.answers, first.err
		}
	}
	return nil, nobodyFor(form)
}

func (b *Broker) clientsFor(form protocol.Form) []*Client {
	b.mu.Lock()
	defer b.mu.Unlock()
	wouldShowSecret := func(client *Client) bool { return hasSecret(form) && !client.masks.Load() }
	return slices.DeleteFunc(slices.Clone(b.clients), wouldShowSecret)
}

func hasSecret(form protocol.Form) bool {
	return slices.ContainsFunc(form.Questions, func(q protocol.Question) bool { return q.Kind == protocol.Secret })
}

func nobodyFor(form protocol.Form) error {
	if hasSecret(form) {
		return fmt.Errorf("%w at a prompt that hides a secret", plugin.ErrNobody)
	}
	return plugin.ErrNobody
}
