package tui

import (
	"context"
	"slices"
	"time"

	"archimedes/client"
	"archimedes/internal/front/tui/jobs"
	"archimedes/protocol"
)

// agent is the UI's client of the engine, and what that has been told.
type agent struct {
	client *client.Client
	status client.Status
	// task names work of the engine's that no event tells of, which began at taskSince.
	task      string
	taskSince time.Time
}

// connect has each record delivered on the queue's goroutine: to the status, and then to onRecord. onChange follows
// each batch that has more than pieces of text. It serves the queue itself until the engine has said all that the
// first frame shows.
func (g *agent) connect(
	ctx context.Context, conn protocol.Conn, queue *jobs.Queue, onRecord func(protocol.Record), onChange func(),
) {
	g.client = client.New(conn, client.Options{
		OnRecord: func(record protocol.Record) {
			g.status.Apply(record)
			onRecord(record)
		},
		Dispatch: func(batch []protocol.Record, deliver func()) {
			pace(ctx, queue, batch, func() {
				deliver()
				if slices.ContainsFunc(batch, isWhole) {
					onChange()
				}
			})
		},
	})
	greeting, welcomed := context.WithCancel(context.Background())
	defer welcomed()
	client.Go(g.client, &protocol.Hello{Masks: true, Follow: true}, func(protocol.Welcome, error) { welcomed() })
	queue.Serve(greeting, jobs.Batch.Run)
}

// Client implements ui.App, as the next three do.
func (g *agent) Client() *client.Client { return g.client }

func (g *agent) State() protocol.State { return g.status.State }

func (g *agent) Workspace() protocol.Workspace { return g.status.Workspace }

func (g *agent) BeginTask(name string) (end func()) {
	if g.busy() {
		return func() {}
	}
	g.task, g.taskSince = name, time.Now()
	return func() { g.task = "" }
}

func (g *agent) busy() bool { return g.status.Busy() || g.task != "" }

// activity says what a busy agent is doing, and since when.
func (g *agent) activity() (name string, since time.Time) {
	switch {
	case g.task != "":
		return g.task, g.taskSince
	case g.status.Compacting:
		return "Compacting", g.status.Since
	}
	return "Working", g.status.Since
}

// commands is empty until the plugins have loaded.
func (g *agent) commands() []protocol.SlashCommand {
	if g.status.Commands == nil {
		return nil
	}
	return g.status.Commands.Commands
}
