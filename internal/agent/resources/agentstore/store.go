// Package agentstore lists, saves and deletes the definitions of agents.
package agentstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"archimedes/internal/agent/resources"
	"archimedes/internal/store/config"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// ErrChanged is a failure that Change.Overwrite gets past.
var ErrChanged = errors.New("has changed on disk since it was opened")

// Store is the agent files that one project sees. Its callers take turns.
type Store struct {
	Places   []resources.AgentPlace
	AgentDir string
	Trusted  bool
}

// Roster reads the files. It leaves Models and Tools to the caller.
func (s Store) Roster() Roster {
	roster := Roster{Trusted: s.Trusted}
	roster.Entries, roster.Problems = entriesOf(resources.LoadAgents(s.Places, s.AgentDir, s.Trusted))
	// Of two places, global means the one at home, and project the nearer.
	byScope := map[string]resources.AgentPlace{}
	for _, place := range s.Places {
		if place.Scope != Global || !place.NeedsTrust {
			byScope[place.Scope] = place
		}
	}
	roster.Places = []resources.AgentPlace{byScope[User], byScope[Project], byScope[Global]}
	return roster
}

// current returns what has become of a listed definition, which is nil if it is gone. It is the only way from a
// client's path to a file.
func (r Roster) current(was resources.Agent) (*Entry, error) {
	same := func(e Entry) bool { return e.Agent.Path == was.Path && (was.Path != "" || e.Agent.Name == was.Name) }
	at := slices.IndexFunc(r.Entries, same)
	changed := fmt.Errorf("%s %w", cmp.Or(was.Path, was.Name), ErrChanged)
	if at < 0 {
		return nil, changed
	}
	// As JSON, since that is how the client had it.
	text := func(a resources.Agent) string { return string([]rune(string(jsonx.MustMarshal(a)))) }
	if text(r.Entries[at].Agent) != text(was) {
		return &r.Entries[at], changed
	}
	return &r.Entries[at], nil
}

// Save writes a definition, and moves its file if its name or scope has changed.
func (s Store) Save(ctx context.Context, change Change) error {
	roster, agent := s.Roster(), change.Agent
	if change.Was != nil {
		entry, err := roster.current(*change.Was)
		if entry != nil && entry.Problem != "" {
			return fmt.Errorf("%s is left as it is, because it does not load: %s", entry.Agent.Path, entry.Problem)
		}
		if err != nil && !change.Overwrite {
			return err
		}
		change.Was = nil
		if entry != nil {
			change.Was = &entry.Agent
		}
	}
	if _, err := roster.Check(change); err != nil {
		return err
	}
	if _, err := llm.ParseLevel(string(cmp.Or(agent.Thinking, llm.LevelOff))); err != nil {
		return err
	}
	from, to := roster.paths(change)
	old, err := readIfThere(from)
	if err != nil {
		return err
	}
	own, _ := resources.ReadAgent(from) // a new one has no file
	undo, err := s.saveLocal(ctx, roster, change, &own)
	if err != nil {
		return err
	}
	agent.Model, agent.Thinking = own.Model, own.Thinking
	content, err := resources.EditAgent(old, agent)
	if err != nil {
		return errors.Join(fmt.Errorf("%s: %w", cmp.Or(from, to), err), undo())
	}
	if err := rewrite(cmp.Or(from, to), to, old, content); err != nil {
		return errors.Join(err, undo())
	}
	return nil
}

// paths returns the file that a definition has, if any, and the one that it will have.
func (r Roster) paths(change Change) (from, to string) {
	agent, was := change.Agent, cmp.Or(change.Was, &resources.Agent{})
	dir, _ := r.Place(agent.Scope) // it has been checked
	if was.Scope == agent.Scope {
		dir = filepath.Dir(was.Path)
	}
	if was.Scope == agent.Scope && was.Name == agent.Name {
		return was.Path, was.Path
	}
	stem := agent.Name
	if !validName(stem) { // one that a file had already
		stem = "agent"
	}
	to = filepath.Join(dir, stem+".md")
	for n := 2; to != was.Path && taken(to); n++ {
		to = filepath.Join(dir, fmt.Sprintf("%s-%d.md", stem, n))
	}
	return was.Path, to
}

func taken(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func readIfThere(path string) ([]byte, error) {
	content, err := safefile.Read(path, config.MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// rewrite changes a file and then moves it, or does neither.
func rewrite(from, to string, old, content []byte) error {
	if !bytes.Equal(old, content) {
		if err := safefile.Write(from, content, safefile.Options{}); err != nil {
			return err
		}
	}
	if from == to {
		return nil
	}
	if err := move(from, to, content); err != nil {
		return errors.Join(err, safefile.Write(from, old, safefile.Options{}))
	}
	return nil
}

// move keeps a symlink pointing at its file, and a file's mode, also from one disk to another.
func move(from, to string, content []byte) error {
	info, err := os.Lstat(from)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return err
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0 && filepath.Dir(from) != filepath.Dir(to):
		err = os.Symlink(safefile.RealPath(from), to)
	case os.Rename(from, to) == nil:
		return nil
	default:
		err = cmp.Or(safefile.Write(to, content, safefile.Options{Mode: info.Mode()}), os.Chmod(to, info.Mode()))
	}
	if err == nil {
		if err = os.Remove(from); err != nil {
			_ = os.Remove(to)
		}
	}
	return err
}

// Delete removes a symlink, and not the file behind it.
func (s Store) Delete(ctx context.Context, change Change) error {
	if change.Was == nil || change.Was.Path == "" {
		return errors.New("only an agent that has a file can be deleted")
	}
	roster := s.Roster()
	entry, err := roster.current(*change.Was)
	if err != nil {
		return err
	}
	undo := func() error { return nil }
	if entry.Problem == "" && len(roster.namesakes(entry.Agent.Name, &entry.Agent)) == 0 {
		undo, err = s.deleteLocal(ctx, entry.Agent.Name)
		if err != nil {
			return err
		}
	}
	if err := os.Remove(entry.Agent.Path); err != nil {
		return errors.Join(err, undo())
	}
	return nil
}
