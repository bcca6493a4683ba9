package hooks

import (
	"context"
	"time"

	"archimedes/plugin"
	"archimedes/protocol"
)

// idleTime is how long the agent waits for the next message before it says so.
const idleTime = time.Minute

// hookNotifications tells the hooks when the agent waits for the person.
func (a *agent) hookNotifications(ctx context.Context) {
	notify := func(kind, text string) {
		a.host.Go(func(ctx context.Context) {
			a.fire(ctx, occasion{event: notification, names: []string{kind}, fields: fields{
				"notification_type": kind, "title": "Archimedes", "message": text,
			}})
		})
	}
	plugin.Forms.Listen(ctx, a.host.Bus(), func(form plugin.FormNews) {
		switch {
		case !form.Open || !a.host.Info().Running: // the person has opened it themselves
		case form.Asker.Plugin == "permission":
			notify("permission_prompt", "Archimedes needs your permission")
		default:
			notify("elicitation_dialog", "Archimedes has a question")
		}
	})
	idle := time.AfterFunc(idleTime, func() {
		if info := a.host.Info(); info.Attended && !info.Running {
			notify("idle_prompt", "Archimedes is waiting for your input")
		}
	})
	idle.Stop()
	context.AfterFunc(ctx, func() { idle.Stop() })
	plugin.On(a.host, func(*protocol.AgentSettled) { idle.Reset(idleTime) })
}
