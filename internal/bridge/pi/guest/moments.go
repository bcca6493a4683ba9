package guest

import (
	"context"
	"slices"

	"archimedes/internal/agent/briefs"
	"archimedes/internal/agent/hooks"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// heard returns those of the hooks below that have a handler. Pi is spared the way here for the others.
func (g *Guest) heard() []string {
	names := []string{plugin.Input.Name, plugin.BeforeSettle.Name, plugin.BeforeCompact.Name, plugin.AfterCompact.Name}
	has := g.Current().Hooks.Has
	return slices.DeleteFunc(names, func(name string) bool {
		return !has(name) && (name != plugin.AfterCompact.Name || !has(plugin.Brief.Name))
	})
}

// Input returns what the person typed, as the plugins have left it.
func (g *Guest) Input(ctx context.Context, delivery protocol.Delivery, typed plugin.Typed) plugin.Typed {
	load := g.Current()
	load.AwaitStart(ctx)
	typed, _ = hooks.Run(ctx, load.Hooks, plugin.Input, delivery, typed) // clients hear of a failure
	return typed
}

// BeforeSettle says how a run with this last reply is to go on.
func (g *Guest) BeforeSettle(ctx context.Context, reply *llm.Message) plugin.Continuation {
	next, _ := hooks.Run(ctx, g.Current().Hooks, plugin.BeforeSettle, reply, plugin.Continuation{}) // as above
	return next
}

// BeforeCompact fails if the compaction is not to be made. Pi writes the summary in any case.
func (g *Guest) BeforeCompact(ctx context.Context, about plugin.Compacting) error {
	_, err := hooks.Run(ctx, g.Current().Hooks, plugin.BeforeCompact, about, nil)
	return err
}

// AfterCompact has Pi add the messages that the plugins follow a summary with. willRetry says that Pi is about to
// ask the model again.
func (g *Guest) AfterCompact(ctx context.Context, made plugin.Compacted, willRetry bool) {
	added, _ := hooks.Run(ctx, g.Current().Hooks, plugin.AfterCompact, made, nil) // clients hear of a failure
	for _, message := range added {
		g.runs.Record(message)
	}
	// What is recorded during a run waits for the end of a turn, and between runs the next prompt brings a brief.
	if willRetry {
		g.brief(ctx, func(brief *llm.Message) { g.runs.pi.Deliver(brief, protocol.AsSteer) })
	} else if g.runs.Status().Running {
		g.brief(ctx, g.runs.Record)
	}
}

// brief has Pi add a message, since its prompts cannot carry one.
func (g *Guest) brief(ctx context.Context, add func(*llm.Message)) {
	if brief := briefs.Gather(ctx, g.Current().Parts); brief != "" {
		add(briefs.Message(brief))
	}
}
