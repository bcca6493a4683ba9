package protocol

import "archimedes/llm"

// Delivery says when a message that arrives during a run reaches the model.
type Delivery string

// The queues.
const (
	// AsSteer goes in after the current turn's tool calls.
	AsSteer Delivery = "steer"
	// AsFollowUp goes in when the agent would otherwise stop.
	AsFollowUp Delivery = "followUp"
)

// Prompt starts a run, joins a queue during one, or runs a plugin's command.
type Prompt struct {
	Yields[Accepted]
	Message           string      `json:"message"`
	Images            llm.Content `json:"images,omitzero"`
	StreamingBehavior Delivery    `json:"streamingBehavior,omitzero"`
}

// Steer queues a message for the next turn.
type Steer struct {
	Yields[Accepted]
	Message string      `json:"message"`
	Images  llm.Content `json:"images,omitzero"`
}

// FollowUp queues a message for the end of the run.
type FollowUp struct {
	Yields[Accepted]
	Message string      `json:"message"`
	Images  llm.Content `json:"images,omitzero"`
}

// Abort stops the run or summary in progress, and responds once it has stopped.
type Abort struct{ Yields[None] }

// ClearQueue empties both queues.
type ClearQueue struct{ Yields[Queues] }

// GetState asks for the agent's state.
type GetState struct{ Yields[State] }

// GetMessages asks for the messages that the model would be sent.
type GetMessages struct{ Yields[Messages] }

// SetModel chooses the model.
type SetModel struct {
	Yields[*llm.Model]
	Provider string `json:"provider"`
	ModelID  string `json:"modelId"`
}

// CycleModel moves to the next model in scope. Its result is null, or zero, if there is no other.
type CycleModel struct {
	Yields[CycledModel]
	// Backward is ours.
	Backward bool `json:"backward,omitzero"`
}

// GetAvailableModels asks for the models that have credentials.
type GetAvailableModels struct{ Yields[Models] }

// SetThinkingLevel picks the nearest level that the model offers.
type SetThinkingLevel struct {
	Yields[None]
	Level llm.Level `json:"level"`
}

// CycleThinkingLevel moves to the next level. Its result is null, or zero, if the model does not think.
type CycleThinkingLevel struct{ Yields[CycledLevel] }

// GetAvailableThinkingLevels asks for the levels that the model offers.
type GetAvailableThinkingLevels struct{ Yields[Levels] }

// SetSteeringMode is saved in the user's settings.
type SetSteeringMode struct {
	Yields[None]
	Mode string `json:"mode"`
}

// SetFollowUpMode is saved in the user's settings.
type SetFollowUpMode struct {
	Yields[None]
	Mode string `json:"mode"`
}

// Compact stops any run and summarises older messages.
type Compact struct {
	Yields[*Compaction]
	CustomInstructions string `json:"customInstructions,omitzero"`
	// KeepRunning is ours. It stops no run, but compacts ahead of its next request or at its end.
	KeepRunning bool `json:"keepRunning,omitzero"`
}

// SetAutoCompaction is saved in the user's settings.
type SetAutoCompaction struct {
	Yields[None]
	Enabled *bool `json:"enabled"`
}

// SetAutoRetry is saved in the user's settings.
type SetAutoRetry struct {
	Yields[None]
	Enabled *bool `json:"enabled"`
}

// AbortRetry ends the wait before a retry, and with it the run.
type AbortRetry struct{ Yields[None] }

// Bash runs the user's own shell command.
type Bash struct {
	Yields[BashResult]
	Command            string `json:"command"`
	ExcludeFromContext bool   `json:"excludeFromContext,omitzero"`
}

// AbortBash stops the user's shell commands.
type AbortBash struct{ Yields[None] }

// GetSessionStats asks for the session's totals.
type GetSessionStats struct{ Yields[Stats] }

// ExportHTML writes the session as a web page.
type ExportHTML struct {
	Yields[Exported]
	OutputPath string `json:"outputPath,omitzero"`
}

