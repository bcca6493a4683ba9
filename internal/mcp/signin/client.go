package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"archimedes/internal/sys/jsonx"
)

// How a client identifies itself at the token endpoint.
const (
	noSecret       = "none"
	secretInForm   = "client_secret_post"
	secretInHeader = "client_secret_basic"
)

// client is what a provider knows us as.
type client struct {
	ID           string   `json:"clientId"`
	Secret       string   `json:"clientSecret,omitempty"`
	Method       string   `json:"tokenEndpointAuthMethod,omitempty"`
	RedirectURIs []string `json:"redirectUris,omitempty"`
	Issuer       string   `json:"issuer,omitempty"`
}

// firstMethod returns the first that the provider lists, or else the default of RFC 8414.
func (p *provider) firstMethod(methods ...string) string {
	for _, method := range methods {
		if slices.Contains(p.TokenEndpointAuthMethodsSupported, method) {
			return method
		}
	}
	return secretInHeader
}

// register returns the client for a sign-in, or none where one is configured. It registers anew each time: the port
// differs, and a provider that has forgotten a client says so only in the browser.
func (g *grants) register(ctx context.Context, p *provider, redirect, scope string) (client, error) {
	document, choice := g.config.ClientMetadataURL, g.config.Registration
	switch {
	case g.config.ClientID != "":
		return client{}, nil
	case choice != "dcr" && document != "" && p.ClientIDMetadataDocumentSupported:
		return client{ID: document, Issuer: p.Issuer}, nil
	case choice == "cimd" && document == "":
		return client{}, errors.New(
			`clientRegistration "cimd" needs a clientMetadataUrl: Archimedes hosts no document of its own`,
		)
	case choice == "cimd":
		return client{}, errors.New("the authorization server takes no client ID metadata documents")
	case p.RegistrationEndpoint == "" && p.ClientIDMetadataDocumentSupported:
		return client{}, errors.New(
			"the authorization server registers no clients: set a clientId or a clientMetadataUrl",
		)
	case p.RegistrationEndpoint == "":
		return client{}, errors.New("the authorization server registers no clients: set a clientId")
	}
	if err := g.discovery.checkAddress(p.RegistrationEndpoint); err != nil {
		return client{}, err
	}
	metadata := oauthex.ClientRegistrationMetadata{
		ClientName: cmp.Or(g.config.ClientName, "Archimedes"), ApplicationType: "native",
		RedirectURIs: []string{redirect},
		GrantTypes:   []string{"authorization_code"}, ResponseTypes: []string{"code"}, Scope: scope,
		TokenEndpointAuthMethod: noSecret,
	}
	if len(p.TokenEndpointAuthMethodsSupported) > 0 {
		metadata.TokenEndpointAuthMethod = p.firstMethod(noSecret, secretInForm)
	}
	if len(p.GrantTypesSupported) == 0 || slices.Contains(p.GrantTypesSupported, "refresh_token") {
		metadata.GrantTypes = append(metadata.GrantTypes, "refresh_token")
	}
	var reply struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
		Method string `json:"token_endpoint_auth_method"`
	}
	err := g.http.post(ctx, p.RegistrationEndpoint, http.Header{"Content-Type": {"application/json"}},
		string(jsonx.MustMarshal(metadata)), &reply)
	if err == nil && reply.ID == "" {
		err = errors.New("the answer holds no client_id")
	}
	if err != nil {
		return client{}, fmt.Errorf("register a client: %w; if you have one, set its clientId", err)
	}
	return client{
		ID: reply.ID, Secret: reply.Secret, Method: reply.Method, RedirectURIs: metadata.RedirectURIs, Issuer: p.Issuer,
	}, nil
}
