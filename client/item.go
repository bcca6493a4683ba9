package client

import (
	"time"

	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// Kind says what an item is, and so which of its fields are in use.
type Kind int

// The kinds of item.
const (
	// KindPrompt is the user's message. Text is as it was typed, with a skill not expanded.
	KindPrompt Kind = iota
	// KindText, KindThinking and KindCall are the blocks of a reply.
	KindText
	KindThinking
	KindCall
	// KindShell is a shell command of the user's own.
	KindShell
	// KindCustom is a plugin's message.
	KindCustom
	// KindCompaction and KindBranchSummary stand for messages that were summarised, or left on another branch.
	KindCompaction
	KindBranchSummary
	// KindBranched marks where another branch was left. Text is the id of that branch's last entry.
	KindBranched
	// KindNote is a notice from the agent or a plugin.
	KindNote
	// KindRetry is a request that failed, and is sent again. Message is the failed reply, unless it was a summary.
	// Of a stored one, Retry has only the Attempt.
	KindRetry

	// The rest end a reply that did not end well. Text is the provider's error, if there is one.

	// KindFailure is a request that failed for good.
	KindFailure
	// KindOverflow is a failure that the agent cures by compacting the context.
	KindOverflow
	// KindStopped is a reply that was aborted.
	KindStopped
	// KindCutOff is a reply that reached the model's output limit.
	KindCutOff

	// KindEntry is something that a plugin has stored, and that the model does not see. See Transcript.WithEntries.
	KindEntry
	// KindInterrupted stands for a reply that never came, as when the process was killed.
	KindInterrupted
)

// Item is one block of a conversation. It belongs to its Transcript, which changes it in place.
type Item struct {
	// Index is its place in the transcript.
	Index int
	Kind  Kind
	Text  string
	// Message is the one that the item is a part of. It is nil while a reply streams, and for what is never stored.
	Message *llm.Message

	// Live says that it still grows or runs, and Failed that a call or a shell command did not succeed.
	Live, Failed bool
	// Since is when a call or a shell command began to run. It is zero unless the transcript saw that happen,
	// and while the call waits to be allowed.
	Since time.Time
	// Final marks the text with which the model ended its turn.
	Final bool
	// Redacted marks thinking that the provider does not disclose.
	Redacted bool

	Call  *ToolCall
	Shell *Shell
	Retry *protocol.Backoff
	Entry *session.Entry
	// Severity is a note's, and Plugin names the plugin whose failure the note reports.
	Severity protocol.Severity
	Plugin   string
}

// ToolCall is a use of a tool.
type ToolCall struct {
	ID, Name string
	// Args is nil until all the arguments have arrived. Received counts their bytes so far.
	Args     jsonx.Value
	Received int
	// Path is the file that those so far name, if the tool changes one.
	Path string
	// Started says that the agent has begun to run it, and Interrupted that it will get no result.
	Started, Interrupted bool
	// Result is partial while the item is live.
	Result tool.Result
}

// Shell is a command of the user's. While it runs, Result has only the end of its output so far.
type Shell struct {
	Command protocol.Bash
	Result  protocol.BashResult
}

// Op says what has happened to a transcript.
type Op int

// The changes.
const (
	// Cleared has no item: all are gone, and those of another branch follow.
	Cleared Op = iota
	// Added puts the item at the end.
	Added
	// Grew adds Change.Text to the item's Text, and changes nothing else.
	Grew
	// Updated may have changed anything but the item's Index.
	Updated
	// Started says that a call has begun to run, or to wait until it is allowed.
	Started
	// Stored says that a call's result is in the session. Calls end in any order, but are stored in theirs.
	Stored
)

// Change tells a view what to draw again, so that it can keep the rest.
type Change struct {
	Op   Op
	Item *Item
	Text string
}

// IsMarkdown reports whether a plugin's message asks to be shown as Markdown, by "markdown": true in its details.
func IsMarkdown(message *llm.Message) bool {
	var details struct {
		Markdown bool `json:"markdown"`
	}
	return jsonx.Unmarshal(message.Details, &details) == nil && details.Markdown
}
