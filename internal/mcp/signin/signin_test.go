package signin

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/mcp/signin/signintest"
	"archimedes/internal/sys/environ"
)

func TestASignInServesEveryProcessUntilTheSignOut(t *testing.T) {
	r := newRig(t, nil)
	waiting := r.process()
	require.ErrorIs(t, r.call(waiting, "read"), ErrNeeded)
	assert.Empty(t, r.Seen("register"), "a request starts no sign-in")

	a := r.signedIn()
	assert.Equal(t, "read", r.Seen("authorize")[0].Get("scope"))
	assert.Contains(t, r.Seen("register")[0].Get("body"), `"client_name":"Archimedes"`)
	assert.Equal(t, "client-"+signintest.Marker, r.Seen("authorization_code")[0].Get("client_secret"))
	require.NoError(t, r.call(waiting, "read"))

	for _, want := range []bool{true, false} {
		existed, err := a.SignOut(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, existed)
	}
	assert.Empty(t, r.keyring.entries)
	assert.ErrorIs(t, r.call(a, "read"), ErrNeeded)
}

func TestASignInFindsTheChallengeOfALegacyServer(t *testing.T) {
	r := newRig(t, nil)
	r.address = r.URL + "/sse"
	r.signedIn()
	assert.Equal(t, r.address, r.stored().ServerURL)
}

func TestBadMetadataIsRefusedBeforeTheBrowserOpens(t *testing.T) {
	for want, test := range map[string]struct {
		path    string
		members signintest.Object
	}{
		`"file://localhost/page": it is not https`: {
			metadataPath, signintest.Object{"authorization_endpoint": "file://localhost/page"},
		},
		`"http://token.invalid": it is not https`: {
			metadataPath, signintest.Object{"token_endpoint": "http://token.invalid"},
		},
		`"ftp://localhost": it is not https`: {
			"/resource.json", signintest.Object{"authorization_servers": []string{"ftp://localhost"}},
		},
		"names another issuer": {
			metadataPath, signintest.Object{"issuer": "https://other.invalid"},
		},
		"is for another resource": {
			"/resource.json", signintest.Object{"resource": "https://other.invalid/mcp"},
		},
		"does not support PKCE with S256": {
			metadataPath, signintest.Object{"code_challenge_methods_supported": []string{"plain"}},
		},
		"does not say that it supports PKCE": {
			metadataPath, signintest.Object{"code_challenge_methods_supported": nil},
		},
		"registers no clients: set a clientId": {
			metadataPath, signintest.Object{"registration_endpoint": nil},
		},
		"answered 503": {"/resource.json", signintest.Object{"status": 503}},
		`register a client: the provider answered "Forbidden"`: {"/register", signintest.Object{"status": 403}},
	} {
		r := newRig(t, nil)
		r.edit(test.path, test.members)
		assert.ErrorContains(t, r.process().SignIn(t.Context(), r), want)
		assert.Empty(t, r.Seen("authorize"), want)
	}
}

func TestAResourceCoversOnlyThePathsBelowIt(t *testing.T) {
	for path, covers := range map[string]bool{"": true, "/mcp": true, "/mcp/": true, "/m": false, "/mcp/more": false} {
		r := newRig(t, nil)
		r.address += "?project=1"
		r.edit("/resource.json", signintest.Object{"resource": r.URL + path})
		_, err := r.process().discovery.discover(t.Context())
		assert.Equal(t, covers, err == nil, path)
	}
}

func TestARemoteServerMayNotPointAtThisMachine(t *testing.T) {
	r := newRig(t, &servers.OAuth{})
	r.address = "https://mcp.invalid/mcp"
	assert.ErrorContains(t, r.process().discovery.checkAddress(r.URL+"/token"), "may not point at this machine")
	r.config.Issuer = r.URL
	assert.NoError(t, r.process().discovery.checkAddress(r.URL+"/token"))
}

