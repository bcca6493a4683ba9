// Package calls lets a page, or another process, call Go over any line that carries whole messages. A method has one
// result, or streams values until it ends or the caller cancels it. A page's types are generated from a Table.
package calls

import (
	"context"
	"fmt"
	"reflect"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// Table holds methods by name. Each call runs on its own goroutine, so a page that needs an order waits for results,
// unless the method is added by DoInOrder.
type Table map[string]Method

// Method is a handler with its signature. It has either a Result or an Item.
type Method struct {
	Params, Result, Item reflect.Type

	run func(ctx context.Context, params jsonx.Value, send func(any) error) (any, error)
	// inOrder holds the page's later calls back until it has run.
	inOrder bool
	// isNotification says that it has no reply.
	isNotification bool
}

// None is the parameters or the result of a method that has none.
type None struct{}

// Handle adds a method with one result.
func Handle[P, R any](t Table, name string, handle func(context.Context, P) (R, error)) {
	add(t, name, Method{Result: reflect.TypeFor[R]()},
		func(ctx context.Context, params P, _ func(any) error) (any, error) {
			return handle(ctx, params)
		})
}

// Do adds a method without a result.
func Do[P any](t Table, name string, do func(context.Context, P) error) {
	Handle(t, name, func(ctx context.Context, params P) (None, error) { return None{}, do(ctx, params) })
}

// DoInOrder is Do for a method that waits for nothing. It has run before the page's next call begins.
func DoInOrder[P any](t Table, name string, do func(context.Context, P) error) {
	Do(t, name, do)
	method := t[name]
	method.inOrder = true
	t[name] = method
}

// OnNotify adds a method for Notify. It has run before the next call begins, and has no reply.
func OnNotify[P any](t Table, name string, take func(P)) {
	Do(t, name, func(_ context.Context, params P) error {
		take(params)
		return nil
	})
	method := t[name]
	method.isNotification = true
	t[name] = method
}

// Stream adds a method that sends items. Any goroutine may call send, which waits for the page to take the item.
func Stream[P, I any](t Table, name string, stream func(ctx context.Context, params P, send func(I) error) error) {
	add(t, name, Method{Item: reflect.TypeFor[I]()},
		func(ctx context.Context, params P, send func(any) error) (any, error) {
			return None{}, stream(ctx, params, func(item I) error { return send(item) })
		})
}

func add[P any](t Table, name string, m Method, run func(context.Context, P, func(any) error) (any, error)) {
	m.Params = reflect.TypeFor[P]()
	m.run = func(ctx context.Context, raw jsonx.Value, send func(any) error) (any, error) {
		var params P
		if len(raw) > 0 && jsonx.Unmarshal(raw, &params) != nil {
			return nil, fmt.Errorf("the parameters of %s have the wrong shape", name) // the cause may quote a secret
		}
		return run(ctx, params, send)
	}
	t[name] = m
}

// Error is a failure that a page tells from others by its code.
type Error struct {
	Code    string  `json:"code,omitzero"`
	Message i18n.ID `json:"message"`
	// Parts is set if the message has arguments.
	Parts *i18n.Message `json:"parts,omitzero"`
}

func (e *Error) Error() string { return e.Message }
