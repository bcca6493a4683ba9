package models

import (
	"fmt"
	"slices"
	"strings"

	"archimedes/llm"
)

// search looks for a pattern among providers, and builds a provider's list only if the answer depends on it.
type search struct {
	*providerSet
	list   func(*provider) []*llm.Model
	usable func(provider string) bool
	// ambient tells the usable providers whose credentials may be there for other work.
	ambient func(provider string) bool
	// only is the provider of --provider, or nil.
	only *provider
	// impartial prefers no provider to another.
	impartial bool
}

// result has no model, the one meant, or several that a search cannot decide between.
type result struct {
	models  []*llm.Model
	level   llm.Level
	warning string
	// named is the provider that the pattern names, or nil, and id what the pattern asks of it.
	named *provider
	id    string
}

// find tries the whole pattern before it takes off a thinking level, because an id may hold a colon.
func (s search) find(pattern string) (result, error) {
	found, err := s.findWhole(pattern)
	if base, level := cutLevel(pattern); err == nil && len(found.models) == 0 && level != "" {
		found, err = s.findWhole(base)
		found.level = level
	}
	return found, err
}

func (s search) findWhole(text string) (result, error) {
	named, id, err := s.cutProvider(text)
	switch {
	case err != nil:
		return result{}, err
	case named == nil:
		return result{models: s.anywhere(text)}, nil
	case s.only == nil && !s.usable(named.ID):
		// A gateway's ids look like provider/id.
		if served := s.servedAs(text); len(served) > 0 {
			return result{models: served, warning: detour(named, text, served[0].Provider)}, nil
		}
	}
	found := result{named: named, id: id}
	if model := s.within(named, id, text); model != nil {
		found.models = []*llm.Model{model}
	}
	return found, nil
}

func detour(named *provider, text, gateway string) string {
	return fmt.Sprintf("%s has no credentials, so %q goes to %s; write %[3]s/%[2]s to choose that", named.ID,
		text, gateway)
}

// cutProvider takes the longest provider id, which may itself hold slashes, off the start of text. It is an error to
// name a provider that was left out.
func (s search) cutProvider(text string) (named *provider, id string, err error) {
	for slash := strings.LastIndexByte(text, '/'); slash > 0; slash = strings.LastIndexByte(text[:slash], '/') {
		prefix, rest := strings.TrimSpace(text[:slash]), strings.TrimSpace(text[slash+1:])
		switch p := s.named(prefix); {
		case p != nil && (s.only == nil || s.only == p):
			return p, rest, nil
		case p == nil && s.only == nil && s.whyLeftOut(prefix) != nil:
			return nil, "", s.whyLeftOut(prefix)
		}
	}
	return s.only, text, nil
}

// within finds id at one provider, some of whose own ids may start with its name, as text does.
func (s search) within(p *provider, id, text string) *llm.Model {
	models := s.list(p)
	if exact := append(filter(models, hasID(id)), filter(models, hasID(text))...); len(exact) > 0 {
		return exact[0]
	}
	family := filter(models, holds(id))
	if p.builtIn && len(parseName(id).version) > 0 {
		// The start of an id, with a version, may be the whole id of a model that the catalogue lacks.
		family = slices.DeleteFunc(family, func(model *llm.Model) bool {
			return strings.HasPrefix(fold(model.ID), fold(id)) && !standsFor(model, id)
		})
	}
	return bestOf(family, id)
}

// anywhere finds text that names no provider. An id comes before a family, and credentials before both.
func (s search) anywhere(text string) []*llm.Model {
	if served := s.servedAs(text); len(served) > 0 {
		return served
	}
	family := filter(s.modelsOf(s.withCredentials()), holds(text))
	if chosen := filter(family, func(model *llm.Model) bool { return !s.ambient(model.Provider) }); len(chosen) > 0 {
		family = chosen
	}
	if best := bestOf(family, text); best != nil && isPlain(best, text) {
		return []*llm.Model{best}
	}
	exact := filter(s.modelsOf(s.providers), hasID(text))
	if len(exact) > 0 {
		// A variant of the model is no substitute for it.
		family = filter(family, func(model *llm.Model) bool { return isPlain(model, text) })
	}
	if len(family) > 0 {
		return []*llm.Model{bestOf(family, text)}
	}
	if slices.ContainsFunc(exact, isFirstHand) {
		return s.preferMaker(exact)
	}
	// An id that only gateways still list may also name a family elsewhere.
	var best []*llm.Model
	for _, p := range s.providers {
		model := bestOf(filter(s.list(p), holds(text)), text)
		if model != nil && (len(exact) == 0 || hasID(text)(model) || isPlain(model, text)) {
			best = append(best, model)
		}
	}
	if len(best) > 1 && !s.impartial {
		return []*llm.Model{bestOf(best, text)}
	}
	return best
}

// servedAs returns the models with credentials whose id is text.
func (s search) servedAs(text string) []*llm.Model {
	return s.preferMaker(filter(s.modelsOf(s.withCredentials()), hasID(text)))
}

// elsewhere words a question about the gateways that have, as an id, what was read as provider/id.
func (s search) elsewhere(pattern string) string {
	base, _ := cutLevel(pattern)
	if served := s.servedAs(base); s.only == nil && len(served) > 0 {
		return "did you mean " + strings.Join(names(served), " or ") + "?"
	}
	return ""
}

// preferMaker narrows the models of one id down to one for each provider, and to the maker's if it is among them.
func (s search) preferMaker(models []*llm.Model) []*llm.Model {
	models = slices.CompactFunc(models, func(a, b *llm.Model) bool { return a.Provider == b.Provider })
	if own := filter(models, isFirstHand); len(own) > 0 && !s.impartial {
		return own
	}
	return models
}

func (s search) withCredentials() []*provider {
	return filter(s.providers, func(p *provider) bool { return s.usable(p.ID) })
}

func (s search) modelsOf(providers []*provider) (models []*llm.Model) {
	for _, p := range providers {
		models = append(models, s.list(p)...)
	}
	return models
}

func filter[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func hasID(id string) func(*llm.Model) bool {
	return func(model *llm.Model) bool { return strings.EqualFold(model.ID, id) }
}

func holds(text string) func(*llm.Model) bool {
	text = fold(text)
	return func(model *llm.Model) bool {
		return strings.Contains(fold(model.ID), text) || strings.Contains(fold(model.Name), text)
	}
}
