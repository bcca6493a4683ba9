package transcript

import (
	"cmp"

	"archimedes/client"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term/digest"
	"archimedes/llm"
	"archimedes/protocol"
)

// Kind says which members of a row are in use.
type Kind string

// The kinds of row.
const (
	Prompt   Kind = "prompt"
	Text     Kind = "text"
	Thinking Kind = "thinking"
	Call     Kind = "call"
	// Shell is a command of the user's own, which is its Name.
	Shell Kind = "shell"
	// Custom is a plugin's message, whose type is its Name.
	Custom        Kind = "custom"
	Compaction    Kind = "compaction"
	BranchSummary Kind = "branchSummary"
	// Note is a line from the program. The kinds after it are notes that a page words itself, or offers a way out of.
	Note    Kind = "note"
	Failure Kind = "failure"
	Stopped Kind = "stopped"
	// Retried is a failure after which the request was sent again, and Interrupted a reply that never came.
	Retried     Kind = "retried"
	Interrupted Kind = "interrupted"
	// Branched has the leaf of a branch that was left here as its ID.
	Branched Kind = "branched"
)

// Row is one block of a conversation. A call's Text, Details and Images are those of its result.
type Row struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// Images counts those that Transcript.Images has for it.
	Images int `json:"images,omitzero"`
	// Live says that it still grows or runs.
	Live   bool `json:"live,omitzero"`
	Failed bool `json:"failed,omitzero"`
	// Final marks the text with which the model ended its turn. At is when that began, in Unix milliseconds.
	Final bool   `json:"final,omitzero"`
	Model string `json:"model,omitzero"`
	At    int64  `json:"at,omitzero"`
	// Private marks a command of the user's that the model does not see.
	Private bool `json:"private,omitzero"`

	ID      string      `json:"id,omitzero"`
	Name    string      `json:"name,omitzero"`
	Args    jsonx.Value `json:"args,omitzero"`
	Details jsonx.Value `json:"details,omitzero"`
	// Since is when a call or a command that still runs began, in Unix milliseconds.
	Since int64 `json:"since,omitzero"`
	// Reason has the lines of a failure's Text that explain it, unless its end does.
	Reason []string `json:"reason,omitzero"`
	// Lines counts what a read has found.
	Lines *int `json:"lines,omitzero"`

	Severity protocol.Severity `json:"severity,omitzero"`
	// Tokens is the size of the context before a compaction.
	Tokens   int  `json:"tokens,omitzero"`
	ExitCode *int `json:"exitCode,omitzero"`
}

func rowOf(it *client.Item) Row {
	row := Row{Text: it.Text, Images: len(imagesOf(it)), Live: it.Live, Failed: it.Failed, Final: it.Final}
	switch it.Kind {
	case client.KindPrompt:
		row.Kind = Prompt
	case client.KindText:
		row.Kind = Text
		if it.Final {
			row.Model, row.At = it.Message.Model, it.Message.Timestamp
		}
	case client.KindThinking:
		row.Kind = Thinking
	case client.KindCall:
		row.Kind = Call
		row.ID, row.Name, row.Args = it.Call.ID, it.Call.Name, it.Call.Args
		if row.Args == nil && it.Call.Path != "" {
			row.Args = jsonx.MustMarshal(map[string]string{"path": it.Call.Path})
		}
		row.Text, row.Details = it.Call.Result.Content.Text(), it.Call.Result.Details
	case client.KindShell:
		row.Kind = Shell
		row.Name, row.Private = it.Shell.Command.Command, it.Shell.Command.ExcludeFromContext
		row.Text, row.ExitCode = it.Shell.Result.Output, it.Shell.Result.ExitCode
	case client.KindCustom:
		row.Kind = Custom
		row.Name, row.Details = it.Message.CustomType, it.Message.Details
	case client.KindCompaction:
		row.Kind = Compaction
		row.Tokens = it.Message.TokensBefore
	case client.KindBranchSummary:
		row.Kind = BranchSummary
	default:
		return noteOf(it)
	}
	switch {
	case it.Live:
		row.Since = max(it.Since.UnixMilli(), 0)
	case it.Failed:
		row.Reason, _ = digest.Failure(row.Text)
	case it.Call != nil && it.Call.Name == "read":
		if count, ok := digest.Lines(it.Call.Result.Content); ok {
			row.Lines = &count
		}
	}
	return row
}

func noteOf(it *client.Item) Row {
	switch it.Kind {
	case client.KindBranched:
		return Row{Kind: Branched, ID: it.Text}
	case client.KindStopped:
		return Row{Kind: Stopped}
	case client.KindInterrupted:
		return Row{Kind: Interrupted}
	case client.KindRetry:
		return Row{Kind: Retried, Text: it.Text}
	case client.KindFailure:
		return Row{Kind: Failure, Text: cmp.Or(it.Text, i18n.ID("the request failed"))}
	case client.KindOverflow:
		return warning("the context is full: trying again with a summary")
	case client.KindCutOff:
		return warning("the reply reached the model's output limit")
	}
	if it.Plugin != "" {
		return Row{Kind: Note, Severity: it.Severity, Text: it.Plugin + ": " + it.Text}
	}
	return Row{Kind: Note, Severity: it.Severity, Text: it.Text}
}

func warning(text i18n.ID) Row {
	return Row{Kind: Note, Severity: protocol.SeverityWarning, Text: text}
}

func imagesOf(it *client.Item) llm.Content {
	switch it.Kind {
	case client.KindCall:
		return it.Call.Result.Content.Of(llm.BlockImage)
	case client.KindPrompt, client.KindCustom:
		return it.Message.Content.Of(llm.BlockImage)
	}
	return nil
}
