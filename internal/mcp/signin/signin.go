package signin

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/oauth2"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/provider/oauth"
)

const (
	defaultRedirect = "http://127.0.0.1/callback"
	// usualPort is the one with which clients are registered for pi-archimedes.
	usualPort = "19876"
)

// SignIn gets new tokens, by way of the person's browser unless the grant is unattended. A call that had to wait for
// another shares its success.
func (a *Account) SignIn(ctx context.Context, person oauth.Prompter) error {
	if a.config.Unattended() {
		_, err := a.renew(ctx, a.store.holding().Access, nil)
		return err
	}
	before := a.signIns.Load()
	if err := a.signingIn.take(ctx); err != nil {
		return err
	}
	defer a.signingIn.release()
	if a.signIns.Load() != before {
		return nil
	}
	old, err := exclusively(ctx, a.store, func(context.Context) (record, error) {
		if err := a.store.vault.checkWritable(); err != nil {
			return record{}, err
		}
		return a.store.stored()
	})
	if err != nil {
		return err
	}
	r, err := a.grants.authorize(ctx, person, old)
	if err != nil {
		return err
	}
	_, err = exclusively(ctx, a.store, func(context.Context) (any, error) {
		if err := a.store.vault.save(r); err != nil {
			return nil, err
		}
		a.store.hold(r.Tokens)
		a.signIns.Add(1)
		return nil, nil
	})
	return err
}

func (g *grants) authorize(ctx context.Context, person oauth.Prompter, old record) (record, error) {
	p, err := g.discovery.discover(ctx)
	if err != nil {
		return record{}, err
	}
	scope := g.scopeFor(p, old)
	// Alone, offline_access would take the place of the provider's default scope.
	if scope != "" && g.mayRefresh() && slices.Contains(p.ScopesSupported, "offline_access") {
		scope = joinScopes(scope, "offline_access")
	}
	back, err := g.listen(oauth.Issuer{Name: p.Issuer, Optional: !p.AuthorizationResponseIssParameterSupported})
	if err != nil {
		return record{}, err
	}
	defer back.Close()
	r := record{ServerURL: g.opts.URL}
	r.Client, err = g.register(ctx, p, back.Address(), scope)
	if err != nil {
		return record{}, err
	}
	code, verifier, err := back.Authorize(ctx, person, &oauth2.Config{
		ClientID: cmp.Or(g.config.ClientID, r.Client.ID), Scopes: strings.Fields(scope),
		Endpoint: oauth2.Endpoint{AuthURL: p.AuthorizationEndpoint},
	}, oauth2.SetAuthURLParam("resource", p.resource))
	if err != nil {
		return record{}, err
	}
	r.Tokens, err = g.redeem(ctx, p, r.Client, url.Values{
		"grant_type": {servers.AuthorizationCode}, "code": {code}, "code_verifier": {verifier},
		"redirect_uri": {back.Address()},
	})
	r.Tokens.Scope = cmp.Or(r.Tokens.Scope, scope)
	return r, err
}

// listen takes a free port unless one is pinned.
func (g *grants) listen(issuer oauth.Issuer) (*oauth.Callback, error) {
	redirect, err := url.Parse(cmp.Or(g.config.RedirectURI, g.config.CallbackURL, defaultRedirect))
	if err != nil {
		return nil, err
	}
	on := func(port string) (*oauth.Callback, error) {
		redirect.Host = net.JoinHostPort(redirect.Hostname(), port)
		return oauth.Listen(redirect.String(), issuer)
	}
	fromEnv := strings.TrimSpace(g.opts.Env.Get("MCP_OAUTH_CALLBACK_PORT"))
	switch {
	case redirect.Port() != "":
		return on(redirect.Port())
	case g.config.CallbackPort != 0:
		return on(strconv.Itoa(g.config.CallbackPort))
	case fromEnv != "":
		if _, err := strconv.ParseUint(fromEnv, 10, 16); err != nil {
			return nil, errors.New("MCP_OAUTH_CALLBACK_PORT must be a number up to 65535")
		}
		return on(fromEnv)
	case g.config.ClientID != "" && g.config.RedirectURI+g.config.CallbackURL == "":
		if back, err := on(usualPort); err == nil {
			return back, nil
		}
	}
	return on("0")
}
