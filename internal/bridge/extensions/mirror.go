package extensions

import (
	"cmp"
	"reflect"
	"sync"

	"archimedes/internal/agent/host"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/bridge/extensions/node"
	"archimedes/llm"
	"archimedes/protocol"
)

// entriesAtOnce keeps the lines short that carry a long session.
const entriesAtOnce = 100

// mirror knows what the host's copy of the agent lacks.
type mirror struct {
	agent *host.Agent

	mu       sync.Mutex
	entries  int
	usage    *protocol.ContextUsage
	offering *Offering
}

// sync sends what is new. Unless whole, it leaves out what takes long to gather.
func (m *mirror) sync(to *node.Process, whole bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	all, _ := m.agent.Journal.EntriesSince(nil) // only a cursor can be wrong
	update := Update{Entries: all.Entries[m.entries:]}
	m.entries = len(all.Entries)
	for len(update.Entries) > entriesAtOnce {
		to.Tell("update", Update{Entries: update.Entries[:entriesAtOnce]})
		update.Entries = update.Entries[entriesAtOnce:]
	}
	if all.LeafID != nil {
		update.LeafID = *all.LeafID
	}

	choice, status := m.agent.Models.Current(), m.agent.Status()
	if whole {
		m.usage = m.agent.Journal.Stats(choice.Model).ContextUsage
		if offering := m.gather(choice); !reflect.DeepEqual(offering, m.offering) {
			m.offering, update.Offering = offering, offering
		}
	}
	update.State = &State{
		Model: choice.Model, Thinking: cmp.Or(choice.Thinking, llm.LevelOff), Usage: m.usage,
		Idle: !status.Running && !status.Summarizing, Pending: status.Queued > 0,
	}
	to.Tell("update", update)
}

func (m *mirror) gather(choice selection.Choice) *Offering {
	active := m.agent.Tools.Active()
	offering := &Offering{
		SystemPrompt: m.agent.Tools.SystemPrompt(active), Active: toolbox.Names(active),
		Commands: m.agent.Commands().Commands,
	}
	for _, t := range m.agent.Tools.Known() {
		offering.Tools = append(offering.Tools, t.Tool)
	}
	for _, scoped := range choice.Scope {
		offering.Scope = append(offering.Scope, scoped.Model)
	}
	return offering
}
