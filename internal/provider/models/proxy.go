package models

import (
	"slices"

	"archimedes/llm"
)

// SetProxy adds the models of a program that can call them for us, where we cannot. Those of the providers that it has
// altered are its own in any case. It replaces an earlier call's.
func (r *Registry) SetProxy(offered []*llm.Model, altered []string) {
	r.proxy.Store(&proxyModels{offered, altered})
	r.Reload()
}

// Proxied reports whether a provider's models must be called through that program.
func (r *Registry) Proxied(provider string) bool {
	p := r.current.Load().provider(provider)
	return p != nil && p.proxied
}

type proxyModels struct {
	offered []*llm.Model
	altered []string
}

// withProxied gives that program each provider of which we cannot call every model.
func (r *Registry) withProxied(own *providerSet) *providerSet {
	proxy := r.proxy.Load()
	if proxy == nil {
		return own
	}
	byProvider := map[string][]*llm.Model{}
	for _, model := range proxy.offered {
		byProvider[model.Provider] = append(byProvider[model.Provider], model)
	}
	for _, model := range proxy.offered {
		p, models := own.provider(model.Provider), byProvider[model.Provider]
		if p != nil && (p.proxied || !slices.Contains(proxy.altered, p.ID) && r.reaches(p, model)) {
			continue
		}
		proxied := &provider{proxied: true, models: func() []*llm.Model { return models }}
		proxied.ID, proxied.Name = model.Provider, model.Provider
		own.providers = slices.DeleteFunc(own.providers, func(other *provider) bool { return other == p })
		own.providers = append(own.providers, proxied)
	}
	return own
}

func (r *Registry) reaches(p *provider, model *llm.Model) bool {
	_, err := r.locate(p, r.store.Read())
	ours := p.listed(model.ID)
	return err == nil && ours != nil && ours.API == model.API
}
