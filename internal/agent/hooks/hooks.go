// Package hooks runs plugins' code: in order, and so that a panic fails one use alone.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"archimedes/internal/agent/events"
	"archimedes/plugin"
	"archimedes/protocol"
)

// Owner is the plugin to which some code belongs.
type Owner struct {
	ID string
	// Order is its place among the plugins.
	Order  int
	Events *events.Hub
}

// Path stands where Pi names an extension's file.
func (o Owner) Path() string { return "builtin:" + o.ID }

// Call runs the plugin's code, and turns a panic into an error that clients hear of too.
func (o Owner) Call(occasion string, code func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the %s plugin failed: %v", o.ID, cause)
			o.report(occasion, err)
		}
	}()
	return code()
}

// Attempt is Call for code whose error clients must hear of.
func (o Owner) Attempt(occasion string, code func() error) error {
	return o.Call(occasion, func() error {
		err := code()
		if err != nil {
			o.report(occasion, err)
		}
		return err
	})
}

func (o Owner) report(occasion string, err error) {
	o.Events.Emit(&protocol.PluginError{Path: o.Path(), Event: occasion, Error: err.Error()})
}

// Set holds the handlers of an agent's plugins. It is safe for concurrent use, and the zero value is ready.
type Set struct {
	mu sync.Mutex
	// handlers has lists that are replaced, never changed, so that they can run unlocked.
	handlers map[string][]handler
}

type handler struct {
	owner  Owner
	handle any
}

// Add takes a plugin.Handler. It comes after those of earlier plugins, however late they are added.
func (s *Set) Add(owner Owner, hook string, handle any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.handlers == nil {
		s.handlers = map[string][]handler{}
	}
	all := append(slices.Clone(s.handlers[hook]), handler{owner, handle})
	slices.SortStableFunc(all, func(a, b handler) int { return cmp.Compare(a.owner.Order, b.owner.Order) })
	s.handlers[hook] = all
}

// Has reports whether the hook of that name has a handler.
func (s *Set) Has(hook string) bool { return len(s.of(hook)) > 0 }

func (s *Set) of(hook string) []handler {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.handlers[hook]
}

// Run passes a result through a hook's handlers. For a guard the error is the refusal. For any other hook it holds the
// failures, of which clients have heard.
func Run[E, R any](ctx context.Context, s *Set, hook plugin.Hook[E, R], event E, result R) (_ R, failures error) {
	for _, h := range s.of(hook.Name) {
		handle := func() error {
			next, err := h.handle.(plugin.Handler[E, R])(ctx, event, result)
			if err == nil {
				result = next
			}
			return err
		}
		if !hook.Guard {
			failures = errors.Join(failures, h.owner.Attempt(hook.Name, handle))
			continue
		}
		if err := ctx.Err(); err != nil {
			return result, err
		}
		if err := h.owner.Call(hook.Name, handle); err != nil {
			return result, err
		}
	}
	return result, failures
}

// Check is Run for a hook without a result.
func Check[E any](ctx context.Context, s *Set, hook plugin.Hook[E, plugin.None], event E) error {
	_, err := Run(ctx, s, hook, event, plugin.None{})
	return err
}
