package protocol

import "archimedes/internal/store/session"

// The events in this file go to a client that set Hello.Follow, so that it never has to ask again. Those that a
// command causes come ahead of its Response.

// StateChanged holds the agent's state and the session's totals after a change. Changes that come faster than the
// client reads are merged. The context's usage is estimated where GetSessionStats has none.
type StateChanged struct {
	State State `json:"state"`
	Stats Stats `json:"stats"`
}

// WorkspaceChanged holds the workspace after a change of session or scope, and after each reload.
type WorkspaceChanged struct {
	Workspace
}

// BranchLoaded replaces the conversation with the active branch, from its root.
type BranchLoaded struct {
	Entries []*session.Entry `json:"entries"`
	// Moved says that the session is the same, and the branch another.
	Moved bool `json:"moved,omitzero"`
	// Running says that a run is under way, so that more of the branch follows.
	Running bool `json:"running,omitzero"`
}

// CommandsListed holds the slash commands, once the plugins have loaded and whenever they change.
type CommandsListed struct {
	SlashCommands
}

func (*StateChanged) Type() string     { return "state_changed" }
func (*WorkspaceChanged) Type() string { return "workspace_changed" }
func (*BranchLoaded) Type() string     { return "branch_loaded" }
func (*CommandsListed) Type() string   { return "commands_listed" }
