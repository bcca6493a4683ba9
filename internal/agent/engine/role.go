package engine

import (
	"context"

	"archimedes/internal/agent"
	"archimedes/internal/agent/events"
	"archimedes/internal/agent/host"
	"archimedes/internal/agent/journal"
	"archimedes/internal/agent/runner"
	"archimedes/internal/store/safefile"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// Role holds the parts that differ between the root agent, a child, and the plugins inside Pi.
type Role struct {
	Events *events.Hub
	Runner Runner
	Models agent.Models
	// Store says how a session is written.
	Store func(*session.Session) journal.Store
	// Command returns the slash command that a prompt's first word names, or nil.
	Command func(plugins *host.Plugins, name string) *host.Command
	// Undeclared names active tools that the runner keeps from the model.
	Undeclared func() []string
	// ForeignShell is as in plugin.Info, and may be nil.
	ForeignShell func() bool
	// Navigate, if set, has another program move in the tree, which it can do only for a slash command.
	Navigate func(ctx context.Context, entryID string) (protocol.Switched, error)
	// Loaded is called when the plugins of a load have been set up, and Started when they have started too.
	Loaded, Started func(*Load)
}

// Runner runs the conversation. The methods are those of runner.Runner.
type Runner interface {
	Attach(parts *agent.Parts)
	Status() runner.Status
	Prompt(input runner.Input, delivery protocol.Delivery, accept func(protocol.Disposition)) error
	Send(ctx context.Context, message *llm.Message, delivery protocol.Delivery) error
	Record(message *llm.Message)
	Pause() (resume func())
	Stop() (resume func())
	Drain()
}

// PluginCommand is the Role.Command of an agent whose prompts a person writes.
func PluginCommand(plugins *host.Plugins, name string) *host.Command { return plugins.Command(name) }

// RootStore is the Role.Store of a root agent. Before any tool can read a file, it clears up after a process that was
// killed in the middle of a write.
func RootStore(agentDir string, hub *events.Hub) func(*session.Session) journal.Store {
	return func(s *session.Session) journal.Store {
		for _, notice := range safefile.Recover(safefile.BackupDir(agentDir)) {
			hub.Warn(notice)
		}
		return journal.Durable(agentDir, s)
	}
}
