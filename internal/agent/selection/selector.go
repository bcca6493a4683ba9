package selection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"archimedes/internal/agent/events"
	"archimedes/internal/agent/journal"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// Options outrank the settings and the session.
type Options struct {
	Model *llm.Model
	// Warning is what the user should know about Model, or "".
	Warning  string
	Thinking llm.Level
	// Scope holds the patterns of the models to start with and to cycle through.
	Scope []string
}

// Selector holds an agent's choice, and notes each change in its session. It is safe for concurrent use.
type Selector struct {
	registry *models.Registry
	events   *events.Hub

	mu       sync.Mutex
	opts     Options
	journal  *journal.Journal
	settings *config.Settings
	choice   Choice
}

// New returns a selector that has no model until Load.
func New(registry *models.Registry, hub *events.Hub, opts Options) *Selector {
	return &Selector{registry: registry, events: hub, opts: opts}
}

// Current returns the choice.
func (s *Selector) Current() Choice {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.choice
}

// Load chooses for a session that is opened or reloaded. With keep, a model that is in use stays.
func (s *Selector) Load(j *journal.Journal, settings *config.Settings, keep bool) []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.journal, s.settings = j, settings
	chosen, problems := s.choose(keep)
	s.choice = chosen
	if len(j.Session.Context()) == 0 {
		j.RecordModel(chosen.Model, chosen.Thinking)
	}
	return problems
}

// Ready says what to do if no request can be made. It notices a sign-in made since Load.
func (s *Selector) Ready() error {
	s.mu.Lock()
	if s.choice.Model == nil {
		if chosen, _ := s.choose(false); chosen.Model != nil {
			s.set(chosen)
		}
	}
	model := s.choice.Model
	s.mu.Unlock()
	return Check(s.registry, model)
}

// choose needs mu.
func (s *Selector) choose(keep bool) (c Choice, problems []error) {
	patterns := s.opts.Scope
	if patterns == nil {
		patterns = s.settings.EnabledModels
	}
	scope, warnings := s.registry.Scope(patterns)
	c.Scope = scope
	for _, warning := range warnings {
		problems = append(problems, errors.New(warning))
	}
	if old := s.choice; keep && old.Model != nil {
		fresh, _ := s.registry.Find(old.Model.Provider, old.Model.ID)
		return c.With(cmp.Or(fresh, old.Model), old.Wanted), problems
	}

	var last session.Choice
	if len(s.journal.Session.Context()) > 0 {
		last = s.journal.Session.Choice()
	}
	picked, unusable := s.pick(last, scope)
	problems = append(problems, unusable...)
	if picked.Warning != "" {
		problems = append(problems, errors.New(picked.Warning))
	}
	wanted := cmp.Or(s.opts.Thinking, last.Thinking, picked.Thinking, s.presetLevel(picked.Model), llm.LevelMedium)
	return c.With(picked.Model, wanted), problems
}

// pick returns the first usable model of the options', the session's own, the scope's, the settings' and any.
func (s *Selector) pick(last session.Choice, scope []models.Choice) (picked models.Choice, problems []error) {
	picked = models.Choice{Model: s.opts.Model, Warning: s.opts.Warning}
	try := func(whose, provider, id string) {
		if picked.Model != nil || id == "" {
			return
		}
		var err error
		picked, err = Usable(s.registry, provider, id)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s model cannot be used: %w", whose, err))
		}
	}
	try("the session's", last.Provider, last.ModelID)
	if picked.Model == nil && len(scope) > 0 {
		picked = scope[max(0, slices.IndexFunc(scope, func(in models.Choice) bool {
			return in.Model.Provider == s.settings.DefaultProvider && in.Model.ID == s.settings.DefaultModel
		}))]
	}
	try("the default", s.settings.DefaultProvider, s.settings.DefaultModel)
	if picked.Model == nil {
		picked.Model, _ = s.registry.Default()
	}
	return picked, problems
}

func (s *Selector) presetLevel(model *llm.Model) llm.Level {
	if model == nil {
		return llm.Level(s.settings.DefaultThinkingLevel)
	}
	return llm.Level(cmp.Or(s.settings.ModelThinkingLevels[model.String()], s.settings.DefaultThinkingLevel))
}

// set needs mu.
func (s *Selector) set(next Choice) {
	before := s.choice
	s.choice = next
	s.journal.RecordModel(next.Model, next.Thinking)
	if next.Model != before.Model {
		s.events.Emit(new(protocol.StateChanged)) // a connection fills it in
	}
	if next.Thinking != before.Thinking {
		s.events.Emit(&protocol.ThinkingLevelChanged{Level: next.Thinking})
	}
}

func (s *Selector) use(next models.Choice) Choice {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(s.choice.With(next.Model, cmp.Or(next.Thinking, s.presetLevel(next.Model), s.choice.Wanted)))
	return s.choice
}

// SetModel refuses one without credentials.
func (s *Selector) SetModel(provider, id string) (*llm.Model, error) {
	if provider == "" || id == "" {
		return nil, errors.New("provider and modelId are required")
	}
	picked, err := Usable(s.registry, provider, id)
	if err != nil {
		return nil, err
	}
	return s.use(picked).Model, nil
}

// CycleModel moves to the next model of the scope, and reports false if there is no other.
func (s *Selector) CycleModel(backward bool) (protocol.CycledModel, bool) {
	now := s.Current()
	ring := now.Scope
	if len(ring) == 0 {
		for _, model := range s.registry.Available() {
			ring = append(ring, models.Choice{Model: model})
		}
	}
	if len(ring) < 2 {
		return protocol.CycledModel{}, false
	}
	at := slices.IndexFunc(ring, func(in models.Choice) bool {
		return now.Model != nil && in.Model.String() == now.Model.String()
	})
	if backward {
		at = max(at, 0) + len(ring) - 2
	}
	next := s.use(ring[(at+1)%len(ring)])
	return protocol.CycledModel{Model: next.Model, ThinkingLevel: next.Thinking, IsScoped: len(now.Scope) > 0}, true
}

// SetScope replaces the patterns of the options and the settings.
func (s *Selector) SetScope(patterns []string) {
	scope, warnings := s.registry.Scope(patterns)
	for _, warning := range warnings {
		s.events.Warn(warning)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.Scope = append([]string{}, patterns...)
	s.choice.Scope = scope
}

// SetThinking takes the nearest level that the model offers.
func (s *Selector) SetThinking(level llm.Level) error {
	if _, err := llm.ParseLevel(string(level)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set(s.choice.With(s.choice.Model, level))
	return nil
}

// CycleThinking moves to the next level, and reports false if the model cannot think.
func (s *Selector) CycleThinking() (protocol.CycledLevel, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	model, levels := s.choice.Model, s.choice.Levels()
	if model == nil || !model.Reasoning || len(levels) == 0 {
		return protocol.CycledLevel{}, false
	}
	s.set(s.choice.With(model, levels[(slices.Index(levels, s.choice.Thinking)+1)%len(levels)]))
	return protocol.CycledLevel{Level: s.choice.Thinking}, true
}
