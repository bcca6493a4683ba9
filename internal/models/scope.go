package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"archimedes/internal/llm"
)

// Scope returns the available models that the patterns of --models or enabledModels name, in their order.
func (r *Registry) Scope(patterns []string) (choices []Choice, warnings []string) {
	if len(patterns) == 0 {
		return nil, nil
	}
	s := search{usable: func(string) bool { return true }}
	stored := r.store.Read()
	for _, p := range r.roster.Load().providers {
		if models := r.available(p, stored); len(models) > 0 {
			s.shelves = append(s.shelves, shelf{p.ID, func() []*llm.Model { return models }})
		}
	}
	for _, pattern := range patterns {
		if pattern = strings.TrimSpace(pattern); pattern == "" {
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
	base, suffix := cutLevel(pattern)
	isGlob := strings.ContainsAny(pattern, "*?[")
	if !isGlob {
		matches, level = s.withSuffix(pattern)
	} else if matches, level = s.byReference(base, false), suffix; len(matches) == 0 { // an id may hold brackets
		if matches = s.filter(matchesGlob(base)); len(matches) > 0 {
			return matches, level, ""
		}
	}
	if len(matches) > 1 {
		warning = fmt.Sprintf("%q matches %s; write provider/id to choose one", pattern, strings.Join(names(matches), ", "))
	}
	if len(matches) > 0 {
		return matches, level, warning
	}
	if colon := strings.LastIndexByte(pattern, ':'); colon > 0 && suffix == "" && !isGlob {
		if matches, _ = s.withSuffix(pattern[:colon]); len(matches) > 0 {
			return matches, "", fmt.Sprintf("%q in %q is no thinking level, so the default is used", pattern[colon+1:], pattern)
		}
	}
	// Pi saves a scope as provider/id, and may know models that the catalogue does not.
	if named, id := s.cutProvider(base); named != nil && !isGlob {
		if model, ok := r.Find(named.provider, id); ok {
			return []*llm.Model{model}, suffix, ""
		}
	}
	return nil, "", fmt.Sprintf("no model with credentials matches %q", pattern)
}

func matchesGlob(pattern string) func(*llm.Model) bool {
	matches := func(name string) bool {
		ok, _ := doublestar.Match(strings.ToLower(pattern), strings.ToLower(name))
		return ok
	}
	return func(model *llm.Model) bool { return matches(model.String()) || matches(model.ID) }
}
