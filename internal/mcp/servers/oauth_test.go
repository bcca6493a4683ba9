package servers

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAWrongOAuthFieldIsNamed(t *testing.T) {
	for want, config := range map[string]OAuth{
		"grantType must be":                   {GrantType: "password"},
		"clientRegistration must be":          {Registration: "manual"},
		"needs a clientId":                    {ClientSecret: "s"},
		"set only one of":                     {ClientID: "c", ClientSecret: "s", PrivateKeyFile: "k"},
		"client_credentials needs":            {GrantType: ClientCredentials, ClientID: "c"},
		"needs an identityProvider":           {GrantType: CrossAppAccess, ClientID: "c", ClientSecret: "s"},
		"callbackPort must be":                {CallbackPort: 65536},
		"redirectUri must be http on this":    {RedirectURI: "http://0.0.0.0/callback"},
		"callbackUrl must be http on this":    {CallbackURL: "https://localhost/callback"},
		"authServerMetadataUrl must be https": {MetadataURL: "http://example.invalid/doc"},
		"clientMetadataUrl must be":           {ClientMetadataURL: "https://example.invalid/"},
	} {
		assert.ErrorContains(t, config.check(), want)
	}
	assert.NoError(t, new(OAuth).check())
	assert.NoError(t, (&OAuth{
		ClientID: "c", CallbackURL: "http://[::1]/back", Issuer: "https://example.invalid",
	}).check())
}
