package extensions

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"archimedes/internal/bridge/extensions/node"
	"archimedes/internal/front/tui/remote"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/tasks"
	"archimedes/plugin"
	"archimedes/protocol"
)

// serve takes the host's calls, in order. Those that may wait go on in the background.
func (b *binding) serve(in node.Incoming) {
	switch in.Method {
	case "offer":
		take(b, in, b.accept)
	case "providers":
		take(b, in, b.acceptProviders)
	case "servers":
		take(b, in, func(all map[string]plugin.JSON) { plugin.Servers.Publish(b.to.Bus(), all) })
	case "append":
		take(b, in, b.agent.Journal.Adopt)
	case "send":
		take(b, in, b.send)
	case "show":
		take(b, in, b.show)
	case "failed":
		take(b, in, b.failed)
	case "scene":
		take(b, in, b.host.terminal.paint)
	case "order":
		take(b, in, b.host.terminal.order)
	case "quit":
		b.to.Go(b.quit)
	case "ask":
		answer(b, in, func(ctx context.Context, form protocol.Form) (any, error) { return b.display.ask(ctx, form) })
	case "runTool":
		answer(b, in, b.tools.runNested)
	case "awaitIdle":
		answer(b, in, func(ctx context.Context, _ struct{}) (any, error) { return nil, b.awaitIdle(ctx) })
	case "do":
		answer(b, in, b.do)
	}
}

func take[T any](b *binding, in node.Incoming, use func(T)) {
	var params T
	if err := jsonx.Unmarshal(in.Params, &params); err != nil {
		reason := "an argument has the wrong type: " + err.Error()
		b.failed(protocol.PluginError{Path: ID, Event: in.Method, Error: reason})
		return
	}
	use(params)
}

func answer[T any](b *binding, in node.Incoming, work func(context.Context, T) (any, error)) {
	var params T
	if in.Params != nil {
		if err := jsonx.Unmarshal(in.Params, &params); err != nil {
			in.Reply(nil, fmt.Errorf("an argument has the wrong type: %w", err))
			return
		}
	}
	started := b.to.Go(func(ctx context.Context) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(in.Context, cancel)()
		result, err := work(ctx, params)
		if current := b.host.current.Load(); current != nil {
			current.sync(true)
		}
		in.Reply(result, err)
	})
	if !started {
		in.Reply(nil, plugin.ErrGone)
	}
}

func (b *binding) accept(offer Offer) {
	before := b.offer.Swap(&offer)
	b.tools.give(b.to, true)
	if reflect.DeepEqual(before.Commands, offer.Commands) {
		return
	}
	commands := make([]plugin.Command, len(offer.Commands))
	for i, offered := range offer.Commands {
		commands[i] = plugin.Command{
			Name: offered.Name, Description: offered.Description, Source: offered.SourceInfo,
			Run: func(ctx context.Context, arguments string) error { return b.runCommand(ctx, offered.Name, arguments) },
		}
	}
	b.to.SetCommands(commands)
}

// runCommand outlives the plugins, since the command may be waiting for a new session or a reload.
func (b *binding) runCommand(ctx context.Context, name, arguments string) error {
	tasks.Detach(ctx)
	b.sync(true)
	err := b.call(context.Background(), node.Request{Method: "runCommand", Params: Invocation{name, arguments}}, nil)
	if ended, ok := errors.AsType[*node.EndedError](err); ok && ended.Stopped {
		return nil
	}
	return withRemedy(err)
}

func (b *binding) send(sent Sent) {
	if sent.Delivery == "" {
		b.agent.Record(sent.Message)
	} else if err := b.to.Send(sent.Message, sent.Delivery); err != nil {
		b.failed(protocol.PluginError{Path: ID, Event: "send_message", Error: err.Error()})
	}
}

// show keeps an extension's key apart from a plugin's, whose text a front end may leave out for something richer.
func (b *binding) show(request protocol.UIRequest) {
	for _, key := range []*string{&request.StatusKey, &request.WidgetKey} {
		if *key != "" && b.host.opts.Mode != "rpc" && b.agent.Manifest.Find(*key).ID != "" {
			*key += " (extension)"
		}
	}
	b.display.show(request)
}

// failed names the extension by its path for a client of Pi's RPC, and by its name for a person.
func (b *binding) failed(failure protocol.PluginError) {
	for _, extension := range enabledIn(b.agent.Workspace) {
		if failure.Path == extension.Name || failure.Path == extension.Source.Path {
			failure.Path = extension.Name
			if b.host.opts.Mode == "rpc" {
				failure.Path = extension.Source.Path
			}
		}
	}
	failure.Error = b.to.Secrets().Mask(failure.Error)
	b.agent.Events.Emit(&failure)
}

// do carries out a command. After one that replaces the plugins, it waits until the extensions have started again.
func (b *binding) do(ctx context.Context, line jsonx.Value) (any, error) {
	_, command := protocol.ParseCommand(line)
	result, err := b.to.Do(ctx, command)
	if next := b.host.current.Load(); next != b && next != nil {
		next.agent.AwaitStart(next.ctx)
	}
	return result, err
}

func (b *binding) awaitIdle(ctx context.Context) error {
	settled := b.agent.Events.Subscribe(new(protocol.AgentSettled).Type())
	defer settled.Close()
	defer context.AfterFunc(ctx, settled.Close)()
	for b.agent.Status().Running {
		if settled.Receive() == nil {
			return plugin.ErrGone
		}
	}
	return nil
}

func (b *binding) quit(ctx context.Context) {
	switch {
	case b.awaitIdle(ctx) != nil:
	case b.host.Quit != nil:
		b.host.Quit()
	case b.host.opts.Mode == "":
		b.agent.Events.Warn("an extension has asked to quit (ctx.shutdown), which it cannot do here")
	default:
		b.host.terminal.order(remote.Order{Quit: true})
	}
}
