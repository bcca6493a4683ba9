package models

import (
	"context"
	"fmt"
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
func (c *credentials) Providers() []Provider {
	var providers []Provider
	stored := c.store.Read()
	for _, p := range c.current.Load().providers {
		providers = append(providers, c.describe(p, stored))
	}
	return providers
}

// Provider describes the provider that has an id or a name, in any letter case.
func (c *credentials) Provider(name string) (Provider, error) {
	set := c.current.Load()
	name = strings.TrimSpace(name)
	p, err := set.require(name)
	if err != nil {
		i := slices.IndexFunc(set.providers, func(p *provider) bool { return strings.EqualFold(p.Name, name) })
		if i < 0 {
			return Provider{}, err
		}
		p = set.providers[i]
	}
	return c.describe(p, c.store.Read()), nil
}

func (c *credentials) describe(p *provider, stored auth.Contents) Provider {
	found, _ := c.locate(p, stored) // empty on failure
	return Provider{
		ID: p.ID, Name: p.Name, Methods: p.methods(), Source: found.source, SignedIn: found.signIn != nil,
		TakesNoKey: c.setupOf(p).SignIn != "", Keyless: found.keyless, Ambient: found.ambient(),
	}
}

// AsStored is the span for which Secret renews nothing, and may return an expired token.
const AsStored time.Duration = -1

// Secret returns a provider's API key, or an access token that is valid for the span, for another program to use.
func (c *credentials) Secret(ctx context.Context, provider string, span time.Duration) (string, error) {
	p, found, err := c.credentialOf(provider)
	if err != nil {
		return "", err
	}
	if found.signIn != nil && span == AsStored {
		return found.signIn.Access, nil
	}
	secret, err := c.fetcher.secret(ctx, p, found, span)
	if err != nil || found.signIn == nil {
		return secret, err
	}
	if renewed := c.store.Read().Entries[p.ID]; renewed == nil || !renewed.ValidFor(span) {
		return "", fmt.Errorf("even a new token of %s lasts less than %v", p.ID, span)
	}
	return secret, nil
}