func TestAnAnswerForAnotherSignInIsRefused(t *testing.T) {
	for want, edit := range map[string][2]string{
		"state does not match":     {"state=", "state=x"},
		`from the issuer "xhttp:`:  {"iss=", "iss=x"},
		`from the issuer "", not `: {"iss=", "other="},
	} {
		r := newRig(t, nil)
		r.alter = func(address string) string { return strings.Replace(address, edit[0], edit[1], 1) }
		assert.ErrorContains(t, r.process().SignIn(t.Context(), r), want)
		assert.Empty(t, r.Seen("authorization_code"))
		assert.Empty(t, r.keyring.entries)
	}
}

func TestTheConfigurationOverridesAWrongAuthorizationServer(t *testing.T) {
	for _, configure := range []func(string) servers.OAuth{
		func(base string) servers.OAuth { return servers.OAuth{Issuer: base + "/"} },
		func(base string) servers.OAuth { return servers.OAuth{MetadataURL: base + metadataPath} },
	} {
		r := newRig(t, nil)
		r.config = new(configure(r.URL))
		r.edit("/resource.json", signintest.Object{"authorization_servers": []string{r.URL + "/wrong"}})
		assert.NoError(t, r.call(r.signedIn(), "read"))
	}
}

func TestAnOpenServerHasNoSignInAndNeedsNoKeyring(t *testing.T) {
	open := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("allowed to read"))
	}))
	defer open.Close()
	r := newRig(t, nil)
	r.address = open.URL
	assert.ErrorContains(t, r.process().SignIn(t.Context(), r), "neither asks for a sign-in nor offers one")
	r.keyring.before = func(string) error {
		t.Error("the keyring was asked")
		return nil
	}
	assert.NoError(t, r.call(r.process(), "read"))
}

func TestTheChoiceOfAClient(t *testing.T) {
	const document = "https://me.invalid/client.json"
	for _, test := range []struct {
		config          servers.OAuth
		takesDocuments  bool
		client, refusal string
	}{
		{config: servers.OAuth{ClientID: "mine", ClientMetadataURL: document}, takesDocuments: true, client: "mine"},
		{config: servers.OAuth{ClientMetadataURL: document}, takesDocuments: true, client: document},
		{config: servers.OAuth{ClientMetadataURL: document}},
		{config: servers.OAuth{ClientMetadataURL: document, Registration: "dcr"}, takesDocuments: true},
		{config: servers.OAuth{
			ClientMetadataURL: document, Registration: "cimd",
		}, refusal: "takes no client ID metadata documents"},
		{config: servers.OAuth{Registration: "cimd"}, takesDocuments: true, refusal: "needs a clientMetadataUrl"},
	} {
		r := newRig(t, &test.config)
		r.edit(metadataPath, signintest.Object{"client_id_metadata_document_supported": test.takesDocuments})
		err := r.process().SignIn(t.Context(), r)
		if test.refusal != "" {
			assert.ErrorContains(t, err, test.refusal)
			continue
		}
		require.NoError(t, err)
		assert.Equal(t, test.client == "", len(r.Seen("register")) == 1)
		assert.Contains(t, r.Seen("authorize")[0].Get("client_id"), test.client)
	}
}

func TestTheCallbackPortIsBoundOnlyDuringASignIn(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	number := taken.Addr().(*net.TCPAddr).Port
	port := strconv.Itoa(number)
	loopback := "http://127.0.0.1:" + port
	onLocalhost := &servers.OAuth{CallbackURL: "http://localhost/back", CallbackPort: number}
	registered := &servers.OAuth{ClientID: "mine", RedirectURI: loopback + "/x"}
	pinned := map[*rig]string{
		newRig(t, &servers.OAuth{CallbackPort: number}): loopback + "/callback",
		newRig(t, onLocalhost):                          "http://localhost:" + port + "/back",
		newRig(t, registered):                           loopback + "/x",
	}
	byVariable := newRig(t, nil)
	byVariable.env = environ.Env{"MCP_OAUTH_CALLBACK_PORT=" + port}
	pinned[byVariable] = loopback + "/callback"
	for r := range pinned {
		assert.ErrorIs(t, r.call(r.process(), "read"), ErrNeeded)
		assert.ErrorContains(t, r.process().SignIn(t.Context(), r), "free the port")
	}
	taken.Close()
	for r, redirect := range pinned {
		r.signedIn()
		assert.Equal(t, redirect, r.Seen("authorize")[0].Get("redirect_uri"))
	}
	byVariable.env = environ.Env{"MCP_OAUTH_CALLBACK_PORT=http"}
	assert.ErrorContains(t, byVariable.process().SignIn(t.Context(), byVariable),
		"MCP_OAUTH_CALLBACK_PORT must be a number")
}

