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

// Prompt starts a run, joins a queue during one, or runs a plugin's command. It yields Accepted.
type Prompt struct {
	Message           string      `json:"message"`
	Images            llm.Content `json:"images,omitzero"`
	StreamingBehavior Delivery    `json:"streamingBehavior,omitzero"`
}

// Steer queues a message for the next turn. It yields Accepted.
type Steer struct {
	Message string      `json:"message"`
	Images  llm.Content `json:"images,omitzero"`
}

// FollowUp queues a message for the end of the run. It yields Accepted.
type FollowUp struct {
	Message string      `json:"message"`
	Images  llm.Content `json:"images,omitzero"`
}

// Abort stops the run or summary in progress, and responds once it has stopped.
type Abort struct{}

// ClearQueue empties both queues. It yields Queues.
type ClearQueue struct{}

// GetState yields State.
type GetState struct{}

// GetMessages yields Messages.
type GetMessages struct{}

// SetModel yields the model.
type SetModel struct {
	Provider string `json:"provider"`
	ModelID  string `json:"modelId"`
}

// CycleModel moves to the next model in scope. It yields CycledModel, or null if there is no other.
type CycleModel struct {
	// Backward is ours.
	Backward bool `json:"backward,omitzero"`
}

// GetAvailableModels yields Models.
type GetAvailableModels struct{}

// SetThinkingLevel picks the nearest level that the model offers.
type SetThinkingLevel struct {
	Level llm.Level `json:"level"`
}

// CycleThinkingLevel yields CycledLevel, or null if the model does not think.
type CycleThinkingLevel struct{}

// GetAvailableThinkingLevels yields Levels.
type GetAvailableThinkingLevels struct{}

// SetSteeringMode is saved in the user's settings.
type SetSteeringMode struct {
	Mode string `json:"mode"`
}

// SetFollowUpMode is saved in the user's settings.
type SetFollowUpMode struct {
	Mode string `json:"mode"`
}

// Compact stops any run and summarises older messages. It yields Compaction.
type Compact struct {
	CustomInstructions string `json:"customInstructions,omitzero"`
}

// SetAutoCompaction is saved in the user's settings.
type SetAutoCompaction struct {
	Enabled *bool `json:"enabled"`
}

// SetAutoRetry is saved in the user's settings.
type SetAutoRetry struct {
	Enabled *bool `json:"enabled"`
}

// AbortRetry ends the wait before a retry, and with it the run.
type AbortRetry struct{}

// Bash runs the user's own shell command. It yields BashResult.
type Bash struct {
	Command            string `json:"command"`
	ExcludeFromContext bool   `json:"excludeFromContext,omitzero"`
}

// AbortBash stops the user's shell commands.
type AbortBash struct{}

// GetSessionStats yields Stats.
type GetSessionStats struct{}

// ExportHTML yields Exported.
type ExportHTML struct {
	OutputPath string `json:"outputPath,omitzero"`
}

// NewSession yields Switched.
type NewSession struct {
	ParentSession string `json:"parentSession,omitzero"`
}

// SwitchSession yields Switched.
type SwitchSession struct {
	SessionPath string `json:"sessionPath"`
}

// Fork starts a session from just before a user message. It yields Switched, with that message's text.
type Fork struct {
	EntryID string `json:"entryId"`
}

// Clone starts a session from the active branch. It yields Switched.
type Clone struct{}

// GetForkMessages yields ForkPoints.
type GetForkMessages struct{}

// GetEntries yields Entries.
type GetEntries struct {
	Since *string `json:"since,omitzero"`
}

// GetTree yields Tree.
type GetTree struct{}

// GetLastAssistantText yields LastText.
type GetLastAssistantText struct{}

// SetSessionName names the session.
type SetSessionName struct {
	Name string `json:"name"`
}

// GetCommands yields SlashCommands.
type GetCommands struct{}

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
