package extensions

import (
	"cmp"
	"context"
	"sync"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/runner"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// moves shows the extensions each change of session, branch, context and model.
type moves struct {
	*binding

	mu sync.Mutex
	// These are as they were before the latest change.
	model    *llm.Model
	thinking llm.Level
	leaf     *session.Entry
}

// verdict is the result of the events whose names start with "session_before_".
type verdict struct {
	Cancel     bool     `json:"cancel"`
	Compaction *summary `json:"compaction"`
	Summary    *summary `json:"summary"`
}

type summary struct {
	Text        string      `json:"summary"`
	FirstKeptID string      `json:"firstKeptEntryId"`
	Details     jsonx.Value `json:"details"`
	Usage       *llm.Usage  `json:"usage"`
}

func followMoves(b *binding) {
	choice := b.agent.Models.Current()
	m := &moves{binding: b, model: choice.Model, thinking: choice.Thinking}
	plugin.BeforeSwitch.On(b.to, m.beforeSwitch)
	plugin.BeforeCompact.Amend(b.to, m.beforeCompact)
	hooks.PrepareMove.Amend(b.to, m.beforeMove)
	plugin.On(b.to, m.compacted)
	plugin.On(b.to, m.moved)
	plugin.On(b.to, func(*protocol.StateChanged) { m.chosen() })
	plugin.On(b.to, func(*protocol.ThinkingLevelChanged) { m.chosen() })
	plugin.On(b.to, func(changed *protocol.SessionInfoChanged) {
		m.tell("session_info_changed", event{"name": orNothing(changed.Name)})
	})
}

// tell brings the mirror up to date, whether or not the event has handlers.
func (m *moves) tell(eventType string, fields event) {
	if !m.emit(m.ctx, eventType, fields, nil) {
		m.sync(true)
	}
}

func (m *moves) consult(ctx context.Context, eventType string, fields event) (v verdict, _ error) {
	if m.emit(ctx, eventType, fields, &v) && v.Cancel {
		return v, plugin.ErrDismissed
	}
	return v, nil
}

func (m *moves) beforeSwitch(ctx context.Context, command protocol.Record) (err error) {
	switch c := command.(type) {
	case *protocol.NewSession:
		_, err = m.consult(ctx, "session_before_switch", event{"reason": "new"})
	case *protocol.SwitchSession:
		_, err = m.consult(ctx, "session_before_switch", event{"reason": "resume", "targetSessionFile": c.SessionPath})
	case *protocol.Fork:
		_, err = m.consult(ctx, "session_before_fork", event{"entryId": c.EntryID, "position": "before"})
	case *protocol.Clone:
		leaf := cmp.Or(c.EntryID, runner.LeafID(m.agent.Journal.Session.Leaf()))
		_, err = m.consult(ctx, "session_before_fork", event{"entryId": leaf, "position": "at"})
	}
	return err
}

func (m *moves) beforeCompact(
	ctx context.Context, about plugin.Compacting, supplied *plugin.Summary,
) (*plugin.Summary, error) {
	preparation := event{
		"firstKeptEntryId": about.FirstKeptID, "messagesToSummarize": about.Messages, "tokensBefore": about.TokensBefore,
	}
	if about.Earlier != "" {
		preparation["previousSummary"] = about.Earlier
	}
	v, err := m.consult(ctx, "session_before_compact", event{
		"preparation": preparation, "customInstructions": orNothing(about.Instructions),
		"reason": about.Reason, "willRetry": about.Reason == protocol.CompactOverflow,
	})
	return cmp.Or((*plugin.Summary)(v.Compaction), supplied), err
}

func (m *moves) compacted(end *protocol.CompactionEnd) {
	fields := event{"reason": end.Reason, "willRetry": end.WillRetry, "fromExtension": false}
	if end.Result == nil {
		fields["aborted"], fields["errorMessage"] = end.Aborted, orNothing(end.ErrorMessage)
		m.tell("session_compact_failed", fields)
		return
	}
	for entry := m.agent.Journal.Session.Leaf(); entry != nil; entry = entry.Parent() {
		if entry.Kind == session.KindCompaction {
			fields["compactionEntry"], fields["fromExtension"] = entry, entry.FromHook
			break
		}
	}
	m.tell("session_compact", fields)
}

func (m *moves) beforeMove(ctx context.Context, move hooks.Move, supplied *plugin.Summary) (*plugin.Summary, error) {
	leaf := m.agent.Journal.Session.Leaf()
	m.mu.Lock()
	m.leaf = leaf
	m.mu.Unlock()
	shared := leaf
	if len(move.Left) > 0 {
		shared = move.Left[0].Parent()
	}
	preparation := event{
		"targetId": move.EntryID, "oldLeafId": idOf(leaf), "commonAncestorId": idOf(shared),
		"entriesToSummarize": move.Left, "userWantsSummary": move.Summarize,
	}
	if move.CustomInstructions != "" {
		preparation["customInstructions"] = move.CustomInstructions
	}
	v, err := m.consult(ctx, "session_before_tree", event{"preparation": preparation})
	return cmp.Or((*plugin.Summary)(v.Summary), supplied), err
}

func (m *moves) moved(now *protocol.Navigated) {
	m.mu.Lock()
	fields := event{"newLeafId": now.LeafID, "oldLeafId": idOf(m.leaf)}
	m.mu.Unlock()
	if leaf := m.agent.Journal.Session.Leaf(); leaf != nil && leaf.Kind == session.KindBranchSummary {
		fields["summaryEntry"], fields["fromExtension"] = leaf, leaf.FromHook
	}
	m.tell("session_tree", fields)
}

// idOf is null for the start of the session.
func idOf(entry *session.Entry) *string {
	if entry == nil {
		return nil
	}
	return &entry.ID
}

func (m *moves) chosen() {
	now := m.agent.Models.Current()
	m.mu.Lock()
	model, thinking := m.model, m.thinking
	m.model, m.thinking = now.Model, now.Thinking
	m.mu.Unlock()
	if now.Model != nil && (model == nil || model.String() != now.Model.String()) {
		m.tell("model_select", event{"model": now.Model, "previousModel": model, "source": "set"})
	}
	if now.Thinking != thinking {
		m.tell("thinking_level_select", event{"level": now.Thinking, "previousLevel": thinking})
	}
}
