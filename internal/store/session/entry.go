// Package session stores a conversation as Pi does: an append-only tree of entries, one JSON object a line.
package session

import (
	"time"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Version is the format that is written. Versions 1 and 2 are migrated when opened.
const Version = 3

const headerType = "session"

// Header is the first line of a session.
type Header struct {
	Type          string      `json:"type"`
	Version       int         `json:"version"`
	ID            string      `json:"id"`
	Timestamp     string      `json:"timestamp"`
	WorkDir       string      `json:"cwd"`
	ParentSession string      `json:"parentSession,omitzero"`
	Unknown       jsonx.Value `json:",embed"`
}

// Kind says which of an entry's fields are in use. Entries of unknown kinds are kept, and otherwise ignored.
type Kind string

// The kinds of entry.
const (
	KindMessage       Kind = "message"
	KindModelChange   Kind = "model_change"
	KindThinkingLevel Kind = "thinking_level_change"
	KindUsage         Kind = "usage"
	KindCompaction    Kind = "compaction"
	KindContextEdit   Kind = "context_edit"
	KindBranchSummary Kind = "branch_summary"
	KindCustom        Kind = "custom"
	KindCustomMessage Kind = "custom_message"
	KindLabel         Kind = "label"
	KindInfo          Kind = "session_info"
)

// Link places an entry in the tree.
type Link struct {
	Kind      Kind    `json:"type"`
	ID        string  `json:"id"`
	ParentID  *string `json:"parentId"`
	Timestamp string  `json:"timestamp"`
}

// Entry is one line of a session. Once appended it never changes.
type Entry struct {
	Link
	Message *llm.Message `json:"message,omitzero"`

	Provider      string    `json:"provider,omitzero"`
	ModelID       string    `json:"modelId,omitzero"`
	ThinkingLevel llm.Level `json:"thinkingLevel,omitzero"`

	// Usage entries. Summaries have a Usage too.
	Purpose string     `json:"kind,omitzero"`
	Model   string     `json:"model,omitzero"`
	Usage   *llm.Usage `json:"usage,omitzero"`

	// Compactions and branch summaries.
	Summary          string      `json:"summary,omitzero"`
	FirstKeptEntryID string      `json:"firstKeptEntryId,omitzero"`
	TokensBefore     int         `json:"tokensBefore,omitzero"`
	FromID           string      `json:"fromId,omitzero"`
	FromHook         bool        `json:"fromHook,omitzero"`
	Details          jsonx.Value `json:"details,omitzero"`

	// Entries of plugins.
	CustomType string      `json:"customType,omitzero"`
	Data       jsonx.Value `json:"data,omitzero"`
	Content    llm.Content `json:"content,omitzero"`
	Display    *bool       `json:"display,omitzero"`

	// Labels and context edits. A null Replacement takes the target out of the context.
	TargetID    string      `json:"targetId,omitzero"`
	Label       string      `json:"label,omitzero"`
	Replacement jsonx.Value `json:"replacement,omitzero"`

	Name    string      `json:"name,omitzero"`
	Unknown jsonx.Value `json:",embed"`

	parent *Entry
	// verbatim is set where the kind is unknown or a member has an unexpected type. It is written in place of all
	// members but type, id and parentId.
	verbatim jsonx.Value
}

// MessageEntry wraps a message in the kind of entry that Pi keeps for its role.
func MessageEntry(message *llm.Message) *Entry {
	if message.Role != llm.RoleCustom {
		return &Entry{Link: Link{Kind: KindMessage}, Message: message}
	}
	return &Entry{
		Link:       Link{Kind: KindCustomMessage},
		CustomType: message.CustomType, Content: message.Content, Display: &message.Display, Details: message.Details,
	}
}

// Is reports whether the entry holds a message with that role.
func (e *Entry) Is(role llm.Role) bool {
	return e.Kind == KindMessage && e.Message != nil && e.Message.Role == role
}

// Parent returns the entry that this one follows, or nil for a root.
func (e *Entry) Parent() *Entry { return e.parent }

func (e *Entry) follow(parent *Entry) {
	e.parent = parent
	e.ParentID = nil
	if parent != nil {
		e.ParentID = &parent.ID
	}
}

// AsMessage returns what the entry adds to a conversation, or nil.
func (e *Entry) AsMessage() *llm.Message {
	var message llm.Message
	switch {
	case e.Kind == KindMessage:
		return e.Message
	case e.Kind == KindCustomMessage:
		message = llm.Message{
			Role: llm.RoleCustom, CustomType: e.CustomType, Content: e.Content, Details: e.Details,
			Display: e.Display != nil && *e.Display,
		}
	case e.Kind == KindCompaction:
		message = llm.Message{Role: llm.RoleCompactionSummary, Summary: e.Summary, TokensBefore: e.TokensBefore}
	case e.Kind == KindBranchSummary && e.Summary != "":
		message = llm.Message{Role: llm.RoleBranchSummary, Summary: e.Summary, FromID: e.FromID}
	default:
		return nil
	}
	if at, err := time.Parse(time.RFC3339, e.Timestamp); err == nil {
		message.Timestamp = at.UnixMilli()
	}
	return &message
}

// now is the present as JavaScript writes it.
func now() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }
