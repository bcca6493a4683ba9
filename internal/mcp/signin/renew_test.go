package signin

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin/signintest"
	"archimedes/internal/sys/environ"
)

func TestManyCallsInManyProcessesRefreshOnce(t *testing.T) {
	for _, spoil := range []func(*rig){(*rig).expire, func(r *rig) { r.Revoke("access") }} {
		r := newRig(t, nil)
		r.signedIn()
		spoil(r)
		var calls sync.WaitGroup
		for range 4 {
			a := r.process()
			for range 4 {
				calls.Go(func() { assert.NoError(t, r.call(a, "read")) })
			}
		}
		calls.Wait()
		assert.Len(t, r.Seen("refresh_token"), 1)
		assert.Equal(t, r.Seen("mcp")[15].Get("token"), r.stored().Tokens.Access)
	}
}

func TestARefusedRefreshErasesNothing(t *testing.T) {
	r := newRig(t, &servers.OAuth{})
	r.signedIn()
	winner := r.stored()
	r.expire()
	r.Revoke("refresh")
	r.Edit = func(path string, _ signintest.Object) {
		if path == "/token" {
			assert.NoError(t, r.process().store.vault.save(winner))
		}
	}
	a := r.process()
	err := r.call(a, "read")
	require.ErrorIs(t, err, ErrNeeded)
	assert.ErrorContains(t, err, "invalid_grant")
	assert.NoError(t, r.call(a, "read"))
}

func TestAnOutageOfTheProviderAsksForNoSignIn(t *testing.T) {
	r := newRig(t, nil)
	r.signedIn()
	r.expire()
	r.edit("/token", signintest.Object{"status": http.StatusBadGateway})
	err := r.call(r.process(), "read")
	require.ErrorContains(t, err, "Bad Gateway")
	assert.NotErrorIs(t, err, ErrNeeded)
	assert.NotContains(t, err.Error(), signintest.Marker)
}

func TestACallCancelledDuringARefreshIsNotSentButTheTokenIsSaved(t *testing.T) {
	r := newRig(t, &servers.OAuth{})
	r.signedIn()
	r.expire()
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan struct{})
	r.Edit = func(path string, _ signintest.Object) {
		if path == "/token" {
			cancel()
			<-left
		}
	}
	a := r.process()
	require.ErrorIs(t, r.callWithin(ctx, a, "read"), context.Canceled)
	close(left)
	a.Settle(t.Context())
	assert.Empty(t, r.Seen("mcp"))
	assert.NoError(t, r.call(r.process(), "read"))
	assert.Len(t, r.Seen("refresh_token"), 1)
}

func TestARefreshTokenOutlivesAnAnswerWithoutOne(t *testing.T) {
	r := newRig(t, nil)
	a := r.signedIn()
	before := r.stored().Tokens
	r.Revoke("access")
	r.edit("/token", signintest.Object{"refresh_token": nil})
	require.NoError(t, r.call(a, "read"))
	assert.Equal(t, []string{before.Refresh, "read"}, []string{r.stored().Tokens.Refresh, r.stored().Tokens.Scope})
}

func TestATokenThatIsNeverAcceptedIsRefreshedOnceForARequest(t *testing.T) {
	r := newRig(t, nil)
	r.Edit = func(string, signintest.Object) { r.Revoke("access") }
	err := r.call(r.signedIn(), "read")
	assert.ErrorIs(t, err, ErrNeeded)
	assert.Len(t, r.Seen("refresh_token"), 1)
}

