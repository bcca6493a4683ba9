package editor

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync/atomic"
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	// restEvery is how often a running agent is looked at. No event says that its last subagent has ended.
	restEvery = 250 * time.Millisecond
	// farewell is how long the end of a session waits for the editor to hear of it.
	farewell = time.Second
	// retryAfter is the pause after the editor has not answered.
	retryAfter = 2 * time.Second
	// changesPlugin publishes the changed files, which the editor shows.
	changesPlugin = "rewind"
)

// link makes the window a client of the root agent, in a terminal and in a chat alike. It tells the window how the
// session stands, and carries out its commands.
type link struct {
	*editor
	// id is new with each session and reload.
	id      string
	stale   chan struct{}
	forms   atomic.Int32
	changes atomic.Value // a string of JSON
}

// standing is what the window knows of an agent.
type standing struct {
	TerminalID  string `json:"terminalId"`
	SessionID   string `json:"sessionId"`
	SessionFile string `json:"sessionFile"`
	WorkDir     string `json:"workDir"`
	Status      string `json:"status"`
	Mode        string `json:"mode"`
	Changes     string `json:"changes"`
}

func (e *editor) link(ctx context.Context) {
	l := &link{editor: e, id: rand.Text(), stale: make(chan struct{}, 1)}
	plugin.On(e.host, func(*protocol.AgentStart) { l.invalidate() })
	plugin.On(e.host, func(published *protocol.PluginState) {
		if published.Plugin == changesPlugin {
			l.changes.Store(string(published.State))
		}
		l.invalidate() // it may be the gate's mode
	})
	plugin.Forms.Listen(ctx, e.host.Bus(), func(form plugin.FormNews) {
		if form.Open {
			l.forms.Add(1)
		} else if l.forms.Load() > 0 { // it may have opened before a reload
			l.forms.Add(-1)
		}
		l.invalidate()
	})
	e.host.Go(l.report)
	e.host.Go(l.serve)
}

func (l *link) invalidate() {
	select {
	case l.stale <- struct{}{}:
	default:
	}
}

func (l *link) standing(ctx context.Context) standing {
	info := l.host.Info()
	now := standing{
		TerminalID: l.bridge.terminal, SessionID: info.SessionID, SessionFile: info.SessionFile, WorkDir: info.WorkDir,
		Status: "idle", Mode: plugin.GateMode.Ask(ctx, l.host.Bus(), plugin.None{}),
	}
	now.Changes, _ = l.changes.Load().(string)
	if l.forms.Load() > 0 {
		now.Status = "asking"
	} else if info.Running {
		now.Status = "running"
	}
	return now
}

func (l *link) report(ctx context.Context) {
	var told standing
	for ctx.Err() == nil {
		var again <-chan time.Time
		now := l.standing(ctx)
		if now.Status != "idle" {
			again = time.After(restEvery)
		}
		if now != told {
			if err := l.tell(ctx, now); err != nil {
				again = time.After(retryAfter)
			} else {
				told = now
			}
		}
		select {
		case <-l.stale:
		case <-again:
		case <-ctx.Done():
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	told.Status = "closed"
	_ = l.tell(last, told) // the agent ends without it
}

func (l *link) tell(ctx context.Context, now standing) error {
	_, err := call[jsonx.Value](ctx, l.bridge, "reportAgent", params{"agentId": l.id, "standing": now})
	return err
}

// serve asks for commands, since only the extension listens. Each runs by itself: one may wait for the person.
func (l *link) serve(ctx context.Context) {
	for ctx.Err() == nil {
		commands, err := await[[]jsonx.Value](ctx, l.bridge, "takeCommands", params{"agentId": l.id})
		if err != nil {
			wait(ctx, time.After(retryAfter))
		}
		for _, line := range commands {
			l.host.Go(func(ctx context.Context) { l.answer(ctx, line) })
		}
	}
}

func (l *link) answer(ctx context.Context, line jsonx.Value) {
	id, command := protocol.ParseCommand(line)
	answer := params{"agentId": l.id, "id": id}
	if !l.host.Serves(command) {
		answer["error"] = fmt.Sprintf("this session does not take %s from the editor", command.Type())
	} else if data, err := l.host.Do(ctx, command); err != nil {
		answer["error"] = err.Error()
	} else {
		answer["data"] = data
	}
	_, _ = call[jsonx.Value](ctx, l.bridge, "answerCommand", answer) // the window gives up when the agent closes
}
