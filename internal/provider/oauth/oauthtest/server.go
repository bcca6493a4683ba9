// Package oauthtest is a strict OAuth server on loopback: it checks PKCE, and its codes and refresh tokens work once.
package oauthtest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"archimedes/internal/provider/oauth"
	"archimedes/internal/sys/jsonx"
)

// What the server knows its one client and its device grant by.
const (
	ClientID = "test-client"
	UserCode = "WDJB-MJHT"
)

// Server approves every sign-in. Its nth tokens are access-n and refresh-n, and it starts out having issued refresh-0.
type Server struct {
	*httptest.Server
	// BeforeToken, if set before the first request, sees each token request and may answer it by returning true.
	BeforeToken func(http.ResponseWriter) bool

	mu        sync.Mutex
	grants    map[string]url.Values
	issued    int
	refreshes int
	polls     int
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{grants: map[string]url.Values{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /authorize", s.authorize)
	mux.HandleFunc("POST /device", s.device)
	mux.HandleFunc("POST /token", s.token)
	s.Server = httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

// SignIn returns the client to put in models.json.
func (s *Server) SignIn() *oauth.Client {
	return &oauth.Client{
		ID: ClientID, Scopes: []string{"models"}, Issuer: s.URL,
		AuthorizationURL: s.URL + "/authorize", DeviceURL: s.URL + "/device", TokenURL: s.URL + "/token",
	}
}

// Refreshes counts the attempts to use a refresh token.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refreshes
}

// Approve opens the sign-in page and returns the address that it sends the browser to.
func (s *Server) Approve(t testing.TB, page string) string {
	browser := *s.Client()
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := browser.Get(page)
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusFound, resp.StatusCode)
	return resp.Header.Get("Location")
}

// Visit opens an address as a browser would, and returns the status.
func Visit(t testing.TB, address string) int {
	resp, err := http.Get(address)
	require.NoError(t, err)
	defer resp.Body.Close()
	_, err = io.ReadAll(resp.Body)
	require.NoError(t, err)
	return resp.StatusCode
}

func (s *Server) authorize(w http.ResponseWriter, req *http.Request) {
	query := req.URL.Query()
	if query.Get("client_id") != ClientID || query.Get("response_type") != "code" || query.Get("scope") != "models" ||
		query.Get("code_challenge_method") != "S256" || query.Get("state") == "" {
		refuse(w, "invalid_request")
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	code := rand.Text()
	s.grants[code] = query
	answer := url.Values{"code": {code}, "state": {query.Get("state")}, "iss": {s.URL}}
	http.Redirect(w, req, query.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (s *Server) device(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, map[string]any{
		"device_code": "device", "user_code": UserCode, "verification_uri": s.URL + "/activate", "interval": 1,
		"expires_in": 60,
	})
}

func (s *Server) token(w http.ResponseWriter, req *http.Request) {
	if s.BeforeToken != nil && s.BeforeToken(w) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var valid bool
	switch req.FormValue("grant_type") {
	case "authorization_code":
		grant := s.grants[req.FormValue("code")]
		delete(s.grants, req.FormValue("code"))
		valid = grant.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(req.FormValue("code_verifier")) &&
			grant.Get("redirect_uri") == req.FormValue("redirect_uri")
	case "refresh_token":
		s.refreshes++
		valid = req.FormValue("refresh_token") == fmt.Sprint("refresh-", s.issued)
	case "urn:ietf:params:oauth:grant-type:device_code":
		s.polls++
		if s.polls == 1 {
			refuse(w, "authorization_pending")
			return
		}
		valid = req.FormValue("device_code") == "device"
	}
	if !valid || req.FormValue("client_id") != ClientID {
		refuse(w, "invalid_grant")
		return
	}
	s.issued++
	reply(w, http.StatusOK, map[string]any{
		"access_token": fmt.Sprint("access-", s.issued), "refresh_token": fmt.Sprint("refresh-", s.issued),
		"token_type": "Bearer", "expires_in": 3600,
	})
}

func refuse(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, map[string]any{"error": code})
}

func reply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(jsonx.MustMarshal(body))
}
