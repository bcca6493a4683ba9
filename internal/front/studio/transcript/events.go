package transcript

import (
	"cmp"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// maxLiveOutput bounds what is kept of a command of the user's that is still printing.
const maxLiveOutput = 32 << 10

// Apply follows an event of the engine's.
func (t *Transcript) Apply(event protocol.Record) {
	switch e := event.(type) {
	case *protocol.MessageUpdate:
		t.grow(e.Delta)
	case *protocol.MessageEnd:
		if e.Message != t.newest {
			t.message(e.Message)
		}
	case *protocol.ToolUpdate:
		t.result(e.ToolCallID, e.PartialResult, true, false)
	case *protocol.ToolEnd:
		t.result(e.ToolCallID, e.Result, false, e.IsError)
	case *protocol.BashUpdate:
		if r := t.shells[e.ID]; r != nil {
			r.Text += e.Delta
			r.Text = r.Text[max(len(r.Text)-maxLiveOutput, 0):]
			t.changed(r, whole)
		}
	case *protocol.AgentEnd:
		if t.Settle(); !e.WillRetry && len(e.Messages) > 0 {
			t.failure(e.Messages[len(e.Messages)-1])
		}
	case *protocol.CompactionEnd:
		if e.Result != nil {
			t.Add(Row{Kind: Compaction, Text: e.Result.Summary, Tokens: e.Result.TokensBefore})
		} else if e.Reason != protocol.CompactManual && !e.Aborted { // a manual one's response says it
			t.note(protocol.SeverityError, e.ErrorMessage)
		}
	case *protocol.PluginError:
		t.note(protocol.SeverityError, strings.TrimPrefix(e.Path, "builtin:")+": "+e.Error)
	case *protocol.UIRequest:
		if e.Method == "notify" && e.Message != nil {
			t.note(cmp.Or(e.NotifyType, protocol.SeverityInfo), *e.Message)
		}
	}
}

// Settle closes the calls that will get no result.
func (t *Transcript) Settle() {
	for id := range t.calls {
		t.result(id, tool.Text("Interrupted"), false, true)
	}
}

// StartShell adds a command of the user's, whose output comes with that id.
func (t *Transcript) StartShell(id, command string) {
	put(&t.shells, id, t.add(Row{Kind: Shell, Name: command, Live: true}, nil))
}

// EndShell completes a command.
func (t *Transcript) EndShell(id string, result protocol.BashResult) {
	if r := t.shells[id]; r != nil {
		r.Text, r.ExitCode, r.Live, r.Failed = result.Output, result.ExitCode, false, result.ExitCode == nil || *result.ExitCode != 0
		t.changed(r, whole)
		delete(t.shells, id)
	}
}

// Shells counts the user's commands that are running.
func (t *Transcript) Shells() int { return len(t.shells) }

func (t *Transcript) note(severity protocol.Severity, text string) {
	t.Add(Row{Kind: Note, Severity: severity, Text: text})
}

func (t *Transcript) failure(reply *llm.Message) {
	switch reply.StopReason {
	case llm.StopAborted:
		t.Add(Row{Kind: Stopped})
	case llm.StopError:
		t.Add(Row{Kind: Failure, Text: cmp.Or(reply.ErrorMessage, "the request failed")})
	case llm.StopLength:
		t.note(protocol.SeverityWarning, "the reply reached the model's output limit")
	}
}

func (t *Transcript) message(m *llm.Message) {
	switch m.Role {
	case llm.RoleUser:
		t.add(Row{Kind: Prompt, Text: resources.AsTyped(m.Content.Text())}, m.Content).sentAt = m.Timestamp
	case llm.RoleCustom:
		if m.Display {
			t.add(Row{Kind: Custom, Name: m.CustomType, Text: m.Content.Text(), Details: m.Details}, m.Content)
		}
	case llm.RoleAssistant:
		t.Settle()
		t.finishReply(m)
	case llm.RoleToolResult:
		t.result(m.ToolCallID, tool.Result{Content: m.Content, Details: m.Details}, false, m.IsError)
	case llm.RoleBashExecution:
		t.StartShell("", m.Command)
		t.EndShell("", protocol.BashResult{Output: m.Output, ExitCode: m.ExitCode})
	case llm.RoleCompactionSummary:
		t.Add(Row{Kind: Compaction, Text: m.Summary, Tokens: m.TokensBefore})
	case llm.RoleBranchSummary:
		t.Add(Row{Kind: BranchSummary, Text: m.Summary})
	}
}

// grow adds a piece to the reply that is streaming.
func (t *Transcript) grow(delta llm.Delta) {
	r := t.reply[delta.Index]
	if r == nil {
		kind, starts := map[llm.DeltaKind]Kind{llm.TextDelta: Text, llm.ThinkingDelta: Thinking, llm.ToolCallStart: Call}[delta.Kind]
		if !starts {
			return
		}
		r = t.add(Row{Kind: kind, Name: delta.ToolName, Live: true}, nil)
		put(&t.reply, delta.Index, r)
		// Some APIs end thinking only with the whole reply.
		if before := t.reply[delta.Index-1]; before != nil && before.Kind == Thinking {
			before.Live = false
			t.changed(before, whole)
		}
	}
	if delta.ToolCall != nil {
		r.Args = delta.ToolCall.Arguments
		t.changed(r, whole)
	} else if r.Kind != Call && delta.Text != "" {
		t.changed(r, len(r.Text))
		r.grown.WriteString(delta.Text)
		r.Text = r.grown.String()
	}
}

// finishReply makes the rows agree with the whole message, which has the last word.
func (t *Transcript) finishReply(m *llm.Message) {
	for _, r := range t.reply {
		r.Live = false
		r.grown.Reset()
		t.changed(r, whole)
	}
	var lastText *row
	for index, block := range m.Content {
		shown := Row{Kind: Text, Text: block.Text}
		switch block.Type {
		case llm.BlockThinking:
			shown = Row{Kind: Thinking, Text: block.Thinking}
		case llm.BlockToolCall:
			shown = Row{Kind: Call, ID: block.ID, Name: block.Name, Args: block.Arguments, Live: true}
		}
		r := t.reply[index]
		if r == nil && shown.Kind != Call && shown.Text == "" {
			continue
		} else if r == nil {
			r = t.add(shown, nil)
		}
		switch r.Row = shown; r.Kind {
		case Call:
			t.result(r.ID, tool.Result{}, false, true) // an earlier call with this id would never end
			put(&t.calls, r.ID, r)
		case Text:
			lastText = r
		}
	}
	if clear(t.reply); lastText != nil {
		lastText.Final = len(t.calls) == 0 && !m.Failed()
	}
}

func (t *Transcript) result(callID string, result tool.Result, partial, failed bool) {
	r := t.calls[callID]
	if r == nil {
		return
	}
	r.Text, r.Details, r.Live, r.Failed = result.Content.Text(), result.Details, partial, failed
	if t.fill(r, result.Content); !partial {
		delete(t.calls, callID)
	}
}
