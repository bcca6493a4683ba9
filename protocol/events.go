package protocol

import (
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/tool"
)

// AgentStart opens a stretch of turns.
type AgentStart struct{}

// AgentEnd closes a stretch of turns. A retry or queued messages may open another.
type AgentEnd struct {
	Messages  []*llm.Message `json:"messages"`
	WillRetry bool           `json:"willRetry"`
}

// AgentSettled says that nothing more will happen unasked.
type AgentSettled struct {
	Aborted bool `json:"aborted"`
}

// TurnStart opens a reply and its tool calls.
type TurnStart struct{}

// TurnEnd closes a reply and its tool calls.
type TurnEnd struct {
	Message     *llm.Message   `json:"message"`
	ToolResults []*llm.Message `json:"toolResults"`
}

// MessageStart opens a message. A reply is still empty.
type MessageStart struct {
	Message *llm.Message `json:"message"`
}

// MessageUpdate is a piece of a reply.
type MessageUpdate struct {
	Usage llm.Usage `json:"usage"`
	Delta llm.Delta `json:"assistantMessageEvent"`
}

// MessageEnd holds a finished message, which by now is saved.
type MessageEnd struct {
	Message *llm.Message `json:"message"`
}

// ToolStart opens a call.
type ToolStart struct {
	ToolCallID string      `json:"toolCallId"`
	ToolName   string      `json:"toolName"`
	Args       jsonx.Value `json:"args"`
	// Since, in Unix milliseconds, is set where the event is passed on later than it happened.
	Since int64 `json:"since,omitzero"`
}

// ToolUpdate replaces a call's partial result.
type ToolUpdate struct {
	ToolCallID    string      `json:"toolCallId"`
	ToolName      string      `json:"toolName"`
	Args          jsonx.Value `json:"args"`
	PartialResult tool.Result `json:"partialResult"`
}

// ToolEnd closes a call. DurationMs is absent if the tool did not run.
type ToolEnd struct {
	ToolCallID string      `json:"toolCallId"`
	ToolName   string      `json:"toolName"`
	Result     tool.Result `json:"result"`
	IsError    bool        `json:"isError"`
	DurationMs *int64      `json:"durationMs,omitzero"`
}

// QueueUpdate holds both queues after a change.
type QueueUpdate struct {
	Queues
}

// EntryAppended holds an entry that a plugin stored.
type EntryAppended struct {
	Entry *session.Entry `json:"entry"`
}

// SessionInfoChanged holds the session's new name.
type SessionInfoChanged struct {
	Name string `json:"name,omitzero"`
}

// ThinkingLevelChanged holds the new level.
type ThinkingLevelChanged struct {
	Level llm.Level `json:"level"`
}

// CompactionReason says what set off a compaction.
type CompactionReason string

// The reasons.
const (
	CompactManual    CompactionReason = "manual"
	CompactThreshold CompactionReason = "threshold"
	CompactOverflow  CompactionReason = "overflow"
)

// CompactionStart opens a compaction.
type CompactionStart struct {
	Reason CompactionReason `json:"reason"`
}

// CompactionEnd closes a compaction. It has a result, an error, or was aborted.
type CompactionEnd struct {
	Reason       CompactionReason `json:"reason"`
	Result       *Compaction      `json:"result,omitzero"`
	Aborted      bool             `json:"aborted"`
	WillRetry    bool             `json:"willRetry"`
	ErrorMessage string           `json:"errorMessage,omitzero"`
}

// Backoff announces a wait after a failed request.
type Backoff struct {
	Attempt      int    `json:"attempt"`
	MaxAttempts  int    `json:"maxAttempts"`
	DelayMs      int64  `json:"delayMs"`
	ErrorMessage string `json:"errorMessage"`
}

// RetryStart says that a turn will be tried again.
type RetryStart struct {
	Backoff
}

// RetryEnd closes a series of retries.
type RetryEnd struct {
	Success    bool   `json:"success"`
	Attempt    int    `json:"attempt"`
	FinalError string `json:"finalError,omitzero"`
}

// SummaryRetryScheduled says that a summary will be tried again.
type SummaryRetryScheduled struct {
	Backoff
}

// SummaryRetryStart says that the wait is over. Source is "compaction" or "branchSummary".
type SummaryRetryStart struct {
	Source string           `json:"source"`
	Reason CompactionReason `json:"reason,omitzero"`
}

// SummaryRetryFinished closes a summary's retries.
type SummaryRetryFinished struct{}

// BashUpdate is output of the Bash command with that id.
type BashUpdate struct {
	ID    string `json:"id,omitzero"`
	Delta string `json:"delta"`
}

// PluginError reports a plugin's failure.
type PluginError struct {
	Path  string `json:"extensionPath"`
	Event string `json:"event"`
	Error string `json:"error"`
}

func (*AgentStart) Type() string            { return "agent_start" }
func (*AgentEnd) Type() string              { return "agent_end" }
func (*AgentSettled) Type() string          { return "agent_settled" }
func (*TurnStart) Type() string             { return "turn_start" }
func (*TurnEnd) Type() string               { return "turn_end" }
func (*MessageStart) Type() string          { return "message_start" }
func (*MessageUpdate) Type() string         { return "message_update" }
func (*MessageEnd) Type() string            { return "message_end" }
func (*ToolStart) Type() string             { return "tool_execution_start" }
func (*ToolUpdate) Type() string            { return "tool_execution_update" }
func (*ToolEnd) Type() string               { return "tool_execution_end" }
func (*QueueUpdate) Type() string           { return "queue_update" }
func (*EntryAppended) Type() string         { return "entry_appended" }
func (*SessionInfoChanged) Type() string    { return "session_info_changed" }
func (*ThinkingLevelChanged) Type() string  { return "thinking_level_changed" }
func (*CompactionStart) Type() string       { return "compaction_start" }
func (*CompactionEnd) Type() string         { return "compaction_end" }
func (*RetryStart) Type() string            { return "auto_retry_start" }
func (*RetryEnd) Type() string              { return "auto_retry_end" }
func (*SummaryRetryScheduled) Type() string { return "summarization_retry_scheduled" }
func (*SummaryRetryStart) Type() string     { return "summarization_retry_attempt_start" }
func (*SummaryRetryFinished) Type() string  { return "summarization_retry_finished" }
func (*BashUpdate) Type() string            { return "bash_execution_update" }
func (*PluginError) Type() string           { return "extension_error" }
