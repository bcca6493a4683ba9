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
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

// The actions. Save and Delete take a Change. Each returns the Roster.
const (
	List   = "agents_list"
	Save   = "agents_save"
	Delete = "agents_delete"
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
	host.AddAction(List, func(context.Context, jsonx.Value) (any, error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.tell(""), nil
	})
	host.AddAction(Save, m.changing(agentstore.Store.Save))
	host.AddAction(Delete, m.changing(agentstore.Store.Delete))
	host.AddCommand(plugin.Command{Name: "agents", Description: "List the kinds of subagent", Run: func(context.Context, string) error {
		host.Notify(protocol.SeverityInfo, listing(m.store().Roster()))
		return nil
	}})
}

func (m *manager) store() agentstore.Store {
	info := m.host.Info()
	places := resources.AgentPlaces(m.host.Shell("").Env, info.AgentDir, info.WorkDir)
	return agentstore.Store{Places: places, AgentDir: info.AgentDir, Trusted: info.Trusted}
}

func (m *manager) changing(apply func(agentstore.Store, context.Context, agentstore.Change) error) func(context.Context, jsonx.Value) (any, error) {
	return func(ctx context.Context, data jsonx.Value) (any, error) {
		var change agentstore.Change
		if err := jsonx.Unmarshal(data, &change); err != nil {
			return nil, err
		}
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
	}
}

func (m *manager) tell(outcome string) agentstore.Roster {
	roster := m.store().Roster()
	roster.Models, roster.Tools = m.host.ModelNames(), m.host.ToolNames()
	m.host.Emit(jsonx.MustMarshal(News{&roster, outcome}))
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
		lines = append(lines, fmt.Sprintf("%s (%s): %s", agent.Name, facts, strings.Join(strings.Fields(cmp.Or(entry.Problem, agent.Description)), " ")))
	}
	return strings.Join(append(lines, roster.Problems...), "\n")
}
