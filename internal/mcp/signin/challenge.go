package signin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// challenge is what a server says when it wants a token, or one with more scope.
type challenge struct {
	metadataURL, scope string
	moreScope          bool
}

// challengeOf returns nil for any other response.
func challengeOf(resp *http.Response) *challenge {
	if resp.StatusCode != http.StatusUnauthorized && resp.StatusCode != http.StatusForbidden {
		return nil
	}
	// The parser takes an empty value, as in realm="", for an error. What else it refuses, discovery does without.
	header := strings.ReplaceAll(strings.Join(resp.Header.Values("WWW-Authenticate"), ", "), `=""`, `=" "`)
	parsed, _ := oauthex.ParseWWWAuthenticate([]string{header})
	var c challenge
	for _, each := range parsed {
		if each.Scheme == "bearer" {
			c.metadataURL = cmp.Or(c.metadataURL, strings.TrimSpace(each.Params["resource_metadata"]))
			c.scope = joinScopes(c.scope, each.Params["scope"])
			c.moreScope = c.moreScope || each.Params["error"] == "insufficient_scope"
		}
	}
	if resp.StatusCode == http.StatusForbidden && !c.moreScope {
		return nil
	}
	return &c
}

func (d *discovery) remember(c *challenge) {
	d.mu.Lock()
	defer d.mu.Unlock()
	merged := *c
	if d.challenged != nil {
		merged.metadataURL = cmp.Or(c.metadataURL, d.challenged.metadataURL)
	}
	d.challenged = &merged
}

func (d *discovery) forgetChallenge() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.challenged = nil
}

// lastChallenge provokes one if none is remembered. It is nil for a server that lets anyone in.
func (d *discovery) lastChallenge(ctx context.Context) (*challenge, error) {
	d.mu.Lock()
	c := d.challenged
	d.mu.Unlock()
	if c != nil {
		return c, nil
	}
	// A server of the legacy transport answers only a GET at its URL.
	for _, probe := range [][2]string{
		{http.MethodPost, `{"jsonrpc":"2.0","id":0,"method":"ping"}`}, {http.MethodGet, ""},
	} {
		header := http.Header{"Accept": {"application/json, text/event-stream"}, "Content-Type": {"application/json"}}
		err := d.http.request(ctx, probe[0], d.opts.URL, header, probe[1], func(resp *http.Response) error {
			c = challengeOf(resp)
			return nil
		})
		if c != nil || err != nil {
			return c, err
		}
	}
	return nil, nil
}

// scopeFor chooses what to ask for. A challenge may name only what one request needs, so what was granted is kept.
// A configured scope grows only when the server finds some missing.
func (g *grants) scopeFor(p *provider, old record) string {
	if !sameIssuer(cmp.Or(old.Tokens.Issuer, p.Issuer), p.Issuer) {
		old = record{}
	}
	wanted := old.WantedScope
	if p.challenge.moreScope {
		wanted = joinScopes(wanted, p.challenge.scope)
	}
	if wanted != "" {
		return joinScopes(g.config.Scope, old.Tokens.Scope, wanted)
	}
	return cmp.Or(g.config.Scope,
		joinScopes(old.Tokens.Scope, cmp.Or(p.challenge.scope, strings.Join(p.resourceScopes, " "))))
}

func joinScopes(lists ...string) string {
	seen := map[string]bool{}
	return strings.Join(slices.DeleteFunc(strings.Fields(strings.Join(lists, " ")), func(scope string) bool {
		repeated := seen[scope]
		seen[scope] = true
		return repeated
	}), " ")
}
