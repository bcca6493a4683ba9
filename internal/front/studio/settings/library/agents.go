package library

import (
	"context"
	"errors"
	"slices"

	"archimedes/internal/agent/resources"
	"archimedes/internal/agent/resources/agentstore"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/sys/calls"
)

// agents has a project's files whether or not they load, so that they can be read before the project is trusted.
func (e *editor) agents() (store agentstore.Store, refused []error) {
	places := resources.AgentPlaces(e.Env, e.AgentDir, e.WorkDir)
	places = slices.DeleteFunc(places, func(place resources.AgentPlace) bool {
		if place.Scope != agentstore.Project {
			return place.NeedsTrust && !e.Trusted()
		}
		err := e.Confine(edit.Project, place.Dir)
		refused = append(refused, err)
		return err != nil
	})
	return agentstore.Store{Places: places, AgentDir: e.AgentDir, Trusted: true}, refused
}

func (e *editor) listAgents(context.Context, calls.None) (agentstore.Roster, error) {
	store, refused := e.agents()
	roster := store.Roster()
	roster.Problems = append(roster.Problems, edit.Messages(refused...)...)
	roster.Places = slices.DeleteFunc(roster.Places, func(place resources.AgentPlace) bool { return place.Dir == "" })
	roster.Trusted = e.Trusted()
	if !roster.Trusted {
		store.Trusted = false
		for _, loaded := range store.Roster().Entries {
			if at := slices.IndexFunc(roster.Entries, func(entry agentstore.Entry) bool {
				return entry.Agent.Path == loaded.Agent.Path && entry.Agent.Name == loaded.Agent.Name
			}); at >= 0 {
				roster.Entries[at].ShadowedBy = loaded.ShadowedBy
			}
		}
	}
	return roster, nil
}

func (e *editor) saveAgent(ctx context.Context, change agentstore.Change) error {
	if isExternal(change) {
		return errReadOnly
	}
	if change.Was != nil {
		if err := e.Confine(edit.Scope(change.Was.Scope), change.Was.Path); err != nil {
			return err
		}
	}
	store, _ := e.agents()
	return coded(change, store.Save(ctx, change))
}

func (e *editor) deleteAgent(ctx context.Context, change agentstore.Change) error {
	if isExternal(change) {
		return errReadOnly
	}
	store, _ := e.agents()
	return coded(change, store.Delete(ctx, change))
}

// isExternal reports whether a change touches the directories that other programs share.
func isExternal(change agentstore.Change) bool {
	return change.Agent.Scope == agentstore.Global || change.Was != nil && change.Was.Scope == agentstore.Global
}

func coded(change agentstore.Change, err error) error {
	if errors.Is(err, agentstore.ErrChanged) {
		return edit.Changed(change.Was.Path)
	}
	return err
}
