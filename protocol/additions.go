package protocol

import (
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// The records in this file are ours, not Pi's.

// Hello turns on the events in this file, and whole forms in place of UIRequest dialogs.
type Hello struct {
	Yields[Welcome]
	// Masks promises that the client hides a secret as it is typed, and keeps no copy.
	Masks bool `json:"masks,omitzero"`
	// Follow also turns on the events that keep a client's copy of the agent current: BranchLoaded,
	// WorkspaceChanged, StateChanged and CommandsListed. All but the last come at once, ahead of the Welcome.
	Follow bool `json:"follow,omitzero"`
}

// NavigateTree continues from another entry, or from just before it if it is the user's.
type NavigateTree struct {
	Yields[Switched]
	EntryID string `json:"entryId"`
	// Summarize carries notes on the branch that is left into the one that is entered.
	Summarize          bool   `json:"summarize,omitzero"`
	CustomInstructions string `json:"customInstructions,omitzero"`
	// Mark stores a Move, so that the session opens here even if nothing follows.
	Mark bool `json:"mark,omitzero"`
}

// MoveEntry is the custom type of an entry whose data is a Move.
const MoveEntry = "archimedes.move"

// Move records a move in the tree.
type Move struct {
	Version int `json:"version"`
	// From is the leaf that was left, if its branch has messages that this one lacks.
	From string `json:"from,omitzero"`
}

// InterruptedEntry is the custom type of an entry that says that the reply to the messages before it never came.
const InterruptedEntry = "archimedes.interrupted"

// SetLabel bookmarks an entry; an empty label removes the bookmark.
type SetLabel struct {
	Yields[None]
	EntryID string `json:"entryId"`
	Label   string `json:"label"`
}

// Reload reads settings, models and resources again, and restarts the plugins.
type Reload struct{ Yields[None] }

// WaitForIdle is answered when no run, compaction or move in the tree is under way or about to follow.
type WaitForIdle struct{ Yields[None] }

// GetWorkspace asks where the agent works, and what it has loaded there.
type GetWorkspace struct{ Yields[Workspace] }

// GetBranch asks for the entries of the active branch, from its root.
type GetBranch struct{ Yields[Entries] }

// GetContext asks what the next request consists of.
type GetContext struct{ Yields[ContextParts] }

// SetScope replaces the models that CycleModel goes through, until the engine ends. None means all.
type SetScope struct {
	Yields[None]
	Patterns []string `json:"patterns"`
}

// SetTrust decides about the project until the engine ends, and reloads. It saves nothing.
type SetTrust struct {
	Yields[None]
	Trusted bool `json:"trusted"`
}

// ExportJSONL writes the active branch as a session file with the session's id.
type ExportJSONL struct {
	Yields[Exported]
	OutputPath string `json:"outputPath"`
}

// PluginAction asks something of a plugin, and yields what that returns.
type PluginAction struct {
	Yields[any]
	Plugin string      `json:"plugin"`
	Action string      `json:"action"`
	Data   jsonx.Value `json:"data,omitzero"`
}

// FormResponse answers the FormOpened whose id it is sent with.
type FormResponse struct {
	Answers
}

// FormOpened puts a form to the person.
type FormOpened struct {
	ID string `json:"id"`
	Form
}

// FormClosed says that a form was answered, here or elsewhere, or withdrawn.
type FormClosed struct {
	ID string `json:"id"`
}

// PluginState replaces what a plugin last published.
type PluginState struct {
	Plugin string      `json:"plugin"`
	State  jsonx.Value `json:"state"`
}

// PluginNews is something that a plugin tells its views once.
type PluginNews struct {
	Plugin string      `json:"plugin"`
	News   jsonx.Value `json:"news"`
}

// Charged says that a side request or a child agent has added to the session's totals.
type Charged struct {
	Usage llm.Usage `json:"usage"`
}

// ToolHeld says that a call which has started waits to be allowed, and later that it no longer does.
type ToolHeld struct {
	ToolCallID string `json:"toolCallId"`
	Held       bool   `json:"held"`
	// Since is as in ToolStart.
	Since int64 `json:"since,omitzero"`
}

// Navigated says that the active branch is another one now.
type Navigated struct {
	LeafID *string `json:"leafId"`
}

// CommandsChanged says that GetCommands has another answer now.
type CommandsChanged struct{}

// Warning is something that the person should know, such as a bad setting.
type Warning struct {
	Message string `json:"message"`
}

// Welcome is the answer to Hello.
type Welcome struct {
	// Version counts changes to the additions that an older client would notice.
	Version int `json:"version"`
}

func (*Hello) Type() string           { return "hello" }
func (*NavigateTree) Type() string    { return "navigate_tree" }
func (*SetLabel) Type() string        { return "set_label" }
func (*ToolHeld) Type() string        { return "tool_execution_held" }
func (*Reload) Type() string          { return "reload" }
func (*WaitForIdle) Type() string     { return "wait_for_idle" }
func (*PluginAction) Type() string    { return "plugin_action" }
func (*FormResponse) Type() string    { return "form_response" }
func (*FormOpened) Type() string      { return "form_opened" }
func (*FormClosed) Type() string      { return "form_closed" }
func (*PluginState) Type() string     { return "plugin_state" }
func (*Warning) Type() string         { return "warning" }
func (*CommandsChanged) Type() string { return "commands_changed" }
func (*Navigated) Type() string       { return "navigated" }
func (*PluginNews) Type() string      { return "plugin_news" }
func (*Charged) Type() string         { return "charged" }
func (*GetWorkspace) Type() string    { return "get_workspace" }
func (*GetBranch) Type() string       { return "get_branch" }
func (*GetContext) Type() string      { return "get_context" }
func (*SetScope) Type() string        { return "set_scope" }
func (*SetTrust) Type() string        { return "set_trust" }
func (*ExportJSONL) Type() string     { return "export_jsonl" }
