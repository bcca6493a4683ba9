package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"archimedes/llm"
)

// Choice is the model that a pattern names.
type Choice struct {
	Model *llm.Model
	// Thinking is the pattern's suffix, or "".
	Thinking llm.Level
	// Unlisted says that the model is a guess.
	Unlisted bool
	// Warning, unless it is "", tells the user that the model is a guess, or is not of the provider that they named.
	Warning string
}

// Resolve applies the rules of --provider and --model. provider may be "". A model needs no credentials to be
// found, but they decide between providers that have it.
func (r *Registry) Resolve(provider, pattern string) (Choice, error) {
	return r.resolve(search{providerSet: r.current.Load(), usable: r.HasCredentials, ambient: r.isAmbient},
		provider, pattern)
}

// ResolveWithKey is Resolve and UseKey for --api-key. Nothing but the pattern decides between providers, or the key
// could go to one that it is not for.
func (r *Registry) ResolveWithKey(provider, pattern, key string) (Choice, error) {
	never := func(string) bool { return false }
	s := search{providerSet: r.current.Load(), usable: never, ambient: never, impartial: true}
	choice, err := r.resolve(s, provider, pattern)
	if err == nil {
		r.UseKey(choice.Model.Provider, key)
	}
	return choice, err
}

func (r *Registry) resolve(s search, providerID, pattern string) (Choice, error) {
	s.list = func(p *provider) []*llm.Model { return p.models() }
	if providerID != "" {
		var err error
		s.only, err = s.require(providerID)
		if err != nil {
			return Choice{}, err
		}
	}
	pattern = strings.TrimSpace(pattern)
	if pattern == "" {
		return Choice{}, errors.New("no model is named: give one with --model")
	}
	found, err := s.find(pattern)
	switch {
	case err != nil:
		return Choice{}, err
	case len(found.models) == 1:
		return Choice{Model: found.models[0], Thinking: found.level, Warning: found.warning}, nil
	case len(found.models) > 1:
		return Choice{}, fmt.Errorf("several providers have the model %q: name one of %s",
			pattern, strings.Join(names(found.models), ", "))
	case found.named != nil:
		return s.unlisted(found, pattern), nil
	}
	base, _ := cutLevel(pattern)
	hint := cmp.Or(suggest(base, names(r.Available())), suggest(base, names(s.modelsOf(s.providers))),
		`see "archimedes --list-models"`)
	return Choice{}, fmt.Errorf("no model matches %q: %s", pattern, hint)
}

// unlisted takes the id at its word.
func (s search) unlisted(found result, pattern string) Choice {
	p, model := found.named, found.named.guess(found.id)
	if found.level != "" && found.level != llm.LevelOff && !model.Reasoning {
		thinker := *model
		thinker.Reasoning, model = true, &thinker
	}
	warning := fmt.Sprintf("%s does not list the model %q, so its limits and prices are guesses", p.ID, found.id)
	hint := cmp.Or(s.elsewhere(pattern), suggest(found.id, names(p.models())))
	if hint == "" && p.Default != "" {
		hint = `"archimedes models update" may add it`
	}
	if hint != "" {
		warning += "; " + hint
	}
	return Choice{Model: model, Thinking: found.level, Unlisted: true, Warning: warning}
}

// cutLevel takes a :thinking suffix off a pattern, if it has one.
func cutLevel(pattern string) (string, llm.Level) {
	if colon := strings.LastIndexByte(pattern, ':'); colon > 0 {
		if level, err := llm.ParseLevel(pattern[colon+1:]); err == nil {
			return pattern[:colon], level
		}
	}
	return pattern, ""
}

func names(models []*llm.Model) []string {
	result := make([]string, len(models))
	for i, model := range models {
		result[i] = model.String()
	}
	return result
}

// suggest words a question about up to three names that are, whole or in part, near what was typed.
func suggest(typed string, candidates []string) string {
	typed = strings.ToLower(typed)
	distances := map[string]int{}
	var near []string
	for _, name := range candidates {
		lower := strings.ToLower(name)
		if len(typed) > 2*len(lower) {
			continue
		}
		last := lower[strings.LastIndexByte(lower, '/')+1:]
		distances[name] = levenshtein.ComputeDistance(typed, lower)
		for _, part := range append(strings.Split(last, "-"), last) {
			distances[name] = min(distances[name], levenshtein.ComputeDistance(typed, part))
		}
		if distances[name] <= min(len(typed)/3, 3) {
			near = append(near, name)
		}
	}
	if len(near) == 0 {
		return ""
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return "did you mean " + strings.Join(near[:min(len(near), 3)], " or ") + "?"
}
