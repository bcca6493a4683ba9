package models

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"archimedes/internal/llm"
)

// Choice is the model that a pattern names.
type Choice struct {
	Model *llm.Model
	// Thinking is the pattern's suffix, or "".
	Thinking llm.Level
	// Warning, unless it is "", tells the user that the model is not listed.
	Warning string
}

// Resolve applies the rules of --provider and --model. provider may be "". A model needs no credentials to be
// found, but they decide between providers that have it.
func (r *Registry) Resolve(provider, pattern string) (Choice, error) {
	return r.resolve(provider, pattern, r.HasCredentials)
}

// ResolveWithKey is Resolve and UseKey for --api-key. Other credentials do not decide between providers, or the key
// could go to one that it is not for.
func (r *Registry) ResolveWithKey(provider, pattern, key string) (Choice, error) {
	choice, err := r.resolve(provider, pattern, func(string) bool { return false })
	if err == nil {
		r.UseKey(choice.Model.Provider, key)
	}
	return choice, err
}

func (r *Registry) resolve(providerID, pattern string, usable func(string) bool) (Choice, error) {
	roster := r.roster.Load()
	providers := roster.providers
	if providerID != "" {
		p, err := roster.require(providerID)
		if err != nil {
			return Choice{}, err
		}
		providers = []*provider{p}
	}
	if pattern = strings.TrimSpace(pattern); pattern == "" {
		return Choice{}, errors.New("no model is named: give one with --model")
	}
	s := search{usable: usable}
	for _, p := range providers {
		s.shelves = append(s.shelves, shelf{p.ID, p.models})
	}
	switch matches, level := s.withSuffix(pattern); {
	case len(matches) == 1:
		return Choice{Model: matches[0], Thinking: level}, nil
	case len(matches) > 1:
		return Choice{}, fmt.Errorf("several providers have the model %q: name one of %s", pattern, strings.Join(names(matches), ", "))
	}
	if named, id := s.cutProvider(pattern); named != nil {
		return roster.provider(named.provider).unlisted(id), nil
	}
	if providerID != "" {
		return providers[0].unlisted(pattern), nil
	}
	prefix, _, _ := strings.Cut(pattern, "/")
	if err := roster.whyLeftOut(prefix); err != nil {
		return Choice{}, err
	}
	base, _ := cutLevel(pattern)
	hint := cmp.Or(suggest(base, names(r.Available())), suggest(base, names(s.filter(func(*llm.Model) bool { return true }))),
		`see "archimedes --list-models"`)
	return Choice{}, fmt.Errorf("no model matches %q: %s", pattern, hint)
}

func (p *provider) unlisted(pattern string) Choice {
	id, level := cutLevel(pattern)
	model := p.guess(id)
	if level != "" && level != llm.LevelOff && !model.Reasoning {
		thinker := *model
		thinker.Reasoning, model = true, &thinker
	}
	warning := fmt.Sprintf("%s does not list the model %q, so its limits and prices are guesses", p.ID, id)
	if hint := suggest(id, names(p.models())); hint != "" {
		warning += "; " + hint
	}
	return Choice{Model: model, Thinking: level, Warning: warning}
}

// search looks for a pattern among providers, and builds a provider's list only if the answer depends on it.
// Its methods return no model, the one meant, or several that they cannot decide between.
type search struct {
	shelves []shelf
	usable  func(provider string) bool
}

type shelf struct {
	provider string
	models   func() []*llm.Model
}

// withSuffix tries the whole text first, because an id may hold a colon.
func (s search) withSuffix(text string) ([]*llm.Model, llm.Level) {
	if matches := s.byReference(text, true); len(matches) > 0 {
		return matches, ""
	}
	if matches := s.byFragment(text); len(matches) > 0 {
		return matches, ""
	}
	base, level := cutLevel(text)
	if level == "" {
		return nil, ""
	}
	matches, _ := s.withSuffix(base)
	return matches, level
}

// byReference reads text as provider/id and as an id, which may hold a slash too. The named provider wins unless
// it lacks credentials and another provider has them.
func (s search) byReference(text string, loose bool) []*llm.Model {
	var named *llm.Model
	if shelf, rest := s.cutProvider(text); shelf != nil {
		own := search{shelves: append(s.shelves[:0:0], *shelf)}
		if exact := append(own.filter(hasID(rest)), own.filter(hasID(text))...); len(exact) > 0 {
			named = exact[0]
		} else if loose {
			named = latest(own.filter(holds(rest)))
		}
		if named != nil && s.usable(named.Provider) {
			return []*llm.Model{named}
		}
	}
	others := onePerProvider(s.filter(hasID(text)))
	if usable := s.usableAmong(others); len(usable) > 0 {
		return usable
	}
	if named != nil {
		return []*llm.Model{named}
	}
	return others
}

// byFragment finds text within ids and names.
func (s search) byFragment(text string) []*llm.Model {
	matches := s.filter(holds(text))
	if usable := s.usableAmong(matches); len(usable) > 0 {
		matches = usable
	}
	best := latest(matches)
	return slices.DeleteFunc(matches, func(model *llm.Model) bool { return model.ID != best.ID })
}

// cutProvider takes the longest provider id, which may itself hold slashes, off the start of text.
func (s search) cutProvider(text string) (named *shelf, rest string) {
	for slash := len(text); slash > 0; {
		if slash = strings.LastIndexByte(text[:slash], '/'); slash < 0 {
			break
		}
		prefix := strings.TrimSpace(text[:slash])
		i := slices.IndexFunc(s.shelves, func(sh shelf) bool { return strings.EqualFold(sh.provider, prefix) })
		if rest := strings.TrimSpace(text[slash+1:]); i >= 0 && rest != "" {
			return &s.shelves[i], rest
		}
	}
	return nil, ""
}

func (s search) filter(keep func(*llm.Model) bool) []*llm.Model {
	var kept []*llm.Model
	for _, shelf := range s.shelves {
		for _, model := range shelf.models() {
			if keep(model) {
				kept = append(kept, model)
			}
		}
	}
	return kept
}

func (s search) usableAmong(models []*llm.Model) []*llm.Model {
	usable := map[string]bool{}
	for _, model := range onePerProvider(slices.Clone(models)) {
		usable[model.Provider] = s.usable(model.Provider)
	}
	return slices.DeleteFunc(slices.Clone(models), func(model *llm.Model) bool { return !usable[model.Provider] })
}

func onePerProvider(models []*llm.Model) []*llm.Model {
	return slices.CompactFunc(models, func(a, b *llm.Model) bool { return a.Provider == b.Provider })
}

func hasID(id string) func(*llm.Model) bool {
	return func(model *llm.Model) bool { return strings.EqualFold(model.ID, id) }
}

func holds(text string) func(*llm.Model) bool {
	text = strings.ToLower(text)
	return func(model *llm.Model) bool {
		return strings.Contains(strings.ToLower(model.ID), text) || strings.Contains(strings.ToLower(model.Name), text)
	}
}

// latest prefers an id without a date, and then the id that sorts last. It returns nil for no models.
func latest(models []*llm.Model) *llm.Model {
	if len(models) == 0 {
		return nil
	}
	undated := func(id string) int {
		if stem := strings.TrimRight(id, "0123456789"); len(id)-len(stem) == len("20060102") && strings.HasSuffix(stem, "-") {
			return 0
		}
		return 1
	}
	return slices.MaxFunc(models, func(a, b *llm.Model) int {
		return cmp.Or(cmp.Compare(undated(a.ID), undated(b.ID)), cmp.Compare(strings.ToLower(a.ID), strings.ToLower(b.ID)))
	})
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
