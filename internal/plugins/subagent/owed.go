package subagent

import (
	"context"
	"errors"
	"slices"

	"archimedes/internal/plugins/subagent/status"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

// This file keeps the root's model from waiting for results that will not come, and from getting those of a branch
// that it has left.

func (m *member) watchOverRuns() {
	plugin.On(m.host, m.afterAbort)
	plugin.Append(plugin.BeforeRun, m.host, m.catchUp)
	plugin.BeforeReload.On(m.host, func(context.Context, plugin.None) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(m.byPath) > 0 {
			return errors.New("subagents are working: reload when they have ended")
		}
		return nil
	})
}

// afterAbort says that the runs which the agent was not waiting for go on.
func (m *member) afterAbort(settled *protocol.AgentSettled) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if settled.Aborted && len(m.byPath) > 0 {
		m.host.Notify(protocol.SeverityInfo, "The subagents in the background go on. /fleet stops them.")
	}
}

// owed returns the ids of the runs that are live as far as the root's branch knows.
func (f *fleet) owed() map[string]bool {
	live := map[string]bool{}
	for _, entry := range f.root.host.Branch() {
		var stored struct {
			ID    string       `json:"runId"`
			Phase status.Phase `json:"status"`
		}
		if entry.CustomType == entryType && jsonx.Unmarshal(entry.Data, &stored) == nil {
			live[stored.ID] = stored.Phase.Live()
		}
	}
	return live
}

// newBatch notes where on the root's branch a call stands.
func (m *member) newBatch() *batch {
	b := &batch{owner: m}
	if branch := m.host.Branch(); m.self == nil && len(branch) > 0 {
		b.entry = branch[len(branch)-1].ID
	}
	return b
}

// abandoned reports whether a rewind has taken back the call that started the batch.
func (b *batch) abandoned() bool {
	return b != nil && b.entry != "" &&
		!slices.ContainsFunc(b.owner.host.Branch(), func(entry *session.Entry) bool { return entry.ID == b.entry })
}

// catchUp tells of the runs that ended while the conversation was elsewhere.
func (m *member) catchUp(context.Context, *llm.Message) []*llm.Message {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.runs) == 0 {
		return nil
	}
	owed := m.owed()
	ended := slices.DeleteFunc(slices.Clone(m.runs), func(r *run) bool { return r.parent != nil || r.stint != nil || !owed[r.ID] })
	if len(ended) == 0 {
		return nil
	}
	for _, r := range ended {
		m.keep(r)
	}
	return []*llm.Message{resultMessage(outcomes(ended))}
}

func resultMessage(text string) *llm.Message {
	return &llm.Message{Role: llm.RoleCustom, CustomType: "subagent-result", Display: true, Content: llm.Content{llm.Text(text)}, Timestamp: llm.Now()}
}
