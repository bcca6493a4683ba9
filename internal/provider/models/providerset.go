package models

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"archimedes/internal/provider/catalog"
)

// providerSet is the providers at one reading of models.json.
type providerSet struct {
	catalog   *catalog.Catalog
	providers []*provider
	problems  []error
	// keyVariables are those of the built-in providers, also of one that is left out.
	keyVariables []string
	// foreign names the entries of models.json whose API Archimedes lacks.
	foreign []string
	// leftOut says why an id that models.json has is not among the providers.
	leftOut map[string]error
	// renamed has the present id for each former one.
	renamed func() map[string]string
}

// provider finds a provider by its id, in any letter case if it must.
func (ps *providerSet) provider(id string) *provider {
	var similar *provider
	for _, p := range ps.providers {
		if p.ID == id {
			return p
		}
		if similar == nil && strings.EqualFold(p.ID, id) {
			similar = p
		}
	}
	return similar
}

// named is provider for an id that may be a former one.
func (ps *providerSet) named(id string) *provider { return ps.provider(ps.presentID(id)) }

// ErrUnknownProvider is wrapped by the errors for a provider that is neither built in nor in models.json.
var ErrUnknownProvider = errors.New("unknown provider")

// require is provider with an error that says why there is none.
func (ps *providerSet) require(id string) (*provider, error) {
	if p := ps.named(id); p != nil {
		return p, nil
	}
	if err := ps.whyLeftOut(id); err != nil {
		return nil, err
	}
	var ids []string
	for _, p := range ps.providers {
		ids = append(ids, p.ID)
	}
	hint := cmp.Or(suggest(id, ids), "add it to models.json, or use one of "+strings.Join(ids, ", "))
	return nil, fmt.Errorf("%w %q: %s", ErrUnknownProvider, id, hint)
}

func (ps *providerSet) whyLeftOut(id string) error {
	if id == "azure-openai-responses" && ps.leftOut[id] == nil {
		return fmt.Errorf(`%w %q: it is now called "azure", in auth.json and settings.json too`, ErrUnknownProvider, id)
	}
	if err := ps.leftOut[id]; err != nil || !catalog.OnlyInPi(id) {
		return err
	}
	return OnlyInPiError{id}
}
