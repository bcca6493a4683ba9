package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/llm"
)

// Scope returns the available models that the patterns of --models or enabledModels name, in their order.
func (r *Registry) Scope(patterns []string) (choices []Choice, warnings []string) {
	if len(patterns) == 0 {
		return nil, nil
	}
	stored := r.store.Read()
	s := search{providerSet: r.current.Load(), usable: r.HasCredentials, ambient: r.isAmbient}
	s.list = func(p *provider) []*llm.Model { return r.available(p, stored) }
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		if pattern == "" {
			continue
		}
		matches, level, warning := r.matchScope(s, pattern)
		if warning != "" {
			warnings = append(warnings, warning)
		}
		for _, model := range matches {
			if !slices.ContainsFunc(choices, func(c Choice) bool { return c.Model == model }) {
				choices = append(choices, Choice{Model: model, Thinking: level})
			}
		}
	}
	return choices, warnings
}

func (r *Registry) matchScope(s search, pattern string) (matches []*llm.Model, level llm.Level, warning string) {
	found, err := s.find(pattern)
	base, suffix := cutLevel(pattern)
	isGlob := strings.ContainsAny(pattern, "*?[")
	switch colon := strings.LastIndexByte(pattern, ':'); {
	case err != nil:
		return nil, "", fmt.Sprintf("%q cannot be used: %v", pattern, err)
	case len(found.models) > 1:
		return found.models, found.level, fmt.Sprintf("%q matches %s; write provider/id to choose one",
			pattern, strings.Join(names(found.models), ", "))
	case len(found.models) == 1: // even an id that holds brackets
		return found.models, found.level, found.warning
	case isGlob:
		matches, warning = s.glob(found.named, base)
		if len(matches) > 0 {
			return matches, suffix, warning
		}
	case colon > 0 && suffix == "":
		if bare, _ := s.find(pattern[:colon]); len(bare.models) > 0 && bare.warning == "" {
			return bare.models, "", fmt.Sprintf("%q in %q is no thinking level, so the default is used",
				pattern[colon+1:], pattern)
		}
	}
	// Pi saves a scope as provider/id, and may know models that the catalogue does not.
	if p := found.named; p != nil && p.builtIn && !isGlob && s.usable(p.ID) {
		if s.elsewhere(pattern) != "" {
			warning = s.unlisted(found, pattern).Warning
		}
		model, _ := r.Find(p.ID, found.id)
		return []*llm.Model{model}, found.level, warning
	}
	return nil, "", fmt.Sprintf("no model with credentials matches %q", pattern)
}

// glob stays with the provider that the pattern names, if that has credentials.
func (s search) glob(named *provider, pattern string) (matches []*llm.Model, warning string) {
	if named != nil && s.usable(named.ID) {
		return filter(s.list(named), matchesGlob(pattern)), ""
	}
	matches = filter(s.modelsOf(s.providers), matchesGlob(pattern))
	if named != nil && len(matches) > 0 {
		warning = detour(named, pattern, matches[0].Provider)
	}
	return matches, warning
}

func matchesGlob(pattern string) func(*llm.Model) bool {
	matches := func(name string) bool {
		ok, _ := doublestar.Match(strings.ToLower(pattern), strings.ToLower(name))
		return ok
	}
	return func(model *llm.Model) bool { return matches(model.String()) || matches(model.ID) }
}
