package oauth_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"archimedes/internal/provider/oauth"
	"archimedes/internal/provider/oauth/oauthtest"
	"archimedes/internal/sys/jsonx"
)

// person opens each page with browse, and pastes what that returns, if anything.
type person struct {
	browse func(page string) string
	paste  string
	code   string
}

func (p *person) ShowURL(page string)     { p.paste = p.browse(page) }
func (p *person) ShowCode(_, code string) { p.code = code }

func (p *person) AskText(ctx context.Context, _ string) (string, error) {
	if p.paste != "" {
		return p.paste, nil
	}
	<-ctx.Done()
	return "", ctx.Err()
}

func withParam(t *testing.T, address, name, value string) string {
	u, err := url.Parse(address)
	require.NoError(t, err)
	query := u.Query()
	query.Set(name, value)
	u.RawQuery = query.Encode()
	return u.String()
}

func TestBrowserLoginOutlastsStrayRequestsAndThenFreesItsPort(t *testing.T) {
	server := oauthtest.New(t)
	var back *url.URL
	token, err := server.SignIn().BrowserLogin(t.Context(), server.Client(), &person{browse: func(page string) string {
		address := server.Approve(t, page)
		back, _ = url.Parse(address)
		assert.Equal(t, http.StatusNotFound, oauthtest.Visit(t, "http://"+back.Host+"/favicon.ico"))
		assert.Equal(t, http.StatusBadRequest,
			oauthtest.Visit(t, withParam(t, withParam(t, address, "state", "old"), "code", "other")))
		assert.Equal(t, http.StatusOK, oauthtest.Visit(t, address))
		return ""
	}})
	require.NoError(t, err)
	assert.Equal(t, "access-1", token.AccessToken)
	listener, err := net.Listen("tcp", back.Host)
	require.NoError(t, err)
	listener.Close()
}

func TestBrowserLoginByPasting(t *testing.T) {
	for name, test := range map[string]struct {
		edit    func(address string) string
		refusal string
	}{
		"the address":  {edit: func(a string) string { return " " + a + "#_\r" }},
		"its query":    {edit: func(a string) string { return a[strings.Index(a, "?")+1:] }},
		"the code":     {edit: func(a string) string { u, _ := url.Parse(a); return u.Query().Get("code") }},
		"other state":  {func(a string) string { return withParam(t, a, "state", "x") }, "state does not match"},
		"other issuer": {func(a string) string { return withParam(t, a, "iss", "elsewhere") }, `issuer "elsewhere"`},
		"a denial":     {func(a string) string { return withParam(t, a, "error", "denied\x1b[2J") }, `"denied\x1b[2J"`},
		"a wrong code": {func(string) string { return "guess" }, "invalid_grant"},
	} {
		t.Run(name, func(t *testing.T) {
			server := oauthtest.New(t)
			token, err := server.SignIn().BrowserLogin(t.Context(), server.Client(),
				&person{browse: func(page string) string { return test.edit(server.Approve(t, page)) }})
			if test.refusal != "" {
				require.ErrorContains(t, err, test.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, "refresh-1", token.RefreshToken)
		})
	}
}

func TestBrowserLoginEndsWithItsContext(t *testing.T) {
	server := oauthtest.New(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := server.SignIn().BrowserLogin(ctx, server.Client(),
		&person{browse: func(string) string { cancel(); return "" }})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAPinnedPortThatIsTakenFailsBeforeAnyPageOpens(t *testing.T) {
	server := oauthtest.New(t)
	client := server.SignIn()
	client.RedirectURI = server.URL + "/back"
	_, err := client.BrowserLogin(t.Context(), server.Client(),
		&person{browse: func(string) string { t.Error("opened"); return "x" }})
	assert.ErrorContains(t, err, "free the port")
}

func TestDeviceLoginPollsUntilTheCodeIsEntered(t *testing.T) {
	t.Parallel()
	server, user := oauthtest.New(t), new(person)
	token, err := server.SignIn().DeviceLogin(t.Context(), server.Client(), user)
	require.NoError(t, err)
	assert.Equal(t, oauthtest.UserCode, user.code)
	assert.Equal(t, "access-1", token.AccessToken)
}

func TestDeviceLoginShowsOnlyWebPagesAndPlainCodes(t *testing.T) {
	for page, code := range map[string]string{"file:///sign-in.html": "ABCD", "https://sign-in.invalid": "AB\x1b[2J"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(jsonx.MustMarshal(map[string]string{
				"device_code": "d", "user_code": code, "verification_uri": page,
			}))
		}))
		t.Cleanup(server.Close)
		user := new(person)
		_, err := (&oauth.Client{ID: "c", DeviceURL: server.URL, TokenURL: server.URL}).DeviceLogin(t.Context(),
			server.Client(), user)
		require.ErrorContains(t, err, "refusing")
		assert.Empty(t, user.code)
	}
}

func TestValidateRefusesUnsafeAddresses(t *testing.T) {
	for want, edit := range map[string]func(*oauth.Client){
		"needs clientId":   func(c *oauth.Client) { c.ID = "" },
		"file:///sign-in":  func(c *oauth.Client) { c.AuthorizationURL = "file:///sign-in" },
		"http://a.invalid": func(c *oauth.Client) { c.TokenURL = "http://a.invalid" },
		"redirectUri":      func(c *oauth.Client) { c.RedirectURI = "http://0.0.0.0:80/back" },
	} {
		client := &oauth.Client{ID: "c", AuthorizationURL: "https://a.invalid", TokenURL: "http://localhost:1/token"}
		require.NoError(t, client.Validate())
		edit(client)
		assert.ErrorContains(t, client.Validate(), want)
	}
}

// inProcess answers requests without a network.
type inProcess http.HandlerFunc

func (handle inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	handle(recorder, req)
	return recorder.Result(), nil
}

func TestOpenRouterTradesTheCodeForAKey(t *testing.T) {
	var challenge string
	openRouter := &http.Client{Transport: inProcess(func(w http.ResponseWriter, req *http.Request) {
		var sent map[string]string
		body, _ := io.ReadAll(req.Body)
		assert.NoError(t, jsonx.Unmarshal(body, &sent))
		assert.Equal(t, "POST https://openrouter.ai/api/v1/auth/keys", req.Method+" "+req.URL.String())
		if sent["code"] != "right" || oauth2.S256ChallengeFromVerifier(sent["code_verifier"]) != challenge {
			http.Error(w, `{"error":{"message":"Invalid code"}}`, http.StatusForbidden)
			return
		}
		_, _ = io.WriteString(w, `{"key":"sk-or-1"}`)
	})}
	login := func(code string) (*oauth2.Token, error) {
		return oauth.OpenRouterLogin(t.Context(), openRouter, &person{browse: func(page string) string {
			u, _ := url.Parse(page)
			challenge = u.Query().Get("code_challenge")
			back := u.Query().Get("callback_url")
			assert.Equal(t, http.StatusNotFound, oauthtest.Visit(t, back[:strings.LastIndex(back, "/")]+"?code=stray"))
			assert.Equal(t, http.StatusOK, oauthtest.Visit(t, back+"?code="+code))
			return ""
		}})
	}
	token, err := login("right")
	require.NoError(t, err)
	assert.Equal(t, "sk-or-1", token.AccessToken)
	_, err = login("wrong")
	assert.ErrorContains(t, err, "Invalid code")
}