func TestOfConfiguredClientsOnlyOneWithASecretIsRefreshed(t *testing.T) {
	public := newRig(t, &servers.OAuth{ClientID: "mine"})
	public.signedIn()
	public.expire()
	assert.EqualError(t, public.call(public.process(), "read"), "needs a sign-in: the last one has expired")
	assert.Empty(t, public.Seen("refresh_token"))

	for want, expands := range map[string]bool{"${SECRET}": false, "a+b c": true} {
		r := newRig(t, &servers.OAuth{ClientID: "mine", ClientSecret: "${SECRET}", ExpandsSecret: expands})
		r.env = environ.Env{"SECRET=a+b c"}
		r.signedIn()
		r.expire()
		require.NoError(t, r.call(r.process(), "read"))
		assert.Equal(t, want, r.Seen("refresh_token")[0].Get("basic_secret"))
		assert.Zero(t, r.stored().Client)
	}
}

func TestCredentialsGoOnlyWhereTheyCameFrom(t *testing.T) {
	r := newRig(t, &servers.OAuth{})
	a := r.signedIn()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		assert.Empty(t, req.Header.Get("Authorization"))
	}))
	defer elsewhere.Close()
	resp, err := (&http.Client{Transport: a.Transport(elsewhere.Client().Transport)}).Get(elsewhere.URL)
	require.NoError(t, err)
	resp.Body.Close()

	r.address += "?other"
	assert.ErrorIs(t, r.call(r.process(), "read"), ErrNeeded)

	r.address = a.opts.URL
	r.expire()
	other := signintest.New(t)
	r.edit("/resource.json", signintest.Object{"authorization_servers": []string{other.URL}})
	assert.ErrorContains(t, r.call(r.process(), "read"), "has changed its authorization server")
	assert.Empty(t, other.Seen("refresh_token"))
}

func TestClientCredentialsNeedNeitherAPersonNorAKeyring(t *testing.T) {
	r := newRig(t, &servers.OAuth{GrantType: servers.ClientCredentials, ClientID: "robot", ClientSecret: "pw"})
	r.keyring.before = func(string) error { return errors.New("no keyring") }
	a := r.process()
	for _, tool := range []string{"read", "read", "write", "read"} {
		require.NoError(t, r.call(a, tool))
	}
	require.Len(t, r.Seen("client_credentials"), 2)
	assert.Equal(t, "read write", r.Seen("client_credentials")[1].Get("scope"))
	r.Revoke("access")
	require.NoError(t, r.call(a, "read"))
	require.NoError(t, r.process().SignIn(t.Context(), nil))

	r.edit("/token", signintest.Object{"error": "invalid_client"})
	err := r.call(r.process(), "read")
	assert.EqualError(t, err, `get a token: the provider answered "invalid_client"`)
}

func TestAPrivateKeySignsWithTheAlgorithmOfItsKind(t *testing.T) {
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	_, edKey, _ := ed25519.GenerateKey(rand.Reader)
	for algorithm, key := range map[string]crypto.Signer{"RS256": rsaKey, "ES512": ecKey, "EdDSA": edKey} {
		r := newRig(t, &servers.OAuth{
			GrantType: servers.ClientCredentials, ClientID: "robot", PrivateKeyFile: "key.pem", KeyID: "k1",
		})
		der, err := x509.MarshalPKCS8PrivateKey(key)
		require.NoError(t, err)
		saved := "\uFEFF" + strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
			"\n", "\r\n")
		require.NoError(t, os.WriteFile(filepath.Join(r.dir, "key.pem"), []byte(saved), 0o600))
		require.NoError(t, r.call(r.process(), "read"))
		token, err := jwt.Parse(r.Seen("client_credentials")[0].Get("client_assertion"), func(*jwt.Token) (any, error) {
			return key.Public(), nil
		},
			jwt.WithValidMethods([]string{algorithm}), jwt.WithAudience(r.URL), jwt.WithSubject("robot"),
			jwt.WithExpirationRequired())
		require.NoError(t, err)
		assert.Equal(t, "k1", token.Header["kid"])

		for _, unfit := range []string{"none", "HS256", "ES256", "rot13"} {
			r.config.SigningAlgorithm = unfit
			assert.ErrorContains(t, r.call(r.process(), "read"), "takes "+algorithm)
		}
	}
}
