// Package models knows which models there are and what lets a request in to each. It joins the catalogue,
// Pi's cached one, models.json, auth.json and the environment.
package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/catalog"
	"archimedes/internal/provider/cloud"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/secret"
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

// Registry is safe for concurrent use, and meant to be shared by all the engines of a process.
type Registry struct {
	opts   Options
	store  *auth.Store
	clouds *cloud.Clouds
	roster atomic.Pointer[roster]
	loan   atomic.Pointer[loan]

	runKeys     sync.Map // provider → the key of UseKey
	commandKeys sync.Map // provider and the !command of auth.json → its output
	secrets     secret.Set

	flights  singleflight.Group
	inFlight sync.WaitGroup
	// life is the context of the jobs that outlast their callers.
	life context.Context
	end  context.CancelFunc
}

// Open reads models.json and the index of the catalogue: the rest is read when it is first needed.
func Open(opts Options) *Registry {
	opts.HTTP = cmp.Or(opts.HTTP, http.DefaultClient)
	r := &Registry{opts: opts, store: auth.NewStore(filepath.Join(opts.AgentDir, "auth.json"))}
	r.life, r.end = context.WithCancel(context.Background())
	r.clouds = cloud.New(r.life, opts.HTTP)
	r.secrets.AddLoader("providers", r.loadSecrets)
	r.Reload()
	return r
}

// Close stops the key commands, and waits for the renewals, whose callers have left. A process that exits without
// it may lose a single-use token.
func (r *Registry) Close() {
	r.end()
	r.inFlight.Wait()
}

// Reload reads the files again. Models handed out earlier stay usable. A change to auth.json needs no Reload.
func (r *Registry) Reload() {
	r.store.Forget()
	r.roster.Store(r.withLoan(loadRoster(r.opts.AgentDir)))
}

// Problems returns what is wrong with the files, and what in them works only inside Pi.
func (r *Registry) Problems() []error {
	roster, stored := r.roster.Load(), r.store.Read()
	problems := slices.Concat(roster.problems, stored.Problems)
	if err := roster.catalog.Problem(); err != nil {
		problems = append(problems, err)
	}
	foreign := slices.Clone(roster.foreign)
	for _, id := range slices.Sorted(maps.Keys(stored.Entries)) {
		entry, p := stored.Entries[id], roster.provider(id)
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
func (r *Registry) Catalog() *catalog.Catalog { return r.roster.Load().catalog }

// Find returns a model by its exact names, and the same pointer until Reload. A built-in provider may be ahead of
// the catalogue, so there any id is found; a provider that models.json adds has only the models that it lists.
func (r *Registry) Find(provider, id string) (*llm.Model, bool) {
	p := r.roster.Load().provider(provider)
	if p == nil || p.ID != provider || id == "" {
		return nil, false
	}
	if model := p.listed(id); model != nil || !p.builtIn {
		return model, model != nil
	}
	return p.guess(id), true
}

// Listed reports whether a model is more than a guess.
func (r *Registry) Listed(provider, id string) bool {
	p := r.roster.Load().provider(provider)
	return p != nil && p.listed(id) != nil
}

// Available returns the models whose provider has credentials, in a stable order.
func (r *Registry) Available() []*llm.Model {
	var models []*llm.Model
	stored := r.store.Read()
	for _, p := range r.roster.Load().providers {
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
		for _, p := range r.roster.Load().providers {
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

// HasCredentials reports whether a request to the provider could be tried. It runs no command.
func (r *Registry) HasCredentials(provider string) bool {
	p := r.roster.Load().provider(provider)
	if p == nil {
		return false
	}
	_, err := r.locate(p, r.store.Read())
	return err == nil
}

// UseKey gives a provider a key that outranks all others and is not saved.
func (r *Registry) UseKey(provider, key string) {
	if p := r.roster.Load().provider(provider); p != nil {
		provider = p.ID
	}
	r.secrets.Add(FromFlag, key)
	r.runKeys.Store(provider, key)
}

// roster is the providers at one reading of models.json.
type roster struct {
	catalog   *catalog.Catalog
	providers []*provider
	problems  []error
	// keyVariables are those of the built-in providers, also of one that is left out.
	keyVariables []string
	// foreign names the entries of models.json whose API Archimedes lacks.
	foreign []string
	// leftOut says why an id that models.json has is not among the providers.
	leftOut map[string]error
}

// provider finds a provider by its id, in any letter case if it must.
func (ro *roster) provider(id string) *provider {
	var similar *provider
	for _, p := range ro.providers {
		if p.ID == id {
			return p
		}
		if similar == nil && strings.EqualFold(p.ID, id) {
			similar = p
		}
	}
	return similar
}

// ErrUnknownProvider is wrapped by the errors for a provider that is neither built in nor in models.json.
var ErrUnknownProvider = errors.New("unknown provider")

// require is provider with an error that says why there is none.
func (ro *roster) require(id string) (*provider, error) {
	if p := ro.provider(id); p != nil {
		return p, nil
	}
	if err := ro.whyLeftOut(id); err != nil {
		return nil, err
	}
	var ids []string
	for _, p := range ro.providers {
		ids = append(ids, p.ID)
	}
	hint := cmp.Or(suggest(id, ids), "add it to models.json, or use one of "+strings.Join(ids, ", "))
	return nil, fmt.Errorf("%w %q: %s", ErrUnknownProvider, id, hint)
}

func (ro *roster) whyLeftOut(id string) error {
	if id == "azure-openai-responses" && ro.leftOut[id] == nil {
		return fmt.Errorf(`%w %q: it is now called "azure", in auth.json and settings.json too`, ErrUnknownProvider, id)
	}
	if err := ro.leftOut[id]; err != nil || !catalog.OnlyInPi(id) {
		return err
	}
	return OnlyInPiError{id}
}
