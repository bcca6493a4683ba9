package models

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"archimedes/internal/jsonx"
	"archimedes/internal/llm"
	"archimedes/internal/models/catalog"
)

// provider is a built-in provider, an entry of models.json, or one laid over the other.
type provider struct {
	catalog.Provider
	builtIn bool
	// borrowed says that another program has its credentials, and makes its requests.
	borrowed    bool
	entry       providerEntry
	definitions []modelEntry
	overrides   map[string]modelEntry

	// models builds the list on first use.
	models  func() []*llm.Model
	guesses sync.Map // id → *llm.Model
}

// compose lays the sources over each other, from the catalogue up to modelOverrides.
func (p *provider) compose(cache func() piCache) []*llm.Model {
	var models []*llm.Model
	if p.builtIn {
		models = p.Models()
		for _, model := range cache().models(p.ID) {
			models = upsert(models, model)
		}
		if p.Default != "" && indexOf(models, p.Default) < 0 {
			models = append(models, p.Blank(p.Default))
		}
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
	model.API, model.Compat = cmp.Or(api, model.API), mergeCompat(nil, p.entry.Compat)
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

// guess describes an unlisted model after a listed one, which is usually its predecessor.
func (p *provider) guess(id string) *llm.Model {
	known, ok := p.guesses.Load(id)
	if ok {
		return known.(*llm.Model)
	}
	model := new(llm.Model)
	if sibling := p.sibling(id); sibling != nil {
		_ = jsonx.Unmarshal(jsonx.MustMarshal(sibling), model) // a deep copy
		model.ID, model.Name = id, id
	} else {
		model = p.Blank(id)
		model.API = cmp.Or(p.entry.API, model.API)
		p.adapt(model)
	}
	p.overrides[id].applyTo(model)
	known, _ = p.guesses.LoadOrStore(id, model)
	return known.(*llm.Model)
}

// sibling returns the model of id's family and nearest generation that is named most like it, or else the default.
func (p *provider) sibling(id string) *llm.Model {
	family, generation := lineage(id)
	words := strings.Split(id, "-")
	distance := func(model *llm.Model) []float64 {
		_, its := lineage(model.ID)
		otherWords := slices.DeleteFunc(strings.Split(model.ID, "-"), func(word string) bool { return slices.Contains(words, word) })
		return []float64{math.Abs(generation - its), float64(len(otherWords))}
	}
	kin := slices.DeleteFunc(slices.Clone(p.models()), func(model *llm.Model) bool {
		its, _ := lineage(model.ID)
		return its != family
	})
	if len(kin) > 0 {
		return slices.MinFunc(kin, func(a, b *llm.Model) int {
			return cmp.Or(slices.Compare(distance(a), distance(b)), cmp.Compare(b.ID, a.ID))
		})
	}
	if models := p.models(); len(models) > 0 {
		return models[max(0, indexOf(models, p.Default))]
	}
	return nil
}

// lineage returns an id up to the end of its first word, and its first number: openai/gpt and 5.6 for openai/gpt-5.6-sol.
func lineage(id string) (family string, generation float64) {
	maker, name := path.Split(strings.ToLower(id))
	family = maker + strings.TrimSuffix(name, strings.TrimLeftFunc(name, unicode.IsLetter))
	number := strings.TrimLeftFunc(name, func(c rune) bool { return !unicode.IsDigit(c) })
	generation, _ = strconv.ParseFloat(strings.TrimSuffix(number, strings.TrimLeft(number, "0123456789.")), 64)
	return family, generation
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
