package client

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/protocol"
	"archimedes/tool"
)

// maxLiveOutput bounds what is kept of a shell command that is still printing.
const maxLiveOutput = 32 << 10

// Transcript is a conversation as a person reads it: the items of the active branch, and the notes that came while
// it was shown. The zero value is empty and ready. It is not safe for concurrent use.
type Transcript struct {
	// OnChange, if set, is told of each change as it is made.
	OnChange func(Change)
	// WithEntries adds items of KindEntry.
	WithEntries bool

	items []*Item
	// reply has the blocks of the reply that is streaming, by their place in its content.
	reply map[int]*streamed
	// calls are those of the last reply whose results are not stored yet. shells are running, by their command's id.
	calls  []*Item
	shells map[string]*Item
	// warned has the warnings since the agent last settled, so that a reload does not repeat them.
	warned map[string]bool
	loaded bool
	// newest is the last message that was loaded, whose event may still be on its way.
	newest *llm.Message
	turn   turn
}

// Items returns the items, oldest first. The caller must not change them.
func (t *Transcript) Items() []*Item { return t.items }

// Apply takes in an event or a response.
func (t *Transcript) Apply(record protocol.Record) {
	switch r := record.(type) {
	case *protocol.BranchLoaded:
		t.load(r)
	case *protocol.MessageUpdate:
		t.stream(r.Delta)
	case *protocol.MessageEnd:
		if r.Message != t.newest {
			t.addMessage(r.Message)
		}
	case *protocol.ToolStart:
		t.startCall(r)
	case *protocol.ToolHeld:
		t.holdCall(r)
	case *protocol.ToolUpdate:
		t.setResult(t.runningCall(r.ToolCallID), r.PartialResult, true, false)
	case *protocol.ToolEnd:
		t.setResult(t.runningCall(r.ToolCallID), r.Result, false, r.IsError)
	case *protocol.AgentEnd:
		t.closeCalls()
		if !r.WillRetry && len(r.Messages) > 0 {
			t.addEnding(r.Messages[len(r.Messages)-1])
		}
	case *protocol.EntryAppended:
		t.addEntry(r.Entry)
	case *protocol.BashUpdate:
		t.growShell(r)
	case *protocol.Response:
		t.endShell(r)
	default:
		t.applyNotice(record)
	}
}

func (t *Transcript) applyNotice(record protocol.Record) {
	switch r := record.(type) {
	case *protocol.RetryStart:
		t.turn.awaitsReply = true
		t.add(&Item{Kind: KindRetry, Text: r.ErrorMessage, Retry: &r.Backoff, Message: t.turn.last})
	case *protocol.SummaryRetryScheduled:
		t.add(&Item{Kind: KindRetry, Text: r.ErrorMessage, Retry: &r.Backoff})
	case *protocol.CompactionStart:
		if r.Reason == protocol.CompactOverflow {
			t.retryFailure(KindOverflow)
		}
	case *protocol.CompactionEnd:
		if done := r.Result; done != nil {
			t.addMessage(&llm.Message{
				Role: llm.RoleCompactionSummary, Summary: done.Summary, TokensBefore: done.TokensBefore,
			})
		} else if r.Reason != protocol.CompactManual && !r.Aborted { // a manual one's response says it
			t.add(&Item{Kind: KindNote, Severity: protocol.SeverityError, Text: r.ErrorMessage})
		}
	case *protocol.Warning:
		if !t.warned[r.Message] {
			put(&t.warned, r.Message, true)
			t.add(&Item{Kind: KindNote, Severity: protocol.SeverityWarning, Text: r.Message})
		}
	case *protocol.AgentSettled:
		clear(t.warned)
		if r.Aborted {
			t.endTurn()
		}
	case *protocol.PluginError:
		plugin, builtin := strings.CutPrefix(r.Path, "builtin:")
		if builtin && r.Event == "command" { // the person knows what they typed
			plugin = ""
		}
		t.add(&Item{Kind: KindNote, Severity: protocol.SeverityError, Plugin: plugin, Text: r.Error})
	case *protocol.UIRequest:
		if r.Method == "notify" && r.Message != nil {
			t.add(&Item{Kind: KindNote, Severity: cmp.Or(r.NotifyType, protocol.SeverityInfo), Text: *r.Message})
		}
	}
}

