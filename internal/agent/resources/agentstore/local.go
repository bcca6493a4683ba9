package agentstore

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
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

// saveLocal moves an agent's entry along with its name, and stores a model or thinking level that has changed. Own has
// what the agent's file says, and is left with what it is to say.
func (s Store) saveLocal(
	ctx context.Context, roster Roster, change Change, own *resources.Agent,
) (undo func() error, err error) {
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
		model := choice{key: "model", wanted: agent.Model, inFile: &own.Model, inherit: "inherit"}
		thinking := choice{key: "thinking", wanted: string(agent.Thinking), inFile: (*string)(&own.Thinking)}
		for _, c := range []choice{model, thinking} {
			if joins && c.wanted == "" {
				continue
			}
			if err := c.save(doc, key, agent.Scope == Global); err != nil {
				return err
			}
		}
		return nil
	})
}

// choice is a model or a thinking level.
type choice struct {
	key, wanted string
	inFile      *string
	// inherit, if there is such a word, outranks the file's value with the parent's.
	inherit string
}

// save changes a value where it now comes from. A new one goes to the entry, and so does that of a file which other
// programs share.
func (c choice) save(doc *config.Document, entry string, shared bool) error {
	var local string
	_ = jsonx.Unmarshal(doc.Get(entry, c.key), &local) // there may be none
	now := cmp.Or(local, *c.inFile)
	switch {
	case now == c.wanted || c.wanted == "" && strings.EqualFold(now, c.inherit):
	case c.wanted != "" && local == "" && *c.inFile != "" && !shared:
		*c.inFile = c.wanted
	case c.wanted != "":
		return doc.Set(c.wanted, entry, c.key)
	case *c.inFile != "" && shared && c.inherit != "":
		return doc.Set(c.inherit, entry, c.key)
	default:
		*c.inFile = ""
		doc.Unset(entry, c.key)
	}
	return nil
}
