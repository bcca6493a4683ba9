package models

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"archimedes/internal/provider/catalog"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// provider is a built-in provider, an entry of models.json, or one laid over the other.
type provider struct {
	catalog.Provider
	builtIn bool
	// proxied says that another program has its credentials, and makes its requests.
	proxied     bool
	entry       providerEntry
	definitions []modelEntry
	overrides   map[string]modelEntry

	// models builds the list on first use.
	models  func() []*llm.Model
	guesses sync.Map // id → *llm.Model
}

// compose lays the sources over each other, from the catalogue up to modelOverrides.
func (p *provider) compose(known *catalog.Catalog, cache func() piCache) []*llm.Model {
	var models []*llm.Model
	if p.builtIn {
		models = known.Models(p.ID)
		for _, model := range cache().models(p.ID, known.Release().Date) {
			models = upsert(models, model)
		}
		models = slices.DeleteFunc(models, func(model *llm.Model) bool { return !speaks(model.API) })
	}
	for _, model := range models {
		p.adapt(model)
	}
	for _, definition := range p.definitions {
		models = upsert(models, p.build(definition, models))
	}
	for _, model := range models {
		p.overrides[model.ID].applyTo(model)
	}
	return models
}

// adapt applies what models.json says of the provider to a model that it does not define.
func (p *provider) adapt(model *llm.Model) {
	address := p.entry.BaseURL
	if model.API == llm.AnthropicMessages && model.BaseURL+"/v1" == p.BaseURL {
		// A gateway serves this API beside its usual one, and so does its regional twin.
		address = strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1")
	}
	model.BaseURL = cmp.Or(address, model.BaseURL)
	model.Compat = mergeCompat(model.Compat, p.entry.Compat)
}

// build makes a model that models.json defines. Of a built-in one it inherits only the way there.
func (p *provider) build(definition modelEntry, others []*llm.Model) *llm.Model {
	model := p.Blank(definition.ID)
	api := cmp.Or(definition.API, p.entry.API)
	i := indexOf(others, definition.ID)
	if i < 0 {
		i = slices.IndexFunc(others, func(other *llm.Model) bool { return other.API == api })
	}
	if p.builtIn && i >= 0 {
		model.API, model.BaseURL = others[i].API, others[i].BaseURL
	}
	model.API = cmp.Or(api, model.API)
	model.Compat = mergeCompat(nil, p.entry.Compat)
	model.BaseURL = cmp.Or(definition.BaseURL, p.entry.BaseURL, model.BaseURL)
	definition.applyTo(model)
	return model
}

// applyTo merges objects member by member and replaces everything else, which is how JSON decodes into a value.
func (e modelEntry) applyTo(model *llm.Model) {
	if len(e.Fields) > 0 {
		provider := model.Provider
		_ = jsonx.Unmarshal(e.Fields, model) // parseModelEntry has tried it
		model.Provider = provider
	}
	model.Compat = mergeCompat(model.Compat, e.Compat)
}

func (p *provider) listed(id string) *llm.Model {
	if i := indexOf(p.models(), id); i >= 0 {
		return p.models()[i]
	}
	return nil
}

// usual returns the default among some models. Once that is retired, the nearest of its family stands in.
func (p *provider) usual(models []*llm.Model) *llm.Model {
	if i := indexOf(models, p.Default); i >= 0 {
		return models[i]
	}
	return cmp.Or(bestOf(sameBrand(models, p.Default), p.Default), models[0])
}

// guess describes a model that is not listed.
func (p *provider) guess(id string) *llm.Model {
	known, ok := p.guesses.Load(id)
	if ok {
		return known.(*llm.Model)
	}
	var model *llm.Model
	if models := p.models(); len(models) > 0 {
		// Where a provider serves several makers, the API goes with the maker.
		pattern := p.usual(models)
		if own := sameBrand(models, id); len(own) > 0 && !slices.Contains(own, pattern) {
			pattern = bestOf(own, id)
		}
		model = p.imitate(pattern, id)
	} else {
		model = p.Blank(id)
		model.API = cmp.Or(p.entry.API, model.API)
		p.adapt(model)
	}
	p.overrides[id].applyTo(model)
	known, _ = p.guesses.LoadOrStore(id, model)
	return known.(*llm.Model)
}

// imitate copies a model, but for what would be false or refused if the other differs.
func (p *provider) imitate(pattern *llm.Model, id string) *llm.Model {
	model := new(llm.Model)
	_ = jsonx.Unmarshal(jsonx.MustMarshal(pattern), model) // a deep copy
	model.ID, model.Name = id, id                          // A guessed price keeps spending caps at work.
	if compat := members(model.Compat); compat["allowedFallbackModels"] != nil {
		delete(compat, "allowedFallbackModels")
		model.Compat = jsonx.MustMarshal(compat)
	}
	if p.builtIn && model.Reasoning {
		// New models often cannot stop thinking, or think that little.
		levels := map[llm.Level]*string{}
		maps.Copy(levels, model.ThinkingLevelMap)
		levels[llm.LevelOff], levels[llm.LevelMinimal] = nil, nil
		model.ThinkingLevelMap = levels
	}
	return model
}

func indexOf(models []*llm.Model, id string) int {
	return slices.IndexFunc(models, func(model *llm.Model) bool { return model.ID == id })
}

func upsert(models []*llm.Model, model *llm.Model) []*llm.Model {
	if i := indexOf(models, model.ID); i >= 0 {
		models[i] = model
		return models
	}
	return append(models, model)
}

// mergeCompat sets the fields of over in base. The few fields that hold options of their own merge one level deeper.
func mergeCompat(base jsonx.Value, over object) jsonx.Value {
	if len(over) == 0 {
		return base
	}
	merged := members(base)
	for name, value := range over {
		switch name {
		case "openRouterRouting", "vercelGatewayRouting", "chatTemplateKwargs", "chatTemplateArgs":
			options := members(merged[name])
			maps.Copy(options, members(value))
			value = jsonx.MustMarshal(options)
		}
		merged[name] = value
	}
	return jsonx.MustMarshal(merged)
}

// members returns an object's members, and none for any other value.
func members(value jsonx.Value) object {
	result := object{}
	if value.Kind() == '{' {
		_ = jsonx.Unmarshal(value, &result)
	}
	return result
}
