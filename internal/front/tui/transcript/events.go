package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/session"
	"archimedes/internal/term"
	"archimedes/internal/term/markdown"
	"archimedes/internal/term/theme"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

const stopSign = "■"

// Load replaces the items by a branch's. Notes from the item keepFrom on stay, at the end, but for that of a reply which
// the move stopped.
func (t *Transcript) Load(branch []*session.Entry, keepFrom int) {
	notes := slices.DeleteFunc(slices.Clone(t.items[min(max(keepFrom, t.Printed, 1), len(t.items)):]), func(it *item) bool {
		n, isNote := it.block.(note)
		return !isNote || n.sign == stopSign
	})
	t.items, t.Printed, t.messages = []*item{t.items[0]}, min(t.Printed, 1), 0
	clear(t.reply)
	for _, entry := range branch {
		if message := entry.AsMessage(); message != nil {
			t.message(message)
			if t.newest = message; message.Failed() {
				t.failure(message)
			}
		}
	}
	t.abandonCalls()
	t.items = append(t.items, notes...)
}

// Note adds a line from the program itself.
func (t *Transcript) Note(severity protocol.Severity, text string) {
	switch severity {
	case protocol.SeverityError:
		t.add(note{theme.Error, "✗", text})
	case protocol.SeverityWarning:
		t.add(note{theme.Warning, "!", text})
	default:
		t.add(note{theme.Muted, "·", text})
	}
}

// Show adds lines that are drawn anew for each screen.
func (t *Transcript) Show(draw func(term.Screen) []string) { t.add(drawing(draw)) }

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
		t.update(t.calls[e.ToolCallID], pending, e.PartialResult)
	case *protocol.ToolEnd:
		t.update(t.calls[e.ToolCallID], outcome(e.IsError), e.Result)
	case *protocol.BashUpdate:
		t.shellOutput(e)
	case *protocol.AgentEnd:
		if t.abandonCalls(); !e.WillRetry && len(e.Messages) > 0 {
			t.failure(e.Messages[len(e.Messages)-1])
		}
	case *protocol.RetryStart:
		t.retrying(e.Backoff)
	case *protocol.SummaryRetryScheduled:
		t.retrying(e.Backoff)
	case *protocol.CompactionStart:
		if e.Reason == protocol.CompactOverflow {
			t.excuseOverflow()
		}
	case *protocol.CompactionEnd:
		if e.Result != nil {
			t.message(&llm.Message{Role: llm.RoleCompactionSummary, Summary: e.Result.Summary, TokensBefore: e.Result.TokensBefore})
		} else if e.Reason != protocol.CompactManual && !e.Aborted { // a manual one's response says it
			t.Note(protocol.SeverityError, e.ErrorMessage)
		}
	case *protocol.Warning:
		t.Note(protocol.SeverityWarning, e.Message)
	case *protocol.PluginError:
		t.Note(protocol.SeverityError, strings.TrimPrefix(e.Path, "builtin:")+": "+e.Error)
	}
}

func (t *Transcript) retrying(wait protocol.Backoff) {
	t.add(note{theme.Warning, "↻", fmt.Sprintf("%s · retry %d of %d in %s",
		wait.ErrorMessage, wait.Attempt, wait.MaxAttempts, time.Duration(wait.DelayMs)*time.Millisecond)})
}

// excuseOverflow tones down the provider's error, since it is being dealt with.
func (t *Transcript) excuseOverflow() {
	last := t.items[len(t.items)-1]
	if failure, ok := last.block.(note); ok && failure.role == theme.Error {
		last.block = note{theme.Warning, "↻", "The context is full · trying again with a summary"}
		last.changed()
	}
}

func (t *Transcript) failure(reply *llm.Message) {
	switch reply.StopReason {
	case llm.StopAborted:
		t.add(note{theme.Muted, stopSign, "Stopped"})
	case llm.StopError:
		t.Note(protocol.SeverityError, cmp.Or(reply.ErrorMessage, "The request failed"))
	case llm.StopLength:
		t.Note(protocol.SeverityWarning, "The reply reached the model's output limit")
	}
}

