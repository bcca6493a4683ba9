// Package preferences keeps Studio's own settings, in archimedes/studio.json.
package preferences

import (
	"cmp"
	"context"
	"fmt"

	"archimedes/internal/front/studio/home"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// Store is safe for concurrent use.
type Store struct {
	home    home.Home
	changes calls.Changes
}

// New reads nothing yet.
func New(h home.Home) *Store { return &Store{home: h} }

// Change sets one preference or, without a value, puts its default back.
type Change struct {
	Key   string      `json:"key"`
	Value jsonx.Value `json:"value,omitzero"`
	// Was, if it is set, is the value that the preference must still have.
	Was jsonx.Value `json:"was,omitzero"`
}

// About is the file as it is now.
type About struct {
	Path            string   `json:"path"`
	Values          Values   `json:"values"`
	Problems        []string `json:"problems"`
	CommitLanguages []string `json:"commitLanguages"`
}

// Register adds the methods preferences.*.
func (s *Store) Register(t calls.Table) {
	calls.Stream(t, "preferences.watch", func(ctx context.Context, _ calls.None, send func(Values) error) error {
		return s.changes.Follow(ctx, 0, func() error {
			values, _ := Load(s.home.AgentDir)
			return send(values)
		})
	})
	calls.Do(t, "preferences.save", s.save)
	calls.Handle(t, "preferences.about", s.about)
	calls.Handle(t, "preferences.background", func(_ context.Context, p Background) (Image, error) {
		values, _ := Load(s.home.AgentDir)
		return s.readImage(*cmp.Or(p.Path, &values.ChatBackgroundImage))
	})
}

func (s *Store) about(context.Context, calls.None) (About, error) {
	s.changes.Announce() // the file may have been edited by hand
	values, problems := Load(s.home.AgentDir)
	return About{File(s.home.AgentDir), values, edit.Messages(problems...), CommitLanguages()}, nil
}

func (s *Store) save(ctx context.Context, change Change) error {
	read, known := readers()[change.Key]
	if !known {
		return fmt.Errorf("there is no preference %q", change.Key)
	}
	value, err := read(change.Value)
	if err != nil {
		return i18n.NewError("{key} {problem}", change.Key, i18n.New(err.Error()))
	}
	if change.Key == imageKey {
		if _, err := s.readImage(value.(string)); err != nil {
			return err
		}
	}
	defer s.changes.Announce()
	path := File(s.home.AgentDir)
	return config.EditJSON(ctx, path, 0o666, func(doc *config.Document) error {
		var stored map[string]jsonx.Value
		if err := doc.Decode(&stored); err != nil {
			return err
		}
		if err := checkVersion(path, stored); err != nil {
			return err
		}
		now, _ := read(stored[change.Key])
		if change.Was != nil && now != value && !jsonx.Same(jsonx.MustMarshal(now), change.Was) {
			return edit.Changed(path)
		}
		if err := doc.Set(version, "version"); err != nil {
			return err
		}
		if change.Value == nil {
			doc.Unset(change.Key)
			return nil
		}
		return doc.Set(value, change.Key)
	})
}