func TestAConfiguredClientLeavesTheUsualPortIfItIsTaken(t *testing.T) {
	if taken, err := net.Listen("tcp", "127.0.0.1:"+usualPort); err == nil {
		defer taken.Close()
	}
	r := newRig(t, &servers.OAuth{ClientID: "mine"})
	r.signedIn()
	redirect, err := url.Parse(r.Seen("authorize")[0].Get("redirect_uri"))
	require.NoError(t, err)
	assert.NotContains(t, []string{"", "0", usualPort}, redirect.Port())
}

func TestMoreScopeIsAskedForWithTheOld(t *testing.T) {
	for _, sameProcess := range []bool{true, false} {
		r := newRig(t, nil)
		a := r.signedIn()
		err := r.call(a, "write")
		require.ErrorIs(t, err, ErrNeeded)
		assert.ErrorContains(t, err, `more scope ("write")`)
		require.NoError(t, r.call(a, "read"))
		if !sameProcess {
			a = r.process()
		}
		require.NoError(t, a.SignIn(t.Context(), r))
		assert.Equal(t, "read write", r.Seen("authorize")[1].Get("scope"))
		assert.NoError(t, r.call(a, "write"))
		assert.Empty(t, r.Seen("refresh_token"))
	}
}

func TestASecondSignInKeepsTheGrantedScopeUnlessOneIsConfigured(t *testing.T) {
	r := newRig(t, &servers.OAuth{ClientID: "mine"})
	a := r.signedIn()
	r.Revoke("access")
	require.ErrorIs(t, r.call(a, "write"), ErrNeeded)
	require.NoError(t, a.SignIn(t.Context(), r))
	assert.Equal(t, "read write", r.Seen("authorize")[1].Get("scope"))
	r.config.Scope = "write"
	r.signedIn()
	assert.Equal(t, "write", r.Seen("authorize")[2].Get("scope"))
}

func TestOptionalFieldsOfATokenMayBeEmpty(t *testing.T) {
	for _, empty := range []any{nil, ""} {
		r := newRig(t, nil)
		r.edit("/token", signintest.Object{
			"refresh_token": empty, "scope": empty, "expires_in": empty, "token_type": empty, "id_token": empty,
		})
		assert.NoError(t, r.call(r.signedIn(), "read"))
		assert.Equal(t, tokens{Access: r.Seen("mcp")[0].Get("token"), Scope: "read", Issuer: r.URL}, r.stored().Tokens)
	}
	for _, lifetime := range []any{"3600", 3599.5} {
		r := newRig(t, nil)
		r.edit("/token", signintest.Object{"expires_in": lifetime})
		r.signedIn()
		assert.Positive(t, r.stored().Tokens.ExpiresAt)
	}
}

func TestAnUnusableKeyringIsFoundBeforeTheBrowserOpens(t *testing.T) {
	for _, failing := range []string{"get", "set"} {
		r := newRig(t, nil)
		r.keyring.before = func(verb string) error { return map[string]error{failing: errors.New("locked")}[verb] }
		assert.ErrorContains(t, r.process().SignIn(t.Context(), r), "the system keyring is unavailable or locked")
		assert.Empty(t, r.Seen("authorize"))
	}
}

func TestAKeyringThatHangsDoesNotHoldItsCaller(t *testing.T) {
	r := newRig(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	answered := make(chan struct{})
	r.keyring.before = func(string) error {
		cancel()
		<-answered
		return nil
	}
	a := r.process()
	assert.ErrorIs(t, r.callWithin(ctx, a, "read"), context.Canceled)
	close(answered)
	a.Settle(t.Context())
}
