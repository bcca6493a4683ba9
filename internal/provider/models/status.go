package models

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"archimedes/internal/provider/auth"
)

// Provider says how a provider can be signed in to, and whether it is. It holds no secret.
type Provider struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Methods are the ways to sign in, the best first. There are none where only Pi can sign in.
	Methods []Method `json:"methods"`
	// Source is "--api-key", "auth.json", "models.json", a variable or a cloud's sign-in, or "" without credentials.
	Source string `json:"source,omitzero"`
	// SignedIn tells a token from an API key.
	SignedIn bool `json:"signedIn,omitzero"`
	// TakesNoKey says that a login may leave the key empty, for the sign-in of a cloud's own tools. Keyless says that
	// Source is such a sign-in, and Ambient that it was only found in the environment.
	TakesNoKey bool `json:"takesNoKey,omitzero"`
	Keyless    bool `json:"keyless,omitzero"`
	Ambient    bool `json:"-"`
}

// Providers describes every provider. It runs no command and decodes no models.
func (r *Registry) Providers() []Provider {
	var providers []Provider
	stored := r.store.Read()
	for _, p := range r.roster.Load().providers {
		providers = append(providers, r.describe(p, stored))
	}
	return providers
}

// Provider describes the provider that has an id or a name, in any letter case.
func (r *Registry) Provider(name string) (Provider, error) {
	roster := r.roster.Load()
	name = strings.TrimSpace(name)
	p, err := roster.require(name)
	if err != nil {
		i := slices.IndexFunc(roster.providers, func(p *provider) bool { return strings.EqualFold(p.Name, name) })
		if i < 0 {
			return Provider{}, err
		}
		p = roster.providers[i]
	}
	return r.describe(p, r.store.Read()), nil
}

func (r *Registry) describe(p *provider, stored auth.Contents) Provider {
	found, _ := r.locate(p, stored) // empty on failure
	return Provider{
		ID: p.ID, Name: p.Name, Methods: p.methods(), Source: found.source, SignedIn: found.signIn != nil,
		TakesNoKey: r.setupOf(p).SignIn != "", Keyless: found.keyless, Ambient: found.ambient(),
	}
}

// Stored returns the sorted ids that auth.json has a credential for, whether or not they are providers here.
func (r *Registry) Stored() []string { return slices.Sorted(maps.Keys(r.store.Read().Entries)) }

// CredentialsPath returns the path of auth.json.
func (r *Registry) CredentialsPath() string { return r.store.Path() }

// AsStored is the span for which Secret renews nothing, and may return an expired token.
const AsStored time.Duration = -1

// Secret returns a provider's API key, or an access token that is valid for the span, for another program to use.
func (r *Registry) Secret(ctx context.Context, provider string, span time.Duration) (string, error) {
	p, found, err := r.credentialOf(provider)
	if err != nil {
		return "", err
	}
	if found.signIn != nil && span == AsStored {
		return found.signIn.Access, nil
	}
	secret, err := r.secret(ctx, p, found, span)
	if err != nil || found.signIn == nil {
		return secret, err
	}
	if renewed := r.store.Read().Entries[p.ID]; renewed == nil || !renewed.ValidFor(span) {
		return "", fmt.Errorf("even a new token of %s lasts less than %v", p.ID, span)
	}
	return secret, nil
}
