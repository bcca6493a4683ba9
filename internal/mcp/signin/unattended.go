package signin

import (
	"context"
	"fmt"
	"net/url"

	"archimedes/internal/mcp/servers"
)

// renewUnattended gets a token with the client's own credentials. It can do so at any time, so the token stays in
// memory, and a machine without a keyring is served too.
func (a *Account) renewUnattended(ctx context.Context, _ string, _ *challenge) (bearer, error) {
	p, err := a.discovery.discover(ctx)
	if err != nil {
		return bearer{}, err
	}
	form := url.Values{"grant_type": {servers.ClientCredentials}}
	scope := a.grants.scopeFor(p, record{Tokens: a.store.holding()})
	if a.config.GrantType == servers.CrossAppAccess {
		grant, err := a.grants.identityGrant(ctx, p, scope)
		if err != nil {
			return bearer{}, fmt.Errorf("ask the identity provider: %w", err)
		}
		form = url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {grant}}
	}
	form.Set("scope", scope)
	t, err := a.grants.redeem(ctx, p, client{}, form)
	if err != nil {
		return bearer{}, fmt.Errorf("get a token: %w", err)
	}
	t.Scope = scope
	a.store.hold(t)
	return bearer{t.Access, true}, nil
}

// identityGrant trades the person's ID token for a grant that the server's provider accepts (RFC 8693).
func (g *grants) identityGrant(ctx context.Context, p *provider, scope string) (string, error) {
	idp := g.config.IdentityProvider
	idToken, err := g.expand(ctx, "idToken", idp.IDToken)
	if err != nil {
		return "", err
	}
	secret, err := g.expand(ctx, "clientSecret", idp.ClientSecret)
	if err != nil {
		return "", err
	}
	grant, err := g.requestTokens(ctx, idp.TokenURL, client{ID: idp.ClientID, Secret: secret}, url.Values{
		"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
		"requested_token_type": {"urn:ietf:params:oauth:token-type:id-jag"},
		"subject_token_type":   {"urn:ietf:params:oauth:token-type:id_token"},
		"subject_token":        {idToken},
		"audience":             {p.Issuer},
		"resource":             {p.resource},
		"scope":                {scope},
	})
	return grant.Access, err
}
