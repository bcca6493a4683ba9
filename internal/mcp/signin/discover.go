package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"archimedes/internal/provider/oauth"
)

// provider is a server's authorization server, with what the server wants of it.
type provider struct {
	oauthex.AuthServerMeta
	resource       string
	resourceScopes []string
	challenge      challenge
}

// discovery finds a server's authorization server, from its last challenge and its documents.
type discovery struct {
	settings

	mu         sync.Mutex
	challenged *challenge
}

// discover reads the documents itself. The SDK's functions refuse servers that are in use: one whose resource is a
// prefix of its URL, one of revision 2025-03-26 whose issuer has a path, and a provider without a sign-in page.
func (d *discovery) discover(ctx context.Context) (*provider, error) {
	server, err := url.Parse(d.opts.URL)
	if err != nil || !oauth.SafeURL(origin(d.opts.URL)) {
		return nil, errors.New("OAuth needs a server on https, or on this machine")
	}
	refused, err := d.lastChallenge(ctx)
	if err != nil {
		return nil, err
	}
	site, path := origin(d.opts.URL), strings.TrimSuffix(server.EscapedPath(), "/")
	p := &provider{challenge: *cmp.Or(refused, new(challenge))}
	const wellKnown = "/.well-known/oauth-protected-resource"
	about, err := firstDocument[oauthex.ProtectedResourceMetadata](ctx, d, p.challenge.metadataURL, site+wellKnown+path,
		site+wellKnown)
	if err != nil {
		return nil, err
	}
	about = cmp.Or(about, new(oauthex.ProtectedResourceMetadata))
	p.resource, p.resourceScopes = cmp.Or(about.Resource, site+path), about.ScopesSupported
	if resource, err := url.Parse(p.resource); err != nil || origin(p.resource) != site ||
		!strings.HasPrefix(path+"/", strings.TrimSuffix(resource.EscapedPath(), "/")+"/") {
		return nil, fmt.Errorf("the server's metadata is for another resource, %.200q", p.resource)
	}
	issuer := d.config.Issuer
	if issuer == "" && len(about.AuthorizationServers) > 0 {
		issuer = about.AuthorizationServers[0]
	}
	meta, err := d.providerMetadata(ctx, issuer, site)
	switch {
	case err != nil:
		return nil, err
	case meta == nil && refused == nil && issuer == "":
		return nil, errors.New("the server neither asks for a sign-in nor offers one")
	case meta == nil: // the defaults of revision 2025-03-26
		issuer = cmp.Or(issuer, site)
		base := strings.TrimSuffix(issuer, "/")
		meta = &oauthex.AuthServerMeta{
			Issuer: issuer, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token",
			RegistrationEndpoint: base + "/register", CodeChallengeMethodsSupported: []string{"S256"},
		}
	}
	p.AuthServerMeta = *meta
	return p, d.checkEndpoints(p)
}

// providerMetadata is nil if there is none. A server that names no issuer is its own.
func (d *discovery) providerMetadata(ctx context.Context, issuer, site string) (*oauthex.AuthServerMeta, error) {
	if d.config.MetadataURL != "" {
		meta, err := firstDocument[oauthex.AuthServerMeta](ctx, d, d.config.MetadataURL)
		if err == nil && meta == nil {
			err = errors.New("there is no document at authServerMetadataUrl")
		}
		return meta, err
	}
	expected := cmp.Or(issuer, site)
	if err := d.checkAddress(expected); err != nil {
		return nil, err
	}
	u, _ := url.Parse(expected)
	host, path := origin(expected), strings.TrimSuffix(u.EscapedPath(), "/")
	meta, err := firstDocument[oauthex.AuthServerMeta](ctx, d, host+"/.well-known/oauth-authorization-server"+path,
		host+"/.well-known/openid-configuration"+path, host+path+"/.well-known/openid-configuration")
	if meta != nil && !sameIssuer(meta.Issuer, expected) && (issuer != "" || origin(meta.Issuer) != site) {
		return nil, fmt.Errorf("the metadata of %.200q names another issuer, %.200q; if you trust it, "+
			"set authServerMetadataUrl",
			expected, meta.Issuer)
	}
	return meta, err
}

func (d *discovery) checkEndpoints(p *provider) error {
	if d.config.Unattended() {
		return d.checkAddress(p.TokenEndpoint)
	}
	// Some providers that check PKCE do not say so. The user vouches for one by naming its document.
	methods := p.CodeChallengeMethodsSupported
	if len(methods) == 0 && d.config.MetadataURL == "" {
		return errors.New(
			"the authorization server does not say that it supports PKCE; if it does, set authServerMetadataUrl",
		)
	} else if len(methods) > 0 && !slices.Contains(methods, "S256") {
		return errors.New("the authorization server does not support PKCE with S256")
	}
	return cmp.Or(d.checkAddress(p.AuthorizationEndpoint), d.checkAddress(p.TokenEndpoint))
}

// checkAddress also keeps a remote server from aiming requests at this machine, unless the user's settings lead here.
func (d *discovery) checkAddress(address string) error {
	switch {
	case !oauth.SafeURL(address):
		return fmt.Errorf("refusing the address %.200q: it is not https", address)
	case onThisMachine(address) &&
		!slices.ContainsFunc([]string{d.opts.URL, d.config.Issuer, d.config.MetadataURL}, onThisMachine):
		return fmt.Errorf("refusing the address %.200q: a remote server may not point at this machine", address)
	}
	return nil
}

func onThisMachine(address string) bool {
	u, err := url.Parse(address)
	return err == nil && oauth.IsLoopback(u)
}

// firstDocument returns nil if no address has one. An outage is an error, as the next address may say something else.
func firstDocument[T any](ctx context.Context, d *discovery, addresses ...string) (*T, error) {
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		if err := d.checkAddress(address); err != nil {
			return nil, err
		}
		var found *T
		err := d.http.request(ctx, http.MethodGet, address, http.Header{"Accept": {"application/json"}}, "",
			func(resp *http.Response) error {
				if oauth.IsOutage(resp.StatusCode) {
					return fmt.Errorf("%s answered %d to a request for its OAuth metadata", origin(address),
						resp.StatusCode)
				}
				// Many sites answer any path with a page.
				if document := new(T); resp.StatusCode == http.StatusOK && decode(resp, document) == nil {
					found = document
				}
				return nil
			})
		if found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// origin returns the scheme and host of an address in their canonical form, or "".
func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual)
}
