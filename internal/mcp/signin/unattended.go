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
	p, err := a.discover(ctx)
	if err != nil {
		return bearer{}, err
	}
	form := url.Values{"grant_type": {servers.ClientCredentials}}
	scope := a.scopeFor(p, record{Tokens: a.holding()})
	if a.config.GrantType == servers.CrossAppAccess {
		grant, err := a.identityGrant(ctx, p, scope)
		if err != nil {
			return bearer{}, fmt.Errorf("ask the identity provider: %w", err)
		}
		form = url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:jwt-bearer"}, "assertion": {grant}}
	}
	form.Set("scope", scope)
	t, err := a.redeem(ctx, p, client{}, form)
	if err != nil {
		return bearer{}, fmt.Errorf("get a token: %w", err)
	}
	t.Scope = scope
	a.hold(t)
	return bearer{t.Access, true}, nil
}

// identityGrant trades the person's ID token for a grant that the server's provider accepts (RFC 8693).
func (a *Account) identityGrant(ctx context.Context, p *provider, scope string) (string, error) {
	idp := a.config.IdentityProvider
	idToken, err := a.expand(ctx, "idToken", idp.IDToken)
	if err != nil {
		return "", err
	}
	secret, err := a.expand(ctx, "clientSecret", idp.ClientSecret)
	if err != nil {
		return "", err
	}
	grant, err := a.requestTokens(ctx, idp.TokenURL, client{ID: idp.ClientID, Secret: secret}, url.Values{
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
