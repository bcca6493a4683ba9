package agentstore

import (
	"context"
	"os"
	"path/filepath"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
)

// editLocal changes agents.local.json, in which all the definitions of a name share one entry.
func (s Store) editLocal(
	ctx context.Context, edit func(*config.Document, resources.LocalAgents) error,
) (undo func() error, err error) {
	path := filepath.Join(s.AgentDir, resources.LocalAgentsFile)
	var old []byte
	err = config.EditJSON(ctx, path, 0o644, func(doc *config.Document) (err error) {
		var entries resources.LocalAgents
		if err := doc.Decode(&entries); err != nil {
			return err
		}
		old, err = readIfThere(path)
		if err != nil {
			return err
		}
		return edit(doc, entries)
	})
	return func() error {
		if old != nil {
			return safefile.Write(path, old, safefile.Options{})
		}
		return os.RemoveAll(path)
	}, err
}

func (s Store) deleteLocal(ctx context.Context, name string) (undo func() error, err error) {
	return s.editLocal(ctx, func(doc *config.Document, entries resources.LocalAgents) error {
		doc.Delete(resources.LocalAgentKey(entries, name))
		return nil
	})
}

func (s Store) saveLocal(ctx context.Context, roster Roster, change Change) (undo func() error, err error) {
	agent, was := change.Agent, change.Was
	return s.editLocal(ctx, func(doc *config.Document, entries resources.LocalAgents) error {
		key := resources.LocalAgentKey(entries, agent.Name)
		renamed := was != nil && was.Name != agent.Name
		// One that takes the name of others does not take their model away by having none.
		joins := (was == nil || renamed) && len(roster.namesakes(agent.Name, was)) > 0
		if renamed && len(roster.namesakes(was.Name, was)) == 0 {
			oldKey := resources.LocalAgentKey(entries, was.Name)
			if _, has := entries[key]; has && key != oldKey {
				doc.Delete(oldKey)
			} else {
				key = agent.Name
				doc.Rename(oldKey, key)
			}
		}
		for _, field := range [][2]string{{"model", agent.Model}, {"thinking", string(agent.Thinking)}} {
			if name, value := field[0], field[1]; value != "" {
				if err := doc.Set(value, key, name); err != nil {
					return err
				}
			} else if !joins {
				doc.Delete(key, name)
			}
		}
		return nil
	})
}
