package extensions

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"archimedes/internal/agent/request"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/bridge/relay"
	"archimedes/internal/provider/wire"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/tasks"
	"archimedes/llm"
	"archimedes/plugin"
)

func (b *binding) acceptProviders(providers Providers) {
	if b.host.runtime.offerModels(b.agent.Registry, providers) {
		b.newModels.Store(true)
	}
}

// client sends the requests for an extension's provider through the host. The others are ours to send, and the
// extensions see those of the root's conversation.
type client struct {
	*binding
	own  llm.Client
	root bool
}

func (b *binding) client(root bool) plugin.Handler[plugin.None, llm.Client] {
	return func(_ context.Context, _ plugin.None, own llm.Client) (llm.Client, error) {
		return client{b, own, root}, nil
	}
}

func (c client) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if c.agent.Registry.Proxied(req.Model.Provider) {
		return c.throughHost(ctx, req, emit)
	}
	if c.root && req.Cache != llm.CacheNone {
		ctx = wire.WithTap(ctx, c.tap(ctx, req.Model))
	}
	return c.own.Stream(ctx, req, emit)
}

func (c client) throughHost(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	// emit may wait for a client or for a handler, and the host's messages must go on meanwhile.
	var shown tasks.Queue
	show := func(item jsonx.Value) {
		var delta llm.Delta
		if jsonx.Unmarshal(item, &delta) == nil {
			shown.Add(func() { emit(delta) })
		}
	}
	var streamed relay.Streamed
	err := c.call(ctx, node.Request{Method: "stream", Params: relay.NewModelRequest(req), OnItem: show}, &streamed)
	shown.Wait()
	if err != nil || streamed.Reply == nil {
		return request.Failure(ctx, req, withRemedy(cmp.Or(err, errors.New("the extension's provider gave no reply"))))
	}
	reply, err := streamed.Outcome()
	if err != nil && ctx.Err() != nil {
		reply.StopReason, err = llm.StopAborted, ctx.Err()
	}
	return reply, err
}

func (c client) tap(ctx context.Context, model *llm.Model) (tap wire.Tap) {
	if c.handles("before_provider_request") {
		tap.Body = func(body jsonx.Value) jsonx.Value {
			var edited jsonx.Value
			if c.emit(ctx, "before_provider_request", event{"payload": body}, &edited) && edited.Kind() == '{' {
				return edited
			}
			return body
		}
	}
	if c.handles("before_provider_headers") {
		tap.Header = func(header http.Header) {
			var edited map[string]*string
			if !c.emit(ctx, "before_provider_headers", event{"headers": flat(header)}, &edited) {
				return
			}
			clear(header)
			for name, value := range edited {
				if value != nil {
					header.Set(name, *value)
				}
			}
		}
	}
	tap.Response = func(response *http.Response) {
		fields := event{"status": response.StatusCode, "headers": flat(response.Header)}
		c.emit(ctx, "after_provider_response", fields, nil)
	}
	if c.handles("provider_stream_event") {
		tap.Event = func(data jsonx.Value) {
			fields := event{"provider": model.Provider, "api": model.API, "model": model.ID, "data": data}
			c.emit(ctx, "provider_stream_event", fields, nil)
		}
	}
	return tap
}

func flat(header http.Header) map[string]string {
	fields := map[string]string{}
	for name, values := range header {
		fields[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return fields
}
