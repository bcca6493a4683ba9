// Package models knows which models there are and what lets a request in to each. It joins the catalogue,
// Pi's cached one, models.json, auth.json and the environment.
package models

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/catalog"
	"archimedes/internal/provider/cloud"
	"archimedes/internal/sys/environ"
	"archimedes/llm"
)

// ErrNoModel means that no provider has credentials.
var ErrNoModel = errors.New(`no model is set up: run "archimedes auth login PROVIDER", ` +
	"set a key variable such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or add a local server to models.json")

// Options say where a Registry finds its inputs.
type Options struct {
	// AgentDir holds models.json and auth.json.
	AgentDir string
	// WorkDir is where a !command runs.
	WorkDir string
	Env     environ.Env
	// HTTP carries sign-ins and their renewal. Nil means the default client.
	HTTP *http.Client
}

// Registry lists and finds models, and offers the methods of its parts. It is safe for concurrent use, and meant to be
// shared by all the engines of a process.
type Registry struct {
	*credentials
	*logins
	*secretIndex
	proxy atomic.Pointer[proxyModels]
}

// Open reads models.json and the index of the catalogue: the rest is read when it is first needed.
func Open(opts Options) *Registry {
	opts.HTTP = cmp.Or(opts.HTTP, http.DefaultClient)
	store := auth.NewStore(filepath.Join(opts.AgentDir, "auth.json"))
	f := newFetcher(opts, store)
	c := &credentials{opts: opts, store: store, clouds: cloud.New(f.life, opts.HTTP), fetcher: f}
	r := &Registry{credentials: c, logins: &logins{c}, secretIndex: newSecretIndex(c)}
	r.Reload()
	return r
}

// Reload reads the files again. Models handed out earlier stay usable. A change to auth.json needs no Reload.
func (r *Registry) Reload() {
	r.store.Forget()
	r.current.Store(r.withProxied(loadProviders(r.opts.AgentDir)))
}

// Problems returns what is wrong with the files, and what in them works only inside Pi.
func (r *Registry) Problems() []error {
	set, stored := r.current.Load(), r.store.Read()
	problems := slices.Concat(set.problems, stored.Problems)
	if err := set.catalog.Problem(); err != nil {
		problems = append(problems, err)
	}
	foreign := slices.Clone(set.foreign)
	for _, id := range slices.Sorted(maps.Keys(stored.Entries)) {
		entry, p := stored.Entries[id], set.provider(id)
		switch {
		case p == nil && catalog.OnlyInPi(id) && !slices.Contains(foreign, id):
			foreign = append(foreign, id)
		case p != nil && entry.Type == auth.OAuth && !p.accepts(entry):
			foreign = append(foreign, "the "+id+" sign-in")
		}
	}
	if len(foreign) > 0 {
		problems = append(problems, OnlyInPiError(foreign))
	}
	return problems
}

// OnlyInPiError names providers, models and sign-ins that need what Pi has and Archimedes lacks.
type OnlyInPiError []string

func (e OnlyInPiError) Error() string {
	return "not loaded here, but works inside Pi: " + strings.Join(e, ", ")
}

// Catalog returns the catalogue under the built-in providers.
func (r *Registry) Catalog() *catalog.Catalog { return r.current.Load().catalog }

// Find returns a model by its exact names, and the same pointer until Reload. A built-in provider may be ahead of
// the catalogue, so there any id is found; a provider that models.json adds has only the models that it lists.
func (r *Registry) Find(provider, id string) (*llm.Model, bool) {
	set := r.current.Load()
	p := set.named(provider)
	if p == nil || p.ID != set.presentID(provider) || id == "" {
		return nil, false
	}
	if model := p.listed(id); model != nil || !p.builtIn {
		return model, model != nil
	}
	return p.guess(id), true
}

// Listed reports whether a model is more than a guess.
func (r *Registry) Listed(provider, id string) bool {
	p := r.current.Load().named(provider)
	return p != nil && p.listed(id) != nil
}

// Available returns the models whose provider has credentials, in a stable order.
func (r *Registry) Available() []*llm.Model {
	var models []*llm.Model
	stored := r.store.Read()
	for _, p := range r.current.Load().providers {
		models = append(models, r.available(p, stored)...)
	}
	return models
}

func (r *Registry) available(p *provider, stored auth.Contents) []*llm.Model {
	found, err := r.locate(p, stored)
	if err != nil {
		return nil
	}
	if found.signIn == nil || found.signIn.AvailableModelIDs == nil {
		return p.models()
	}
	var plan []*llm.Model
	for _, id := range found.signIn.AvailableModelIDs {
		if model, ok := r.Find(p.ID, id); ok {
			plan = append(plan, model)
		}
	}
	return plan
}

// Default returns the usual model of the first provider that has credentials. Those that a cloud's tools left in the
// environment, perhaps for other work, come last.
func (r *Registry) Default() (*llm.Model, bool) {
	stored := r.store.Read()
	for _, ambient := range []bool{false, true} {
		for _, p := range r.current.Load().providers {
			if found, _ := r.locate(p, stored); found.ambient() != ambient {
				continue
			}
			if models := r.available(p, stored); len(models) > 0 {
				return p.usual(models), true
			}
		}
	}
	return nil, false
}

// Close stops the key commands, and waits for the renewals, whose callers have left. A process that exits without
// it may lose a single-use token.
func (r *Registry) Close() { r.fetcher.close() }
