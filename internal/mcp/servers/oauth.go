package servers

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"archimedes/internal/provider/oauth"
)

// The grant types.
const (
	AuthorizationCode = "authorization_code"
	ClientCredentials = "client_credentials"
	CrossAppAccess    = "cross_app_access"
)

// OAuth is a server's "auth" object, or Pi's "oauth". All of it is optional.
type OAuth struct {
	// GrantType is AuthorizationCode if it is "".
	GrantType string `json:"grantType"`
	Scope     string `json:"scope"`

	ClientID string `json:"clientId"`
	// ClientSecret is as typed. It goes through Expand only if ExpandsSecret, which is so in Pi's dialect.
	ClientSecret  string `json:"clientSecret"`
	ExpandsSecret bool   `json:"-"`
	// PrivateKey, which goes through Expand, or PrivateKeyFile holds the PEM key of private_key_jwt.
	PrivateKey       string `json:"privateKey"`
	PrivateKeyFile   string `json:"privateKeyFile"`
	SigningAlgorithm string `json:"signingAlgorithm"`
	KeyID            string `json:"keyId"`

	// Without a ClientID, Registration chooses between the document at ClientMetadataURL ("cimd") and
	// registering as ClientName ("dcr").
	Registration      string `json:"clientRegistration"`
	ClientMetadataURL string `json:"clientMetadataUrl"`
	ClientName        string `json:"clientName"`

	RedirectURI  string `json:"redirectUri"`
	CallbackURL  string `json:"callbackUrl"`
	CallbackPort int    `json:"callbackPort"`

	// Issuer or MetadataURL stands in for the discovery of the authorization server.
	Issuer      string `json:"authorizationServerUrl"`
	MetadataURL string `json:"authServerMetadataUrl"`

	IdentityProvider IdentityProvider `json:"identityProvider"`
}

// IdentityProvider vouches for the person in CrossAppAccess. ClientSecret and IDToken go through Expand.
type IdentityProvider struct {
	TokenURL     string `json:"tokenUrl"`
	ClientID     string `json:"clientId"`
	ClientSecret string `json:"clientSecret"`
	IDToken      string `json:"idToken"`
}

// Unattended reports whether tokens are had without a person.
func (o *OAuth) Unattended() bool {
	return o.GrantType == ClientCredentials || o.GrantType == CrossAppAccess
}

// Confidential reports whether the client has a secret or a key.
func (o *OAuth) Confidential() bool { return o.ClientSecret+o.PrivateKey+o.PrivateKeyFile != "" }

// check names the first field that is wrong.
func (o *OAuth) check() error {
	switch {
	case !slices.Contains([]string{"", AuthorizationCode, ClientCredentials, CrossAppAccess}, o.GrantType):
		return fmt.Errorf("grantType must be %s, %s or %s", AuthorizationCode, ClientCredentials, CrossAppAccess)
	case !slices.Contains([]string{"", "auto", "dcr", "cimd"}, o.Registration):
		return errors.New("clientRegistration must be auto, dcr or cimd")
	case o.Confidential() && o.ClientID == "":
		return errors.New("a clientSecret or private key needs a clientId")
	case len(slices.DeleteFunc([]string{o.ClientSecret, o.PrivateKey, o.PrivateKeyFile}, isEmpty)) > 1:
		return errors.New("set only one of clientSecret, privateKey and privateKeyFile")
	case o.Unattended() && !o.Confidential():
		return fmt.Errorf("%s needs a clientId, and a clientSecret, privateKey or privateKeyFile", o.GrantType)
	case o.GrantType == CrossAppAccess && (o.IdentityProvider.TokenURL == "" || o.IdentityProvider.IDToken == ""):
		return errors.New(CrossAppAccess + " needs an identityProvider with a tokenUrl and an idToken")
	case o.CallbackPort < 0 || o.CallbackPort > math.MaxUint16:
		return errors.New("callbackPort must be from 1 to 65535")
	}
	return o.checkAddresses()
}

func (o *OAuth) checkAddresses() error {
	for _, field := range [][2]string{{"redirectUri", o.RedirectURI}, {"callbackUrl", o.CallbackURL}} {
		if field[1] != "" && !oauth.IsLocal(field[1]) {
			return fmt.Errorf("%s must be http on this machine, such as http://127.0.0.1:8976/callback", field[0])
		}
	}
	for _, field := range [][2]string{
		{"authorizationServerUrl", o.Issuer},
		{"authServerMetadataUrl", o.MetadataURL},
		{"identityProvider.tokenUrl", o.IdentityProvider.TokenURL},
	} {
		if field[1] != "" && !oauth.SafeURL(field[1]) {
			return fmt.Errorf("%s must be https, or http on this machine", field[0])
		}
	}
	u, err := url.Parse(o.ClientMetadataURL)
	isDocument := err == nil && u.Scheme == "https" && strings.Trim(u.Path, "/") != ""
	if o.ClientMetadataURL != "" && !isDocument {
		return errors.New("clientMetadataUrl must be an https address with a path")
	}
	return nil
}

func isEmpty(text string) bool { return text == "" }
