package catalog

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Changes are what an update did. The lists hold provider/id.
type Changes struct {
	From, To                Release
	Added, Removed, Altered []string
	// LeftOut says what of the release is not used.
	LeftOut []string
}

// Update stores a package as the catalogue of an agent directory. After an error, the catalogue is as it was.
func Update(agentDir string, p *Package) (Changes, error) {
	old := Open(agentDir)
	if p.Date.Before(builtIn().Date) || p.Date.Before(old.Release().Date) && old.isWhole() {
		return Changes{}, fmt.Errorf("%s is older than the catalogue in use, %s", p.Release, old.Release())
	}
	if err := p.vet(); err != nil {
		return Changes{}, err
	}
	if err := p.store(old.path); err != nil {
		return Changes{}, err
	}
	changes := compare(old, Open(agentDir))
	changes.LeftOut = p.Notes
	return changes, nil
}

// isWhole reads every provider, since damage to one shows only then.
func (c *Catalog) isWhole() bool {
	for _, provider := range declared() {
		c.Models(provider.ID)
	}
	return c.Problem() == nil
}

// vet drops the models at an address that the binary does not have for their provider, since a download must not
// decide where keys go. It refuses a package in which little is left.
func (p *Package) vet() error {
	var providers, models, usualModels int
	for _, provider := range declared() {
		usual := must(builtIn().models(provider.ID))
		strange := map[string]int{}
		kept := slices.DeleteFunc(p.models[provider.ID], func(model *llm.Model) bool {
			known := slices.ContainsFunc(usual, func(other *llm.Model) bool { return other.BaseURL == model.BaseURL })
			if !known {
				strange[model.BaseURL]++
			}
			return !known
		})
		for _, address := range slices.Sorted(maps.Keys(strange)) {
			p.Notes = append(p.Notes,
				fmt.Sprintf("%d of %s's models, which would send its key to a new address, %.200q",
					strange[address], provider.ID, address))
		}
		p.models[provider.ID] = kept
		providers, models, usualModels = providers+min(len(kept), 1), models+len(kept), usualModels+len(usual)
	}
	if usualProviders := len(builtIn().Providers); providers < usualProviders/2 || models < usualModels/2 {
		return fmt.Errorf("%s has only %d usable models of %d providers, where the built-in catalogue has %d of %d",
			p.Release, models, providers, usualModels, usualProviders)
	}
	return nil
}

func (p *Package) store(path string) error {
	if p.replaces(builtIn().Release) {
		return writeStored(path, p.Files())
	}
	// The binary has this release, so whatever is stored is outdated or damaged.
	if err := os.Remove(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func compare(before, after *Catalog) Changes {
	changes := Changes{From: before.Release(), To: after.Release()}
	for _, provider := range declared() {
		old := map[string]*llm.Model{}
		for _, model := range before.Models(provider.ID) {
			old[model.String()] = model
		}
		for _, model := range after.Models(provider.ID) {
			name := model.String()
			if old[name] == nil {
				changes.Added = append(changes.Added, name)
			} else if !jsonx.Same(jsonx.MustMarshal(old[name]), jsonx.MustMarshal(model)) {
				changes.Altered = append(changes.Altered, name)
			}
			delete(old, name)
		}
		changes.Removed = append(changes.Removed, slices.Sorted(maps.Keys(old))...)
	}
	return changes
}
