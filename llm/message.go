// Package llm is the vocabulary of a conversation with a model: messages, usage, models, requests and errors.
// Its JSON is that of Pi's sessions and events. Each wire API has a sub-package.
package llm

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"archimedes/internal/sys/jsonx"
)

// Role says what kind of message this is, and so which of its fields are in use.
type Role string

// A provider sees only the first three roles; package history converts or drops the others.
const (
	RoleUser              Role = "user"
	RoleAssistant         Role = "assistant"
	RoleToolResult        Role = "toolResult"
	RoleBashExecution     Role = "bashExecution"
	RoleCustom            Role = "custom"
	RoleBranchSummary     Role = "branchSummary"
	RoleCompactionSummary Role = "compactionSummary"
	RoleSystem            Role = "system"
)

// StopReason says why an assistant message ended.
type StopReason string

// StopPending marks a message that is still streaming; it is never stored.
const (
	StopPending StopReason = "pending"
	StopDone    StopReason = "stop"
	StopLength  StopReason = "length"
	StopToolUse StopReason = "toolUse"
	StopError   StopReason = "error"
	StopAborted StopReason = "aborted"
)

// Message is one message of any role. Once complete it never changes: it is shared between goroutines, and
// caches use its address as their key.
type Message struct {
	Role    Role    `json:"role"`
	Content Content `json:"content,omitzero"`

	// Brief is what the model reads just before a user's message, and the user is not shown.
	Brief string `json:"brief,omitzero"`

	// Assistant messages.
	API           API        `json:"api,omitzero"`
	Provider      string     `json:"provider,omitzero"`
	Model         string     `json:"model,omitzero"`
	ResponseModel string     `json:"responseModel,omitzero"`
	ResponseID    string     `json:"responseId,omitzero"`
	ThinkingLevel Level      `json:"thinkingLevel,omitzero"`
	StopReason    StopReason `json:"stopReason,omitzero"`
	RawStopReason string     `json:"rawStopReason,omitzero"`
	ErrorMessage  string     `json:"errorMessage,omitzero"`
	// Fault classifies ErrorMessage. It is not stored, so only a client in this process sees it.
	Fault Fault `json:"-"`
	// Usage is set on every assistant message, and on the result of a tool that called a model.
	Usage *Usage `json:"usage,omitzero"`

	// Tool results. Details, which custom messages have too, are for display and never reach a model.
	ToolCallID string      `json:"toolCallId,omitzero"`
	ToolName   string      `json:"toolName,omitzero"`
	IsError    bool        `json:"isError,omitzero"`
	Details    jsonx.Value `json:"details,omitzero"`
	// Terminate says that the result asks for no reply.
	Terminate bool `json:"terminate,omitzero"`

	// Commands that the user ran.
	Command            string `json:"command,omitzero"`
	Output             string `json:"output,omitzero"`
	ExitCode           *int   `json:"exitCode,omitzero"`
	Cancelled          bool   `json:"cancelled,omitzero"`
	Truncated          bool   `json:"truncated,omitzero"`
	FullOutputPath     string `json:"fullOutputPath,omitzero"`
	FullOutputError    string `json:"fullOutputError,omitzero"`
	ExcludeFromContext bool   `json:"excludeFromContext,omitzero"`

	// Messages from plugins.
	CustomType string `json:"customType,omitzero"`
	Display    bool   `json:"display,omitzero"`

	// Summaries.
	Summary      string `json:"summary,omitzero"`
	FromID       string `json:"fromId,omitzero"`
	TokensBefore int    `json:"tokensBefore,omitzero"`

	// Timestamp is in Unix milliseconds.
	Timestamp int64 `json:"timestamp"`
	// Unknown keeps the members that only Pi knows.
	Unknown jsonx.Value `json:",embed"`
}

// Now returns the present as a message timestamp.
func Now() int64 { return time.Now().UnixMilli() }

// UserMessage returns a message from the user, dated now.
func UserMessage(content ...Block) *Message {
	return &Message{Role: RoleUser, Content: content, Timestamp: Now()}
}

// Failed reports whether an assistant message ended in an error or an abort.
func (m *Message) Failed() bool {
	return m.StopReason == StopError || m.StopReason == StopAborted
}

// From reports whether the model wrote this message, and so can read its signatures.
func (m *Message) From(model *Model) bool {
	return m.Provider == model.Provider && m.API == model.API && m.Model == model.ID
}

// MarshalJSONTo also writes the members that Pi's format requires of the role when they are zero.
func (m *Message) MarshalJSONTo(enc *jsontext.Encoder) error {
	type members Message
	out := struct {
		*members
		Content   *Content `json:"content,omitzero"`
		IsError   *bool    `json:"isError,omitzero"`
		Output    *string  `json:"output,omitzero"`
		Cancelled *bool    `json:"cancelled,omitzero"`
		Truncated *bool    `json:"truncated,omitzero"`
		Display   *bool    `json:"display,omitzero"`
	}{members: (*members)(m)}
	switch m.Role {
	case RoleUser, RoleAssistant, RoleSystem:
		out.Content = &m.Content
	case RoleToolResult:
		out.Content, out.IsError = &m.Content, &m.IsError
	case RoleCustom:
		out.Content, out.Display = &m.Content, &m.Display
	case RoleBashExecution:
		out.Output, out.Cancelled, out.Truncated = &m.Output, &m.Cancelled, &m.Truncated
	default:
		return json.MarshalEncode(enc, out.members)
	}
	return json.MarshalEncode(enc, &out)
}

// AwaitsReply reports whether a conversation that ends with the message is unfinished. ok is false for a message that
// has no bearing on that, such as a plugin's.
func (m *Message) AwaitsReply() (awaits, ok bool) {
	switch m.Role {
	case RoleUser:
		return true, true
	case RoleToolResult:
		return !m.Terminate, true
	case RoleAssistant:
		return !m.Failed() && len(m.Content.Of(BlockToolCall)) > 0, true
	}
	return false, false
}
