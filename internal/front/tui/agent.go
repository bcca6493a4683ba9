package tui

import (
	"runtime/debug"
	"slices"
	"time"

	"archimedes/internal/front/tui/dialogs"
	"archimedes/internal/front/tui/dialogs/form"
	"archimedes/internal/front/tui/ui"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// tidyDelay outlasts the splash and the first drawing of a transcript.
const tidyDelay = 2 * time.Second

// agent is what the UI knows of the engine.
type agent struct {
	state     protocol.State
	stats     protocol.Stats
	workspace protocol.Workspace
	commands  []protocol.SlashCommand
	queues    protocol.Queues
	forms     map[string]ui.Dialog

	running bool
	// task names the summary that is being written, if one is.
	task  string
	since time.Time
	// retryAt is when a failed request is next tried.
	retryAt time.Time
	// stale is set while an engine that was busy has yet to reload.
	stale bool
	// refreshing is set while state and stats are being read, and outdated if they have changed again since.
	refreshing, outdated bool
	// answeredAt is when the person last answered a form.
	answeredAt time.Time
}

func newAgent() agent { return agent{forms: map[string]ui.Dialog{}} }

func (g *agent) busy() bool { return g.running || g.task != "" }

// begin starts the clock, unless something else is going on.
func (g *agent) begin() {
	if !g.busy() {
		g.since = time.Now()
	}
}

// change is how much of the engine's state a command may have changed.
type change int

const (
	nothing change = iota
	newState
	newBranch
	newWorkspace
	newSession
)

func changeOf(command protocol.Record) change {
	switch command.(type) {
	case *protocol.NewSession, *protocol.SwitchSession, *protocol.Fork, *protocol.Clone:
		return newSession
	case *protocol.Reload, *protocol.SetTrust, *protocol.SetScope:
		return newWorkspace
	case *protocol.NavigateTree:
		return newBranch
	case *protocol.SetModel, *protocol.CycleModel, *protocol.SetThinkingLevel, *protocol.CycleThinkingLevel,
		*protocol.SetSessionName, *protocol.SetSteeringMode, *protocol.SetFollowUpMode, *protocol.SetAutoCompaction:
		return newState
	}
	return nothing
}

// Call implements ui.App.
func (a *App) Call(command protocol.Record, then func(data any)) {
	move, moving := command.(*protocol.NavigateTree)
	if moving = moving && move.Summarize && !a.agent.busy(); moving {
		a.agent.begin()
		a.agent.task = "Summarising the branch"
	}
	notesFrom := a.transcript.Len()
	a.link.call(command, func(data any, err error) {
		if moving {
			a.agent.task = ""
		}
		if err != nil {
			a.Fail(err)
			return
		}
		a.catchUp(changeOf(command), notesFrom, func() {
			if then != nil {
				then(data)
			}
		})
	})
}

// fetch asks the engine for something that it always has.
func fetch[T any](a *App, command protocol.Record, use func(T)) {
	a.link.call(command, func(data any, _ error) {
		if value, ok := data.(T); ok {
			use(value)
		}
	})
}

func (a *App) fetchCommands() {
	fetch(a, &protocol.GetCommands{}, func(list protocol.SlashCommands) {
		first := a.agent.commands == nil
		if a.agent.commands = list.Commands; first && a.composer.editor.StartsWith("/") {
			a.complete(false) // it was typed before the plugins had loaded
		}
	})
}

// catchUp reads again what has changed, and then calls then, unless that is nil. Responses come in order.
func (a *App) catchUp(changed change, notesFrom int, then func()) {
	if changed == nothing {
		then()
		return
	}
	if changed >= newWorkspace {
		fetch(a, &protocol.GetWorkspace{}, a.enterWorkspace)
	}
	if changed == newBranch || changed == newSession {
		fetch(a, &protocol.GetBranch{}, func(branch protocol.Entries) {
			a.loadBranch(branch.Entries, notesFrom)
			a.divide(changed)
		})
	}
	fetch(a, &protocol.GetSessionStats{}, func(stats protocol.Stats) { a.agent.stats = stats })
	fetch(a, &protocol.GetState{}, func(state protocol.State) {
		if a.agent.state = state; changed >= newWorkspace {
			a.fetchCommands() // last, since the answer waits for plugins to load and no frame needs it
		}
		if a.publishStatus(); then != nil {
			then()
		}
	})
}

func (a *App) enterWorkspace(workspace protocol.Workspace) {
	old := a.agent.workspace
	a.agent.workspace = workspace
	moved := workspace.WorkDir != old.WorkDir
	if moved {
		a.composer.moveTo(a.opts.Home.Env, workspace.WorkDir)
	}
	if moved || workspace.Trusted != old.Trusted || !slices.Equal(workspace.Themes, old.Themes) {
		a.configure()
	}
	if workspace.NeedsTrust && !a.isGuest && (moved || !old.NeedsTrust) { // a reload may find the first file that needs it
		dialogs.AskTrust(a)
	}
}

func (a *App) loadBranch(branch []*session.Entry, notesFrom int) {
	const remembered = 100
	a.transcript.Load(branch, notesFrom)
	a.viewport.Reset()
	// Loading leaves garbage behind, which an idle program would hold for minutes.
	time.AfterFunc(tidyDelay, debug.FreeOSMemory)
	var prompts []string
	for _, entry := range slices.Backward(branch) {
		if entry.Is(llm.RoleUser) && len(prompts) < remembered && !a.composer.hasHistory {
			prompts = append(prompts, entry.Message.Content.Text())
		}
	}
	for _, prompt := range slices.Backward(prompts) {
		a.composer.remember(prompt)
	}
}

// Reload implements ui.App.
func (a *App) Reload() {
	a.configure()
	waited := a.agent.stale
	if a.agent.stale = a.agent.busy(); a.agent.stale {
		return
	}
	command, notesFrom := new(protocol.Reload), a.transcript.Len()
	a.link.call(command, func(_ any, err error) {
		// The engine refuses only while it or a subagent is at work.
		if a.agent.stale = err != nil; err == nil {
			a.catchUp(changeOf(command), notesFrom, func() {})
		} else if !waited {
			a.Tell("The plugins take up the change after a reply, once no subagent is at work.")
		}
	})
}

func (a *App) onEvent(event protocol.Record) {
	if warning, ok := event.(*protocol.Warning); ok {
		if a.reported[warning.Message] {
			return
		}
		a.reported[warning.Message] = true
	}
	if !a.isGuest {
		a.transcript.Apply(event)
	}
	if isPiece(event) {
		return
	}
	a.plugins.tell(event)
	if a.agent.follow(event) {
		a.refresh()
	}
	switch event := event.(type) {
	case *protocol.UIRequest:
		a.display(event)
	case *protocol.CommandsChanged:
		a.fetchCommands()
	case *protocol.FormOpened:
		a.openForm(event)
	case *protocol.FormClosed:
		a.Close(a.agent.forms[event.ID])
		delete(a.agent.forms, event.ID)
	case *protocol.AgentSettled:
		if clear(a.reported); a.agent.stale {
			a.Reload()
		}
	}
}

// refresh reads the state again, once for any number of changes that come while it does.
func (a *App) refresh() {
	if a.agent.outdated = a.agent.refreshing; a.agent.refreshing {
		return
	}
	a.agent.refreshing = true
	a.catchUp(newState, 0, func() {
		if a.agent.refreshing = false; a.agent.outdated {
			a.refresh()
		}
	})
}

// follow keeps track of what the agent is doing, and reports whether its state or its totals have changed.
func (g *agent) follow(event protocol.Record) (changed bool) {
	switch event := event.(type) {
	case *protocol.AgentStart:
		g.begin()
		g.running, g.retryAt = true, time.Time{}
	case *protocol.AgentSettled:
		g.running, g.retryAt = false, time.Time{}
	case *protocol.CompactionStart:
		g.begin()
		g.task = "Compacting"
	case *protocol.CompactionEnd:
		g.task = ""
	case *protocol.RetryStart:
		g.retryAt = time.Now().Add(time.Duration(event.DelayMs) * time.Millisecond)
		return false
	case *protocol.QueueUpdate:
		g.queues = event.Queues
		return false
	case *protocol.MessageEnd:
		return event.Message.Role != llm.RoleToolResult || event.Message.Usage != nil
	case *protocol.SessionInfoChanged, *protocol.ThinkingLevelChanged, *protocol.Charged:
	default:
		return false
	}
	return true
}

func (a *App) openForm(opened *protocol.FormOpened) {
	dialog := form.New(a, opened.Form, time.Since(a.agent.answeredAt), func(answers protocol.Answers) {
		a.agent.answeredAt = time.Now()
		a.Close(a.agent.forms[opened.ID])
		a.link.conn.Send(opened.ID, &protocol.FormResponse{Answers: answers}) // this never waits
	})
	a.agent.forms[opened.ID] = dialog
	a.Open(dialog)
}
