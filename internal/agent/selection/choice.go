// Package selection chooses an agent's model, and how hard it thinks.
package selection

import (
	"context"
	"fmt"
	"strings"

	"archimedes/internal/provider/models"
	"archimedes/llm"
)

// Choice is the model in use, which is nil until a provider has credentials, and how it thinks.
type Choice struct {
	Model    *llm.Model
	Thinking llm.Level
	// Wanted is Thinking before it was clamped, so it outlasts a model that cannot think.
	Wanted llm.Level
	// Scope has the models to cycle through; none means all.
	Scope []models.Choice
}

// With returns the choice of another model or level.
func (c Choice) With(model *llm.Model, wanted llm.Level) Choice {
	c.Model, c.Wanted, c.Thinking = model, wanted, llm.LevelOff
	if model != nil {
		c.Thinking = model.Clamp(wanted)
	}
	return c
}

// Levels are those that the model offers.
func (c Choice) Levels() []llm.Level {
	if c.Model == nil {
		return llm.Levels()
	}
	return c.Model.Levels()
}

// ScopeNames has provider/id, and :level if one is set, for each model in the scope.
func (c Choice) ScopeNames() (names []string) {
	for _, in := range c.Scope {
		names = append(names, strings.TrimSuffix(in.Model.String()+":"+string(in.Thinking), ":"))
	}
	return names
}

// Usable finds a model that has credentials. With no provider, the id is a pattern.
func Usable(registry *models.Registry, provider, id string) (models.Choice, error) {
	picked, err := find(registry, provider, id)
	if err == nil {
		err = Check(registry, picked.Model)
	}
	if err != nil {
		return models.Choice{}, err
	}
	return picked, nil
}

func find(registry *models.Registry, provider, id string) (models.Choice, error) {
	if provider == "" {
		return registry.Resolve("", id)
	}
	if model, found := registry.Find(provider, id); found {
		return models.Choice{Model: model}, nil
	}
	return models.Choice{}, fmt.Errorf("there is no model %s/%s", provider, id)
}

// Check says what to do if a model, which may be nil, cannot be asked.
func Check(registry *models.Registry, model *llm.Model) error {
	if model == nil {
		return models.ErrNoModel
	}
	if registry.HasCredentials(model.Provider) {
		return nil
	}
	_, err := registry.Access(context.Background(), model) // it knows what is missing
	return err
}