func (t *Transcript) message(m *llm.Message) {
	switch m.Role {
	case llm.RoleUser:
		t.add(prompt{text: resources.AsTyped(m.Content.Text())})
		t.images(m.Content)
	case llm.RoleCustom:
		if m.Display {
			t.add(prompt{text: m.Content.Text(), fromPlugin: true})
		}
	case llm.RoleAssistant:
		t.finishReply(m)
	case llm.RoleToolResult:
		t.update(t.calls[m.ToolCallID], outcome(m.IsError), tool.Result{Content: m.Content, Details: m.Details})
		delete(t.calls, m.ToolCallID)
		t.images(m.Content)
	case llm.RoleBashExecution:
		t.StartShell("", protocol.Bash{Command: m.Command, ExcludeFromContext: m.ExcludeFromContext})
		t.EndShell("", protocol.BashResult{Output: m.Output, ExitCode: m.ExitCode, Cancelled: m.Cancelled, FullOutputPath: m.FullOutputPath})
	case llm.RoleCompactionSummary:
		t.add(summary{"Compacted from " + term.Count(m.TokensBefore) + " tokens", m.Summary})
	case llm.RoleBranchSummary:
		t.add(summary{"Notes on the branch that was left", m.Summary})
	default:
		return
	}
	t.messages++
}

func (t *Transcript) images(content llm.Content) {
	for _, block := range content.Of(llm.BlockImage) {
		t.add(&image{block: block})
	}
}

// grow adds a piece to the reply that is streaming.
func (t *Transcript) grow(delta llm.Delta) {
	it := t.reply[delta.Index]
	switch {
	case it != nil:
	case delta.Kind == llm.ToolCallStart:
		it = t.addCall(delta.ToolName)
	case delta.Kind == llm.TextDelta || delta.Kind == llm.ThinkingDelta:
		it = t.addProse(&prose{thinking: delta.Kind == llm.ThinkingDelta, stream: new(markdown.Stream)})
	default:
		return
	}
	t.reply[delta.Index], it.live = it, true
	// Some APIs end thinking only with the whole reply, which would keep all that follows it from the scrollback.
	if before := t.reply[delta.Index-1]; before != nil {
		if p, ok := before.block.(*prose); ok && p.thinking {
			before.live = false
		}
	}
	switch b := it.block.(type) {
	case *prose:
		b.stream.Append(delta.Text)
		it.live = delta.Content == nil || *delta.Content != b.source()
	case *call:
		if b.received += len(delta.Text); delta.ToolCall != nil {
			b.args, b.whole.stale = delta.ToolCall.Arguments, true
		}
	}
	it.changed()
}

// finishReply makes the items agree with the whole message, which has the last word.
func (t *Transcript) finishReply(m *llm.Message) {
	for index, block := range m.Content {
		it, text := t.reply[index], block.Text+block.Thinking
		switch {
		case it == nil && block.Type == llm.BlockToolCall:
			it = t.addCall(block.Name)
		case it == nil && text != "":
			it = t.addProse(&prose{thinking: block.Type == llm.BlockThinking, text: text})
		case it == nil:
			continue
		}
		switch b := it.block.(type) {
		case *prose:
			if it.live = false; b.source() != text {
				b.text, b.stream = text, nil
			}
		case *call:
			t.update(t.calls[block.ID], failed, tool.Result{}) // an earlier call with this id never got its result
			b.name, b.args, b.whole.stale, it.live, t.calls[block.ID] = block.Name, block.Arguments, true, true, it
		}
		it.changed()
		delete(t.reply, index)
	}
	for _, stray := range t.reply {
		stray.live = false
	}
	clear(t.reply)
}

func (t *Transcript) addProse(p *prose) *item {
	if !p.thinking {
		return t.add(p)
	}
	label := new(thinkingLabel)
	t.add(label)
	label.body = t.add(p)
	label.body.tight = true
	return label.body
}

// addCall sets a run of quiet calls close together.
func (t *Transcript) addCall(name string) *item {
	previous, afterCall := t.items[len(t.items)-1].block.(*call)
	c := &call{name: name}
	it := t.add(c)
	it.tight = afterCall && previous.isQuiet() && c.isQuiet()
	return it
}

func (t *Transcript) update(it *item, state callState, result tool.Result) {
	if it == nil {
		return
	}
	if c := it.block.(*call); c.state == pending {
		c.state, c.result, c.bodyStale, c.whole.stale, it.live = state, result, true, true, state == pending
		it.changed()
	}
}

// abandonCalls closes the calls that will get no result.
func (t *Transcript) abandonCalls() {
	for _, it := range t.calls {
		t.update(it, failed, tool.Text("Interrupted"))
	}
	clear(t.calls)
}

func outcome(isError bool) callState {
	if isError {
		return failed
	}
	return succeeded
}
