package plugin

import (
	"context"
	"slices"
	"sync"

	"archimedes/llm"
	"archimedes/protocol"
)

// Bus lets plugins cooperate without knowing of each other. The zero value is ready, and safe for concurrent use.
type Bus struct {
	mu sync.Mutex
	// listeners are replaced, never changed, so a publisher can use them unlocked.
	listeners map[string][]*listener
	shared    sync.Map // a nil *T → the *T
}

// Shared returns the one T of a tree of agents, which starts as the zero value and outlives reloads and changes of
// session. A plugin keeps it to itself by not exporting T.
func Shared[T any](bus *Bus) *T {
	value, _ := bus.shared.LoadOrStore((*T)(nil), new(T))
	return value.(*T)
}

type listener struct{ hear func(any) }

// Topic is a kind of news, with the type of its events.
type Topic[T any] string

// The topics. They stand here, so that neither side of one imports the other.
const (
	// Costs has each request that any agent of the tree is billed for, once.
	Costs Topic[Cost] = "costs"
	// Forms has each form as it is shown, and again as it closes.
	Forms Topic[FormNews] = "forms"
	// Mail has the name of each agent that a plugin has sent something that it may be waiting for.
	Mail Topic[string] = "mail"
	// Aborts has the name of each agent that is told to stop, also while it has no run.
	Aborts Topic[string] = "aborts"
	// Servers has all the MCP servers that extensions have added, by name, as mcp.json would describe them.
	Servers Topic[map[string]JSON] = "servers"
)

// Cost is one billed request.
type Cost struct {
	// Agent is "" for the root.
	Agent           string
	Provider, Model string
	Usage           llm.Usage
}

// FormNews never holds an answer.
type FormNews struct {
	Asker protocol.Asker
	Open  bool
}

// Publish calls each listener on this goroutine.
func (t Topic[T]) Publish(bus *Bus, event T) {
	bus.mu.Lock()
	listeners := bus.listeners[string(t)]
	bus.mu.Unlock()
	for _, l := range listeners {
		l.hear(event)
	}
}

// Listen calls hear with each event until ctx ends. Calls may overlap, and must not wait.
// A listener that panics misses that event.
func (t Topic[T]) Listen(ctx context.Context, bus *Bus, hear func(T)) {
	l := &listener{func(event any) {
		defer func() { _ = recover() }()
		if ctx.Err() == nil {
			hear(event.(T))
		}
	}}
	bus.change(string(t), func(all []*listener) []*listener { return append(all, l) })
	context.AfterFunc(ctx, func() {
		bus.change(string(t), func(all []*listener) []*listener {
			return slices.DeleteFunc(all, func(other *listener) bool { return other == l })
		})
	})
}

func (b *Bus) change(topic string, edit func([]*listener) []*listener) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners == nil {
		b.listeners = map[string][]*listener{}
	}
	b.listeners[topic] = edit(slices.Clone(b.listeners[topic]))
}
