// Package manager lets a front end list, save and delete the definitions of agents.
package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/resources/agentstore"
	"archimedes/internal/plugins/subagent/status"
	"archimedes/plugin"
	"archimedes/protocol"
)

// ChangeAction changes the file of one agent.
type ChangeAction = plugin.Action[agentstore.Change, agentstore.Roster]

// What the manager declares.
var (
	List     = plugin.Action[plugin.None, agentstore.Roster]{Plugin: status.ID, Name: "agents_list"}
	Save     = ChangeAction{Plugin: status.ID, Name: "agents_save"}
	Delete   = ChangeAction{Plugin: status.ID, Name: "agents_delete"}
	Outcomes = plugin.News[News]{Plugin: status.ID, Is: func(n News) bool { return n.Agents != nil }}

	Declarations = []plugin.Declaration{List, Save, Delete, Outcomes}
)

// The outcomes of Save and Delete. A conflict is a failure that Overwrite gets past.
const (
	Done     = "done"
	Failed   = "failed"
	Conflict = "conflict"
)

// News follows each action, since the plugin's published state is the fleet's.
type News struct {
	Agents  *agentstore.Roster `json:"agents"`
	Outcome string             `json:"outcome,omitzero"`
}

type manager struct {
	host    plugin.Host
	changed func()
	// mu gives the actions turns.
	mu sync.Mutex
}

// Serve adds the actions and the command to the root agent. It calls changed after each save and delete.
func Serve(host plugin.Host, changed func()) {
	m := &manager{host: host, changed: changed}
	List.Serve(host, func(context.Context, plugin.None) (agentstore.Roster, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.tell(""), nil
	})
	m.serve(Save, agentstore.Store.Save)
	m.serve(Delete, agentstore.Store.Delete)
	host.AddCommand(plugin.Command{Name: "agents", Description: "List the kinds of subagent", Run: m.command})
}

func (m *manager) command(context.Context, string) error {
	m.host.Notify(protocol.SeverityInfo, listing(m.store().Roster()))
	return nil
}

func (m *manager) store() agentstore.Store {
	info := m.host.Info()
	places := resources.AgentPlaces(m.host.Shell("").Env, info.AgentDir, info.WorkDir)
	return agentstore.Store{Places: places, AgentDir: info.AgentDir, Trusted: info.Trusted}
}

func (m *manager) serve(action ChangeAction, apply func(agentstore.Store, context.Context, agentstore.Change) error) {
	action.Serve(m.host, func(ctx context.Context, change agentstore.Change) (agentstore.Roster, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		err := apply(m.store(), ctx, change)
		if errors.Is(err, agentstore.ErrChanged) {
			return m.tell(Conflict), err
		} else if err != nil {
			return m.tell(Failed), err
		}
		m.changed()
		return m.tell(Done), nil
	})
}

func (m *manager) tell(outcome string) agentstore.Roster {
	roster := m.store().Roster()
	roster.Models = m.host.ModelNames()
	roster.Tools = m.host.ToolNames()
	Outcomes.Emit(m.host, News{&roster, outcome})
	return roster
}

func listing(roster agentstore.Roster) string {
	var lines []string
	for _, entry := range roster.Entries {
		agent := entry.Agent
		facts := agent.Scope
		if agent.Model != "" {
			facts += ", " + agent.Model
		}
		if entry.ShadowedBy != "" {
			facts += ", shadowed by " + entry.ShadowedBy
		} else if entry.Problem != "" {
			facts += ", not loaded"
		}
		about := strings.Join(strings.Fields(cmp.Or(entry.Problem, agent.Description)), " ")
		lines = append(lines, fmt.Sprintf("%s (%s): %s", agent.Name, facts, about))
	}
	return strings.Join(append(lines, roster.Problems...), "\n")
}