// NewSession leaves the session for an empty one.
type NewSession struct {
	Yields[Switched]
	ParentSession string `json:"parentSession,omitzero"`
}

// SwitchSession leaves the session for a stored one.
type SwitchSession struct {
	Yields[Switched]
	SessionPath string `json:"sessionPath"`
}

// Fork starts a session from just before a user message, whose text the result has.
type Fork struct {
	Yields[Switched]
	EntryID string `json:"entryId"`
}

// Clone starts a session from the active branch.
type Clone struct {
	Yields[Switched]
	// EntryID, which is ours, is the last entry to take, if that is not the leaf.
	EntryID string `json:"entryId,omitzero"`
}

// GetForkMessages asks for the messages at which the session can be forked.
type GetForkMessages struct{ Yields[ForkPoints] }

// GetEntries asks for the session's entries, or those after the one named by Since.
type GetEntries struct {
	Yields[Entries]
	Since *string `json:"since,omitzero"`
}

// GetTree asks for the session with all its branches.
type GetTree struct{ Yields[Tree] }

// GetLastAssistantText asks for what the model last said.
type GetLastAssistantText struct{ Yields[LastText] }

// SetSessionName names the session.
type SetSessionName struct {
	Yields[None]
	Name string `json:"name"`
}

// GetCommands asks for the slash commands, and waits for the plugins to load.
type GetCommands struct{ Yields[SlashCommands] }

// UIResponse answers the UIRequest whose id it is sent with.
type UIResponse struct {
	Value     *string `json:"value,omitzero"`
	Confirmed bool    `json:"confirmed,omitzero"`
	Cancelled bool    `json:"cancelled,omitzero"`
}

func (*Prompt) Type() string                     { return "prompt" }
func (*Steer) Type() string                      { return "steer" }
func (*FollowUp) Type() string                   { return "follow_up" }
func (*Abort) Type() string                      { return "abort" }
func (*ClearQueue) Type() string                 { return "clear_queue" }
func (*GetState) Type() string                   { return "get_state" }
func (*GetMessages) Type() string                { return "get_messages" }
func (*SetModel) Type() string                   { return "set_model" }
func (*CycleModel) Type() string                 { return "cycle_model" }
func (*GetAvailableModels) Type() string         { return "get_available_models" }
func (*SetThinkingLevel) Type() string           { return "set_thinking_level" }
func (*CycleThinkingLevel) Type() string         { return "cycle_thinking_level" }
func (*GetAvailableThinkingLevels) Type() string { return "get_available_thinking_levels" }
func (*SetSteeringMode) Type() string            { return "set_steering_mode" }
func (*SetFollowUpMode) Type() string            { return "set_follow_up_mode" }
func (*Compact) Type() string                    { return "compact" }
func (*SetAutoCompaction) Type() string          { return "set_auto_compaction" }
func (*SetAutoRetry) Type() string               { return "set_auto_retry" }
func (*AbortRetry) Type() string                 { return "abort_retry" }
func (*Bash) Type() string                       { return "bash" }
func (*AbortBash) Type() string                  { return "abort_bash" }
func (*GetSessionStats) Type() string            { return "get_session_stats" }
func (*ExportHTML) Type() string                 { return "export_html" }
func (*NewSession) Type() string                 { return "new_session" }
func (*SwitchSession) Type() string              { return "switch_session" }
func (*Fork) Type() string                       { return "fork" }
func (*Clone) Type() string                      { return "clone" }
func (*GetForkMessages) Type() string            { return "get_fork_messages" }
func (*GetEntries) Type() string                 { return "get_entries" }
func (*GetTree) Type() string                    { return "get_tree" }
func (*GetLastAssistantText) Type() string       { return "get_last_assistant_text" }
func (*SetSessionName) Type() string             { return "set_session_name" }
func (*GetCommands) Type() string                { return "get_commands" }
func (*UIResponse) Type() string                 { return "extension_ui_response" }
