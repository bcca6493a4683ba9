// Package catalog knows the built-in providers and their models, under the ids that Pi gives them.
package catalog

import (
	"embed"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
)

//go:generate go run ./gen charm.land/catwalk@v0.52.1 data

//go:embed data/*.json
var data embed.FS

//go:embed data/published.txt
var published string

// Published is the date of the facts about models.
func Published() time.Time {
	date, err := time.Parse(time.RFC3339, strings.TrimSpace(published))
	if err != nil {
		panic(fmt.Errorf("the generated catalogue has no date: %w", err))
	}
	return date
}

// Provider is a built-in provider.
type Provider struct {
	ID, Name string
	// API, BaseURL and Compat hold for the models that name none of their own. BaseURL may hold {VARIABLES}.
	API     llm.API
	BaseURL string
	Compat  string
	// KeyVariables may hold the API key; the first that is set wins.
	KeyVariables []string
	// Default is the id of the model to use when nobody chose one.
	Default string
}

// Blank returns a model of which nothing is known but its provider and id.
func (p *Provider) Blank(id string) *llm.Model {
	model := &llm.Model{
		ID: id, Name: id, Provider: p.ID, API: p.API, BaseURL: p.BaseURL,
		Input: []llm.BlockType{llm.BlockText}, ContextWindow: 128_000, MaxTokens: 16_384,
	}
	if p.Compat != "" {
		model.Compat = jsonx.Value(p.Compat)
	}
	return model
}

// Models decodes the provider's models anew. Some providers list none.
func (p *Provider) Models() []*llm.Model {
	table, err := data.ReadFile("data/" + p.ID + ".json")
	if err != nil {
		return nil
	}
	var models []*llm.Model
	if err := jsonx.Unmarshal(table, &models); err != nil {
		panic(fmt.Errorf("the generated catalogue of %s is broken: %w", p.ID, err))
	}
	return models
}
