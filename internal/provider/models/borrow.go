package models

import (
	"slices"

	"archimedes/llm"
)

// Borrow adds the models of a program that can call them for us, where we cannot. Those of the providers that it has
// altered are its own in any case. It replaces an earlier call's.
func (r *Registry) Borrow(offered []*llm.Model, altered []string) {
	r.lent.Store(&lentModels{offered, altered})
	r.Reload()
}

// Borrowed reports whether a provider's models must be called through that program.
func (r *Registry) Borrowed(provider string) bool {
	p := r.current.Load().provider(provider)
	return p != nil && p.borrowed
}

type lentModels struct {
	offered []*llm.Model
	altered []string
}

// withLent gives the lender each provider of which we cannot call every model.
func (r *Registry) withLent(own *providerSet) *providerSet {
	l := r.lent.Load()
	if l == nil {
		return own
	}
	byProvider := map[string][]*llm.Model{}
	for _, model := range l.offered {
		byProvider[model.Provider] = append(byProvider[model.Provider], model)
	}
	for _, model := range l.offered {
		p, models := own.provider(model.Provider), byProvider[model.Provider]
		if p != nil && (p.borrowed || !slices.Contains(l.altered, p.ID) && r.reaches(p, model)) {
			continue
		}
		lent := &provider{borrowed: true, models: func() []*llm.Model { return models }}
		lent.ID, lent.Name = model.Provider, model.Provider
		own.providers = append(slices.DeleteFunc(own.providers, func(other *provider) bool { return other == p }), lent)
	}
	return own
}

func (r *Registry) reaches(p *provider, model *llm.Model) bool {
	_, err := r.locate(p, r.store.Read())
	ours := p.listed(model.ID)
	return err == nil && ours != nil && ours.API == model.API
}
