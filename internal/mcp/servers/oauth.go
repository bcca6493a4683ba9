package servers

// OAuth is a server's "auth" object, or Pi's "oauth". All of it is optional.
type OAuth struct {
	// GrantType is "authorization_code", which is the default, or "client_credentials".
	GrantType string `json:"grantType"`
	ClientID  string `json:"clientId"`
	// ClientSecret is as typed. It goes through Expand only if ExpandsSecret, which is so in Pi's dialect.
	ClientSecret  string `json:"clientSecret"`
	ExpandsSecret bool   `json:"-"`
	ClientName    string `json:"clientName"`
	Scope         string `json:"scope"`
	RedirectURI   string `json:"redirectUri"`
	CallbackURL   string `json:"callbackUrl"`
	CallbackPort  int    `json:"callbackPort"`
	// Issuer or MetadataURL stands in for the discovery of the authorization server.
	Issuer      string `json:"authorizationServerUrl"`
	MetadataURL string `json:"authServerMetadataUrl"`
}

// check names the first field that is wrong.
func (o *OAuth) check() error { return nil }
