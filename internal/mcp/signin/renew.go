package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"archimedes/internal/provider/oauth"
)

// bearer is an access token, which is fresh if it was issued for the request at hand.
type bearer struct {
	access string
	fresh  bool
}

// renew returns a token other than the rejected one. Only if the server has not refused may that be none.
func (a *Account) renew(ctx context.Context, rejected string, refused *challenge) (bearer, error) {
	job := a.renewStored
	if a.config.Unattended() {
		job = a.renewUnattended
	}
	token, err := exclusively(ctx, a.store, func(ctx context.Context) (bearer, error) {
		if held := a.store.holding(); held.usable() && held.Access != rejected {
			return bearer{access: held.Access}, nil
		}
		return job(ctx, rejected, refused)
	})
	// The request of a caller who left meanwhile must not be sent.
	return token, cmp.Or(context.Cause(ctx), err)
}

func (a *Account) renewStored(ctx context.Context, rejected string, refused *challenge) (bearer, error) {
	r, err := a.store.stored()
	if err != nil {
		return bearer{}, fmt.Errorf("%w: %w", ErrNeeded, err)
	}
	a.store.hold(r.Tokens)
	switch {
	case r.Tokens.usable() && r.Tokens.Access != rejected, r.Tokens.Access == "" && refused == nil:
		return bearer{access: r.Tokens.Access}, nil
	case r.Tokens.Access == "":
		return bearer{}, ErrNeeded
	case refused != nil && refused.moreScope:
		r.WantedScope = joinScopes(r.WantedScope, refused.scope)
		return bearer{}, errors.Join(a.refusal(refused), a.store.vault.save(r))
	case r.Tokens.Refresh == "" || !a.grants.mayRefresh() || a.config.ClientID+r.Client.ID == "":
		return bearer{}, fmt.Errorf("%w: the last one has expired", ErrNeeded)
	}
	r.Tokens, err = a.grants.refresh(ctx, r)
	if err != nil {
		return bearer{}, err
	}
	a.store.hold(r.Tokens)
	return bearer{r.Tokens.Access, true}, a.store.vault.save(r)
}

// mayRefresh is false for a public client that was registered beforehand.
func (g *grants) mayRefresh() bool { return g.config.ClientID == "" || g.config.Confidential() }

// refresh erases nothing when it is refused: a program that does not take our lock may have stored newer tokens.
func (g *grants) refresh(ctx context.Context, r record) (tokens, error) {
	p, err := g.discovery.discover(ctx)
	if err != nil {
		return tokens{}, fmt.Errorf("refresh the token: %w", err)
	}
	for _, issuer := range []string{r.Tokens.Issuer, r.Client.Issuer} {
		if issuer != "" && !sameIssuer(issuer, p.Issuer) {
			return tokens{}, fmt.Errorf("%w: the server has changed its authorization server", ErrNeeded)
		}
	}
	renewed, err := g.redeem(ctx, p, r.Client, url.Values{
		"grant_type": {"refresh_token"}, "refresh_token": {r.Tokens.Refresh},
	})
	if refusal, ok := errors.AsType[*oauth.Refusal](err); ok && !oauth.IsOutage(refusal.Status) {
		return tokens{}, fmt.Errorf("%w: the last one has expired, and %w", ErrNeeded, err)
	} else if err != nil {
		return tokens{}, fmt.Errorf("refresh the token: %w", err)
	}
	renewed.Refresh = cmp.Or(renewed.Refresh, r.Tokens.Refresh)
	renewed.Scope = cmp.Or(renewed.Scope, r.Tokens.Scope)
	return renewed, nil
}
