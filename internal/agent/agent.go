// Package agent names the parts that an agent is made of. Each has its own package, state and lock; package engine
// puts them together.
package agent

import (
	"context"

	"archimedes/internal/agent/events"
	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/request"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/tasks"
)

// Parts are an agent as it was last loaded. Opening a session or reloading makes new Parts; they never change.
type Parts struct {
	// These last as long as the agent.
	Events   *events.Hub
	Registry *models.Registry
	Models   Models

	// These last as long as the session is open.
	Journal *journal.Journal
	// Jobs are the plugins' goroutines that outlast a reload.
	Jobs *tasks.Group

	// These last until the next reload.
	Workspace *workspace.Workspace
	Requests  *request.Sender
	Tools     *toolbox.Toolbox
	Hooks     *hooks.Set
	// Tasks are the plugins' other goroutines, the child agents and the user's shell commands.
	Tasks *tasks.Group
	// Started is closed when the handlers of plugin.SessionStart have returned.
	Started chan struct{}
}

// AwaitStart waits for Started, until ctx ends.
func (p *Parts) AwaitStart(ctx context.Context) {
	select {
	case <-p.Started:
	case <-ctx.Done():
	}
}

// Models knows an agent's model. It is a selection.Selector, unless another program chooses.
type Models interface {
	Current() selection.Choice
	// Load is told of each session that is opened or reloaded. With keep, a model that is in use stays.
	Load(j *journal.Journal, settings *config.Settings, keep bool) (problems []error)
	// Ready says what to do if no request can be made.
	Ready() error
}