// load keeps the notes from before the first branch, which are about the start.
func (t *Transcript) load(branch *protocol.BranchLoaded) {
	var notes []*Item
	if !t.loaded {
		notes = slices.DeleteFunc(slices.Clone(t.items), func(it *Item) bool { return it.Kind != KindNote })
	}
	*t = Transcript{OnChange: t.OnChange, WithEntries: t.WithEntries, warned: t.warned, loaded: true}
	t.changed(Cleared, nil)
	for at, entry := range branch.Entries {
		if message := entry.AsMessage(); message != nil {
			t.addMessage(message)
			t.addEnding(message)
			t.newest, t.turn.entryID = message, entry.ID
		} else {
			t.loadEntry(entry, branch.Entries[at+1:])
		}
	}
	if !branch.Running && !branch.Moved {
		t.endTurn()
	}
	t.interruptCalls() // they stay open, since a client that joins a run still gets their results
	for _, note := range notes {
		t.add(note)
	}
}

// loadEntry takes in one that holds no message.
func (t *Transcript) loadEntry(entry *session.Entry, later []*session.Entry) {
	switch {
	case entry.Kind == session.KindContextEdit && t.omitsLastReply(entry):
		if len(later) > 0 && later[0].Kind == session.KindCompaction {
			t.retryFailure(KindOverflow)
		} else {
			t.retryFailure(KindRetry)
		}
	case entry.CustomType == protocol.InterruptedEntry:
		t.endTurn()
	case entry.CustomType == protocol.MoveEntry:
		t.turn = turn{}
		var move protocol.Move
		if jsonx.Unmarshal(entry.Data, &move) == nil && move.From != "" {
			t.add(&Item{Kind: KindBranched, Text: move.From})
		}
	default:
		t.addEntry(entry)
	}
}

func (t *Transcript) addEntry(entry *session.Entry) {
	if t.WithEntries && entry.Kind == session.KindCustom {
		t.add(&Item{Kind: KindEntry, Entry: entry})
	}
}

func (t *Transcript) addMessage(m *llm.Message) {
	t.turn.hear(m)
	switch m.Role {
	case llm.RoleUser:
		t.add(&Item{Kind: KindPrompt, Text: resources.AsTyped(m.Content.Text()), Message: m})
	case llm.RoleCustom:
		if m.Display {
			t.add(&Item{Kind: KindCustom, Text: m.Content.Text(), Message: m})
		}
	case llm.RoleAssistant:
		t.closeCalls()
		t.finishReply(m)
	case llm.RoleToolResult:
		t.storeResult(m.ToolCallID, tool.Result{Content: m.Content, Details: m.Details}, m.IsError)
	case llm.RoleBashExecution:
		shell := &Shell{
			Command: protocol.Bash{Command: m.Command, ExcludeFromContext: m.ExcludeFromContext},
			Result: protocol.BashResult{
				Output: m.Output, ExitCode: m.ExitCode, Cancelled: m.Cancelled, Truncated: m.Truncated,
				FullOutputPath: m.FullOutputPath, FullOutputError: m.FullOutputError,
			},
		}
		t.add(&Item{Kind: KindShell, Shell: shell, Failed: shell.failed(), Message: m})
	case llm.RoleCompactionSummary:
		t.add(&Item{Kind: KindCompaction, Text: m.Summary, Message: m})
	case llm.RoleBranchSummary:
		t.add(&Item{Kind: KindBranchSummary, Text: m.Summary, Message: m})
	}
}

// StartShell adds a shell command that was sent with that id, which no event announces. Its response ends it.
func (t *Transcript) StartShell(id string, command protocol.Bash) {
	it := &Item{Kind: KindShell, Shell: &Shell{Command: command}, Live: true, Since: time.Now()}
	put(&t.shells, id, it)
	t.add(it)
}

// Shells counts the shell commands that are running.
func (t *Transcript) Shells() int { return len(t.shells) }

func (t *Transcript) growShell(update *protocol.BashUpdate) {
	if it := t.shells[update.ID]; it != nil {
		output := it.Shell.Result.Output + update.Delta
		it.Shell.Result.Output = output[max(len(output)-maxLiveOutput, 0):]
		t.changed(Updated, it)
	}
}

func (t *Transcript) endShell(response *protocol.Response) {
	it := t.shells[response.ID]
	if it == nil {
		return
	}
	delete(t.shells, response.ID)
	it.Shell.Result, _ = resultAs[protocol.BashResult](response.Data, nil) // without one it has failed
	it.Shell.Result.Output += response.Error
	it.Live, it.Failed = false, it.Shell.failed()
	t.changed(Updated, it)
}

func (s *Shell) failed() bool {
	return s.Result.Cancelled || s.Result.ExitCode == nil || *s.Result.ExitCode != 0
}

func (t *Transcript) add(it *Item) {
	it.Index = len(t.items)
	t.items = append(t.items, it)
	t.changed(Added, it)
}

func (t *Transcript) changed(op Op, it *Item) { t.report(Change{Op: op, Item: it}) }

func (t *Transcript) report(change Change) {
	if t.OnChange != nil {
		t.OnChange(change)
	}
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
