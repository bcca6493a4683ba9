package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"archimedes/internal/provider/models"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/llm"
	"archimedes/protocol"
)

// choice is the model in use, which is nil until a provider has credentials, and how it thinks.
type choice struct {
	model    *llm.Model
	thinking llm.Level
	// wanted is thinking before it was clamped, so it outlasts a model that cannot think.
	wanted llm.Level
	scope  []models.Choice
}

func (c choice) with(model *llm.Model, wanted llm.Level) choice {
	c.model, c.wanted, c.thinking = model, wanted, llm.LevelOff
	if model != nil {
		c.thinking = model.Clamp(wanted)
	}
	return c
}

// choose picks the model for a session: the first usable one of the command line's, the session's own, the scope's,
// the settings' and any.
func (e *Engine) choose(settings *config.Settings, s *session.Session, reloading bool) (c choice, problems []error) {
	registry, opts := e.services.Models, e.now().opts
	patterns := opts.Scope
	if patterns == nil {
		patterns = settings.EnabledModels
	}
	var warnings []string
	c.scope, warnings = registry.Scope(patterns)
	for _, warning := range warnings {
		problems = append(problems, errors.New(warning))
	}
	if old := e.now().choice; reloading && old.model != nil {
		fresh, _ := registry.Find(old.model.Provider, old.model.ID)
		return c.with(cmp.Or(fresh, old.model), old.wanted), problems
	}

	picked, last := models.Choice{Model: opts.Model, Warning: opts.ModelWarning}, s.Choice()
	if len(s.Context()) == 0 {
		last = session.Choice{}
	}
	try := func(whose, provider, id string) {
		if picked.Model != nil || id == "" {
			return
		}
		var err error
		if picked, err = e.usableModel(provider, id); err != nil {
			problems = append(problems, fmt.Errorf("%s model cannot be used: %w", whose, err))
		}
	}
	try("the session's", last.Provider, last.ModelID)
	if picked.Model == nil && len(c.scope) > 0 {
		picked = c.scope[max(0, slices.IndexFunc(c.scope, func(in models.Choice) bool {
			return in.Model.Provider == settings.DefaultProvider && in.Model.ID == settings.DefaultModel
		}))]
	}
	try("the default", settings.DefaultProvider, settings.DefaultModel)
	if picked.Model == nil {
		picked.Model, _ = registry.Default()
	}
	if picked.Warning != "" {
		problems = append(problems, errors.New(picked.Warning))
	}
	wanted := cmp.Or(opts.Thinking, last.Thinking, picked.Thinking, presetLevel(settings, picked.Model), llm.LevelMedium)
	return c.with(picked.Model, wanted), problems
}

func presetLevel(settings *config.Settings, model *llm.Model) llm.Level {
	if model == nil {
		return llm.Level(settings.DefaultThinkingLevel)
	}
	return llm.Level(cmp.Or(settings.ModelThinkingLevels[model.String()], settings.DefaultThinkingLevel))
}

// usableModel finds a model that has credentials. With no provider, the id is a pattern.
func (e *Engine) usableModel(provider, id string) (picked models.Choice, err error) {
	var found bool
	if provider == "" {
		picked, err = e.services.Models.Resolve("", id)
	} else if picked.Model, found = e.services.Models.Find(provider, id); !found {
		err = fmt.Errorf("there is no model %s/%s", provider, id)
	}
	if err == nil {
		err = e.checkCredentials(picked.Model)
	}
	if err != nil {
		return models.Choice{}, err
	}
	return picked, nil
}

func (e *Engine) checkCredentials(model *llm.Model) error {
	if e.services.Models.HasCredentials(model.Provider) {
		return nil
	}
	_, err := e.services.Models.Access(context.Background(), model) // it knows what is missing
	return err
}

// readyToAsk says what to do if no request can be made. It notices a sign-in made since the engine started.
func (e *Engine) readyToAsk() error {
	now := e.now()
	if now.model != nil {
		return e.checkCredentials(now.model)
	} else if e.lead != nil {
		return models.ErrNoModel
	}
	chosen, _ := e.choose(now.settings, now.session, false)
	if chosen.model == nil {
		return models.ErrNoModel
	}
	e.switchTo(func(choice) choice { return chosen })
	return nil
}

func (e *Engine) switchTo(change func(choice) choice) choice {
	e.mu.Lock()
	defer e.mu.Unlock()
	before := e.choice.thinking
	e.choice = change(e.choice)
	e.recordChoice()
	if e.choice.thinking != before {
		e.emit(&protocol.ThinkingLevelChanged{Level: e.choice.thinking})
	}
	return e.choice
}

// recordChoice notes in the session where the choice differs from what the branch last used. The caller holds mu.
func (e *Engine) recordChoice() {
	model, last := e.choice.model, e.stay.session.Choice()
	if model == nil {
		return
	}
	if last.Provider != model.Provider || last.ModelID != model.ID {
		e.append(&session.Entry{Link: session.Link{Kind: session.KindModelChange}, Provider: model.Provider, ModelID: model.ID})
	}
	if last.Thinking != e.choice.thinking {
		e.append(&session.Entry{Link: session.Link{Kind: session.KindThinkingLevel}, ThinkingLevel: e.choice.thinking})
	}
}

func (e *Engine) useModel(next models.Choice) choice {
	preset := presetLevel(e.now().settings, next.Model)
	return e.switchTo(func(c choice) choice { return c.with(next.Model, cmp.Or(next.Thinking, preset, c.wanted)) })
}

func (e *Engine) setModel(provider, id string) (any, error) {
	if provider == "" || id == "" {
		return nil, errors.New("provider and modelId are required")
	}
	picked, err := e.usableModel(provider, id)
	if err != nil {
		return nil, err
	}
	return e.useModel(picked).model, nil
}

func (e *Engine) cycleModel(backward bool) any {
	now := e.now()
	ring := now.scope
	if len(ring) == 0 {
		for _, model := range e.services.Models.Available() {
			ring = append(ring, models.Choice{Model: model})
		}
	}
	if len(ring) < 2 {
		return protocol.Null()
	}
	at := slices.IndexFunc(ring, func(in models.Choice) bool { return now.model != nil && in.Model.String() == now.model.String() })
	if backward {
		at = max(at, 0) + len(ring) - 2
	}
	next := e.useModel(ring[(at+1)%len(ring)])
	return protocol.CycledModel{Model: next.model, ThinkingLevel: next.thinking, IsScoped: len(now.scope) > 0}
}

func (e *Engine) setScope(patterns []string) {
	scope, warnings := e.services.Models.Scope(patterns)
	for _, warning := range warnings {
		e.warn(warning)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.opts.Scope, e.choice.scope = append([]string{}, patterns...), scope
}

func (e *Engine) setThinking(level llm.Level) error {
	_, err := llm.ParseLevel(string(level))
	if err == nil {
		e.switchTo(func(c choice) choice { return c.with(c.model, level) })
	}
	return err
}

func (e *Engine) cycleThinking() any {
	now := e.now()
	if now.model == nil || !now.model.Reasoning || len(now.levels()) == 0 {
		return protocol.Null()
	}
	levels := now.levels()
	level := levels[(slices.Index(levels, now.thinking)+1)%len(levels)]
	return protocol.CycledLevel{Level: e.switchTo(func(c choice) choice { return c.with(c.model, level) }).thinking}
}

func (c choice) levels() []llm.Level {
	if c.model == nil {
		return llm.Levels()
	}
	return c.model.Levels()
}
