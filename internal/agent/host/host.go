package host

import (
	"context"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/tasks"
	"archimedes/plugin"
	"archimedes/protocol"
)

// scope is one plugin in one load of an agent.
type scope struct {
	*Agent
	owner hooks.Owner
}

// host has a part for each of the larger interfaces that make up plugin.Host.
type host struct {
	scope
	plugin manifest.Configured

	registry
	conversation
	models
	display
}

var _ plugin.Host = (*host)(nil)

// Inside opens the agent behind a Host to a plugin of our own that needs more than plugins are promised. The number is
// the plugin's place in the order.
func Inside(of plugin.Host) (*Agent, int) {
	h := of.(*host)
	return h.Agent, h.owner.Order
}

func (h *host) Settings() plugin.Values { return h.plugin.Values }

func (h *host) Layers() []config.Layer { return h.Workspace.Settings().Layers }

func (h *host) Shell(script string) shell.Command { return h.Tools.Shell.Command(script) }

func (h *host) Env() environ.Env { return h.Tools.Shell.EnvWithKeys() }

func (h *host) Secrets() *secret.Set { return h.Registry.Secrets() }

func (h *host) Bus() *plugin.Bus { return h.Agent.Bus }

func (h *host) Go(work func(context.Context)) bool { return h.start(h.Tasks, work) }

func (h *host) GoOn(job func(context.Context)) bool {
	return h.Tasks.Context().Err() == nil && h.start(h.Jobs, job)
}

func (h *host) start(group *tasks.Group, work func(context.Context)) bool {
	return group.Go(func(ctx context.Context) {
		_ = h.owner.Call("background", func() error { work(ctx); return nil }) // clients hear of a panic
	})
}

func (h *host) Load(work func()) {
	done := h.Tools.BeginLoad()
	started := h.Go(func(context.Context) {
		defer done()
		work()
	})
	if !started {
		done()
	}
}

func (h *host) AddHandler(hook string, handler any) { h.Hooks.Add(h.owner, hook, handler) }

func (h *host) OnEvent(eventType string, observe func(protocol.Record)) {
	mailbox := h.Events.Subscribe(eventType)
	context.AfterFunc(h.Tasks.Context(), mailbox.Close)
	h.Tasks.Go(func(ctx context.Context) {
		for events := mailbox.Receive(); events != nil; events = mailbox.Receive() {
			for _, event := range events {
				// A plugin that fails on the report of its own failure would never stop.
				if _, failure := event.(*protocol.PluginError); !failure && ctx.Err() == nil {
					_ = h.owner.Call(event.Type(), func() error { observe(event); return nil })
				}
			}
		}
	})
}

func (h *host) Ask(ctx context.Context, form protocol.Form) ([]protocol.Answer, error) {
	ctx, cancel := h.Tasks.Bind(ctx)
	defer cancel()
	form.Asker = protocol.Asker{Plugin: h.plugin.ID, Agent: h.Name}
	return h.Broker.Ask(ctx, form)
}
