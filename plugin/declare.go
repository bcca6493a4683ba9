package plugin

import (
	"context"
	"fmt"
	"reflect"

	"archimedes/internal/sys/jsonx"
	"archimedes/plugin/view"
	"archimedes/protocol"
)

// Declaration is a State, News, Action or Details: the type of some JSON that passes between a plugin and the front
// ends. Each is declared once, as a variable that both sides use, and listed in Plugin.Declares.
type Declaration interface{ Signature() Signature }

// Signature describes a Declaration to a generator of types.
type Signature struct {
	// Kind is "state", "news", "action" or "details". Name is that of the action, or of the tool.
	Kind, Name string
	// Type is that of the value, or of an action's result. Only an action has Params.
	Type, Params reflect.Type
}

// State declares what a plugin publishes for front ends to draw. A plugin has one at most.
type State[T any] struct {
	// Plugin is the plugin's ID.
	Plugin string
}

// Publish replaces the state. A client that comes later gets the latest.
func (State[T]) Publish(host Display, state T) { host.Publish(jsonx.MustMarshal(state)) }

// Watch calls see with each state that is published, and with the zero value once there is none.
func (s State[T]) Watch(terminal view.Notices, see func(T)) {
	terminal.OnEvent(func(event protocol.Record) {
		if published, ok := event.(*protocol.PluginState); ok && published.Plugin == s.Plugin {
			see(s.Read(published.State))
		}
	})
}

// Read decodes a published state, such as one in client.Status.Plugins. Without one it returns the zero value.
func (State[T]) Read(published JSON) (state T) {
	_ = jsonx.Unmarshal(published, &state) // Publish wrote it
	return state
}

// Signature implements Declaration.
func (State[T]) Signature() Signature { return Signature{Kind: "state", Type: reflect.TypeFor[T]()} }

// News declares something that a plugin tells the front ends once, and that is not kept.
type News[T any] struct {
	// Plugin is the plugin's ID.
	Plugin string
	// Is tells this kind from the others, if the plugin has several: all of its news is tried as a T.
	Is func(T) bool
}

// Emit sends news to the clients that are connected.
func (News[T]) Emit(host Display, news T) { host.Emit(jsonx.MustMarshal(news)) }

// Watch calls hear with each piece of news of this kind.
func (n News[T]) Watch(terminal view.Notices, hear func(T)) {
	terminal.OnEvent(func(event protocol.Record) {
		if news, ok := n.Read(event); ok {
			hear(news)
		}
	})
}

// Read reports whether an event is news of this kind, and decodes it.
func (n News[T]) Read(event protocol.Record) (news T, ok bool) {
	told, ok := event.(*protocol.PluginNews)
	if !ok || told.Plugin != n.Plugin {
		return news, false
	}
	err := jsonx.Unmarshal(told.News, &news)
	return news, err == nil && (n.Is == nil || n.Is(news))
}

// Signature implements Declaration.
func (News[T]) Signature() Signature { return Signature{Kind: "news", Type: reflect.TypeFor[T]()} }

// Action declares something that a front end can ask of a plugin. Params and Result may be None.
type Action[Params, Result any] struct {
	// Plugin is the plugin's ID.
	Plugin, Name string
}

// Serve carries the action out. Calls may overlap. Data that is left out gives the zero Params, and data of another
// shape is refused.
func (a Action[Params, Result]) Serve(host Registry, do func(ctx context.Context, params Params) (Result, error)) {
	host.AddAction(a.Name, func(ctx context.Context, data JSON) (any, error) {
		var params Params
		if len(data) > 0 && !isNone[Params]() {
			if err := jsonx.Unmarshal(data, &params); err != nil {
				return nil, fmt.Errorf("the data of the action %s is not valid: %w", a.Name, err)
			}
		}
		result, err := do(ctx, params)
		if err != nil || isNone[Result]() {
			return nil, err
		}
		return result, nil
	})
}

// On is Serve for an action whose Result is None.
func (a Action[Params, Result]) On(host Registry, do func(ctx context.Context, params Params) error) {
	a.Serve(host, func(ctx context.Context, params Params) (none Result, err error) { return none, do(ctx, params) })
}

// Send asks for the action from the plugin's own view, and does not wait. The terminal shows an error.
func (a Action[Params, Result]) Send(terminal view.Terminal, params Params) {
	terminal.Act(a.Name, a.Command(params).Data)
}

// Command returns the action as a client sends it.
func (a Action[Params, Result]) Command(params Params) *protocol.PluginAction {
	command := &protocol.PluginAction{Plugin: a.Plugin, Action: a.Name}
	if !isNone[Params]() {
		command.Data = jsonx.MustMarshal(params)
	}
	return command
}

// Call asks for the action, and waits for its result. It takes a client.Client or a Host.
func (a Action[Params, Result]) Call(ctx context.Context, agent interface {
	Do(ctx context.Context, command protocol.Record) (any, error)
}, params Params,
) (result Result, err error) {
	data, err := agent.Do(ctx, a.Command(params))
	if err != nil || data == nil {
		return result, err
	}
	err = jsonx.Unmarshal(jsonx.MustMarshal(data), &result) // that of an agent in another process is still JSON
	return result, err
}

// Signature implements Declaration.
func (a Action[Params, Result]) Signature() Signature {
	return Signature{Kind: "action", Name: a.Name, Type: reflect.TypeFor[Result](), Params: reflect.TypeFor[Params]()}
}

func isNone[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[None]() }

// Details declares the type of tool.Result.Details for one of the plugin's tools.
type Details[T any] struct{ Tool string }

// Encode returns the value for tool.Result.Details.
func (Details[T]) Encode(details T) JSON { return jsonx.MustMarshal(details) }

// Read reports false for details that are missing or have another shape, as those of an old session may.
func (Details[T]) Read(stored JSON) (details T, ok bool) {
	err := jsonx.Unmarshal(stored, &details)
	return details, err == nil
}

// Signature implements Declaration.
func (d Details[T]) Signature() Signature {
	return Signature{Kind: "details", Name: d.Tool, Type: reflect.TypeFor[T]()}
}
