package extensions

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/sys/jsonx"
	"archimedes/protocol"
)

// impatienceKey marks the context of calls that are given up once they are slow.
type impatienceKey struct{}

func (b *binding) handles(eventType string) bool {
	return slices.Contains(b.offer.Load().Events, eventType)
}

// emit shows an event to its handlers, and reports whether there are any and their result has been read. It is for
// events that go on without them.
func (b *binding) emit(ctx context.Context, eventType string, fields event, result any) bool {
	if !b.handles(eventType) {
		return false
	}
	err := b.ask(ctx, eventType, fields, result)
	if _, ended := errors.AsType[*node.EndedError](err); err != nil && !ended && ctx.Err() == nil &&
		!errors.Is(err, context.Canceled) {
		b.agent.Events.Emit(&protocol.PluginError{Path: ID, Event: eventType, Error: err.Error()})
	}
	return err == nil
}

// ask is emit for an event whose failure the caller deals with.
func (b *binding) ask(ctx context.Context, eventType string, fields event, result any) error {
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	fields["type"] = eventType
	// The tools and the prompt are the larger part of the mirror, and seldom change within a turn.
	b.sync(!strings.HasPrefix(eventType, "tool_") && !strings.HasPrefix(eventType, "message_"))
	return b.await(ctx, eventType, node.Request{Method: "emit", Params: fields}, result)
}

// await is call for something that holds the agent up, and so names an extension that takes long.
func (b *binding) await(ctx context.Context, occasion string, request node.Request, result any) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	warned := false
	request.OnSlow = func(extension string) {
		if warned || b.display.asking() || b.host.terminal.focused() {
			return
		}
		warned = true
		message := whose(extension) + " has not answered " + occasion + " for ten seconds"
		if ctx.Value(impatienceKey{}) != nil {
			b.agent.Events.Warn(message + ", so the agent goes on without it")
			giveUp()
		} else {
			b.agent.Events.Warn(message + "; you can stop the agent, and /reload starts the extensions again")
		}
	}
	return b.call(ctx, request, result)
}

func (b *binding) call(ctx context.Context, request node.Request, result any) error {
	process := b.process.Load()
	if process == nil {
		return errors.New("the extensions are not loaded")
	}
	return process.Call(ctx, request, result)
}

func (b *binding) sync(whole bool) {
	if process := b.process.Load(); process != nil {
		b.mirror.sync(process, whole)
	}
}

// fieldsOf returns the members of one of our events that has Pi's shape.
func fieldsOf(record any) event {
	fields := event{}
	members, _ := jsonx.Members(jsonx.MustMarshal(record))
	for _, member := range members {
		fields[member.Name] = member.Value
	}
	return fields
}
