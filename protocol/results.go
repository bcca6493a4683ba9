package protocol

import (
	"archimedes/internal/store/session"
	"archimedes/llm"
)

// Disposition says what became of a prompt.
type Disposition string

// After Handled no run follows.
const (
	Started Disposition = "started"
	Queued  Disposition = "queued"
	Handled Disposition = "handled"
)

// Accepted says that a prompt was taken.
type Accepted struct {
	Disposition Disposition `json:"disposition"`
}

// Queues holds the texts that wait.
type Queues struct {
	Steering []string `json:"steering"`
	FollowUp []string `json:"followUp"`
}

// State is an engine at a glance.
type State struct {
	Model                 *llm.Model `json:"model,omitzero"`
	ThinkingLevel         llm.Level  `json:"thinkingLevel"`
	IsStreaming           bool       `json:"isStreaming"`
	IsCompacting          bool       `json:"isCompacting"`
	SteeringMode          string     `json:"steeringMode"`
	FollowUpMode          string     `json:"followUpMode"`
	SessionFile           string     `json:"sessionFile,omitzero"`
	SessionID             string     `json:"sessionId"`
	SessionName           string     `json:"sessionName,omitzero"`
	AutoCompactionEnabled bool       `json:"autoCompactionEnabled"`
	MessageCount          int        `json:"messageCount"`
	PendingMessageCount   int        `json:"pendingMessageCount"`
	// SubagentCount is that of the agent's own children that are at work.
	SubagentCount int `json:"subagentCount,omitzero"`
}

// Messages is the context.
type Messages struct {
	Messages []*llm.Message `json:"messages"`
}

// Models are those with credentials.
type Models struct {
	Models []*llm.Model `json:"models"`
}

// CycledModel is the model now in use.
type CycledModel struct {
	Model         *llm.Model `json:"model"`
	ThinkingLevel llm.Level  `json:"thinkingLevel"`
	IsScoped      bool       `json:"isScoped"`
}

// CycledLevel is the level now in use.
type CycledLevel struct {
	Level llm.Level `json:"level"`
}

// Levels are those that the model offers.
type Levels struct {
	Levels []llm.Level `json:"levels"`
}

// Compaction is a summary that took the place of older messages.
type Compaction struct {
	Summary              string     `json:"summary"`
	FirstKeptEntryID     string     `json:"firstKeptEntryId"`
	TokensBefore         int        `json:"tokensBefore"`
	EstimatedTokensAfter int        `json:"estimatedTokensAfter"`
	Usage                *llm.Usage `json:"usage,omitzero"`
	Details              Files      `json:"details"`
}

// Files are those that summarised messages touched.
type Files struct {
	Read     []string `json:"readFiles"`
	Modified []string `json:"modifiedFiles"`
}

// BashResult is the end of a user's shell command. A cancelled one has no exit code.
type BashResult struct {
	Output          string `json:"output"`
	ExitCode        *int   `json:"exitCode,omitzero"`
	Cancelled       bool   `json:"cancelled"`
	Truncated       bool   `json:"truncated"`
	FullOutputPath  string `json:"fullOutputPath,omitzero"`
	FullOutputError string `json:"fullOutputError,omitzero"`
}

// Stats count a whole session, all branches.
type Stats struct {
	SessionFile       string        `json:"sessionFile,omitzero"`
	SessionID         string        `json:"sessionId"`
	UserMessages      int           `json:"userMessages"`
	AssistantMessages int           `json:"assistantMessages"`
	ToolCalls         int           `json:"toolCalls"`
	ToolResults       int           `json:"toolResults"`
	TotalMessages     int           `json:"totalMessages"`
	Tokens            Tokens        `json:"tokens"`
	Cost              float64       `json:"cost"`
	ContextUsage      *ContextUsage `json:"contextUsage,omitzero"`
}

// Tokens are a session's totals.
type Tokens struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	Total      int `json:"total"`
}

// ContextUsage says how full the context window is. That is unknown between a compaction and the next reply.
type ContextUsage struct {
	Tokens        *int     `json:"tokens"`
	ContextWindow int      `json:"contextWindow"`
	Percent       *float64 `json:"percent"`
}

// Exported names the file that was written.
type Exported struct {
	Path string `json:"path"`
}

// Switched reports a move to another session or branch. Text is the user message that the move took back.
type Switched struct {
	Text      *string `json:"text,omitzero"`
	Cancelled bool    `json:"cancelled"`
}

// ForkPoints are the user's messages.
type ForkPoints struct {
	Messages []ForkPoint `json:"messages"`
}

// ForkPoint is one of the user's messages.
type ForkPoint struct {
	EntryID string `json:"entryId"`
	Text    string `json:"text"`
}

// Entries are in the order in which they were appended.
type Entries struct {
	Entries []*session.Entry `json:"entries"`
	LeafID  *string          `json:"leafId"`
}

// Tree is a session with all its branches.
type Tree struct {
	Tree   session.Forest `json:"tree"`
	LeafID *string        `json:"leafId"`
}

// LastText is what the model last said, if anything.
type LastText struct {
	Text *string `json:"text"`
}

// SlashCommands are what a prompt may start with.
type SlashCommands struct {
	Commands []SlashCommand `json:"commands"`
}

// SlashCommand comes from an "extension" (a plugin), a "prompt" template or a "skill".
type SlashCommand struct {
	Name        string     `json:"name"`
	Description string     `json:"description,omitzero"`
	Source      string     `json:"source"`
	SourceInfo  SourceInfo `json:"sourceInfo"`
}

// SourceInfo says where a resource was found.
type SourceInfo struct {
	Path string `json:"path"`
	// Source is "auto", "local", "cli", "builtin" or a package's source.
	Source string `json:"source"`
	// Scope is "user", "project" or "temporary".
	Scope string `json:"scope"`
	// Origin is "top-level" or "package".
	Origin  string `json:"origin"`
	BaseDir string `json:"baseDir,omitzero"`
}
