// Package signintest is an MCP server on loopback with a strict OAuth server before it. That checks PKCE, the
// redirect and the resource, and its codes and refresh tokens work once.
package signintest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"archimedes/internal/sys/jsonx"
)

// Marker is in every token and secret that the server issues.
const Marker = "s3cr3t"

// Object is a JSON object.
type Object = map[string]any

// Server speaks streamable HTTP at /mcp and the legacy transport at /sse. Its tools "read" and "write" each need the
// scope of that name. It approves every sign-in.
type Server struct {
	*httptest.Server
	// Edit, if set, may change a reply of the OAuth server, or hold it up, before it is sent.
	Edit func(path string, reply Object)

	mu sync.Mutex
	// grants has the authorization request behind each code and token that is valid.
	grants map[string]url.Values
	seen   map[string][]url.Values
}

// New starts a server that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{grants: map[string]url.Values{}, seen: map[string][]url.Values{}}
	tools := mcp.NewServer(&mcp.Implementation{Name: "protected"}, nil)
	for _, name := range []string{"read", "write"} {
		mcp.AddTool(tools, &mcp.Tool{Name: name},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{
					Content: []mcp.Content{&mcp.TextContent{Text: "allowed to " + name}},
				}, nil, nil
			})
	}
	serve := func(*http.Request) *mcp.Server { return tools }
	mux := http.NewServeMux()
	mux.Handle("/mcp", s.guard(mcp.NewStreamableHTTPHandler(serve, &mcp.StreamableHTTPOptions{Stateless: true})))
	mux.Handle("/sse", s.guard(mcp.NewSSEHandler(serve, nil)))
	mux.HandleFunc("GET /authorize", s.authorize)
	mux.Handle("GET /resource.json", s.answer(func(*http.Request) Object {
		return Object{"resource": s.URL + "/", "authorization_servers": []string{s.URL}, "scopes_supported": []string{
			"read", "write",
		}}
	}))
	mux.Handle("GET /.well-known/oauth-authorization-server", s.answer(s.metadata))
	mux.Handle("POST /register", s.answer(s.register))
	mux.Handle("POST /token", s.answer(s.token))
	s.Server = httptest.NewServer(mux)
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// Seen returns the parameters of each request of a kind: "authorize", "register", a grant type, or "mcp" for those
// that were let in.
func (s *Server) Seen(kind string) []url.Values {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen[kind])
}

// Revoke voids the tokens of a kind, "access" or "refresh".
func (s *Server) Revoke(kind string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.grants, func(token string, _ url.Values) bool { return strings.HasPrefix(token, kind) })
}

// Approve returns the address to which the sign-in page sends the browser.
func (s *Server) Approve(page string) string {
	recorder := httptest.NewRecorder()
	s.authorize(recorder, httptest.NewRequest(http.MethodGet, page, nil))
	return recorder.Header().Get("Location")
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost && req.URL.RequestURI() == "/sse" {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		body, _ := io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
		needed := "read"
		if bytes.Contains(body, []byte(`"write"`)) {
			needed = "write"
		}
		challenge := fmt.Sprintf(`Bearer realm="", resource_metadata="%s/resource.json", scope=%q`, s.URL, needed)
		token := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
		s.mu.Lock()
		grant := s.grants[token]
		allowed := strings.HasPrefix(token, "access") && slices.Contains(strings.Fields(grant.Get("scope")), needed)
		if allowed {
			s.seen["mcp"] = append(s.seen["mcp"], url.Values{"token": {token}, "body": {string(body)}})
		}
		s.mu.Unlock()
		switch {
		case allowed:
			next.ServeHTTP(w, req)
		case grant == nil:
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.Header().Set("WWW-Authenticate", challenge+`, error="insufficient_scope"`)
			w.WriteHeader(http.StatusForbidden)
		}
	})
}

// answer sends a reply with the status that its member "status" names, or that follows from its "error".
func (s *Server) answer(compose func(*http.Request) Object) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		s.mu.Lock()
		reply := compose(req)
		s.mu.Unlock()
		if s.Edit != nil {
			s.Edit(req.URL.Path, reply)
		}
		w.Header().Set("Content-Type", "application/json")
		if status, ok := reply["status"].(int); ok {
			w.WriteHeader(status)
		} else if reply["error"] != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		_, _ = w.Write(jsonx.MustMarshal(reply))
	})
}

func (s *Server) metadata(*http.Request) Object {
	return Object{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
		"registration_endpoint": s.URL + "/register", "code_challenge_methods_supported": []string{"S256"},
		"authorization_response_iss_parameter_supported": true,
	}
}

func (s *Server) register(req *http.Request) Object {
	body, _ := io.ReadAll(req.Body)
	s.seen["register"] = append(s.seen["register"], url.Values{"body": {string(body)}})
	return Object{"client_id": rand.Text(), "client_secret": "client-" +
		Marker, "token_endpoint_auth_method": "client_secret_post"}
}

func (s *Server) authorize(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := req.URL.Query()
	s.seen["authorize"] = append(s.seen["authorize"], query)
	answer := url.Values{"code": {s.issue("code", query)}, "state": {query.Get("state")}, "iss": {s.URL}}
	http.Redirect(w, req, query.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (s *Server) issue(kind string, grant url.Values) string {
	token := kind + "-" + Marker + "-" + rand.Text()
	s.grants[token] = grant
	return token
}

func (s *Server) token(req *http.Request) Object {
	_ = req.ParseForm()
	form, kind := req.PostForm, req.PostFormValue("grant_type")
	if id, secret, ok := req.BasicAuth(); ok {
		id, _ = url.QueryUnescape(id)
		secret, _ = url.QueryUnescape(secret)
		form.Set("client_id", id)
		form.Set("basic_secret", secret)
	}
	s.seen[kind] = append(s.seen[kind], form)
	spent := form.Get("code") + form.Get("refresh_token")
	grant := s.grants[spent]
	delete(s.grants, spent)
	if kind == "client_credentials" {
		grant = form
	}
	switch {
	case grant == nil || grant.Get("client_id") != form.Get("client_id"):
		return Object{"error": "invalid_grant"}
	case form.Get("resource") != s.URL+"/" || grant.Get("resource") != s.URL+"/":
		return Object{"error": "invalid_target"}
	case kind == "authorization_code" && (grant.Get("redirect_uri") != form.Get("redirect_uri") ||
		grant.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(form.Get("code_verifier"))):
		return Object{"error": "invalid_request"}
	}
	return Object{"access_token": s.issue("access", grant), "refresh_token": s.issue("refresh",
		grant), "token_type": "Bearer", "expires_in": 3600}
}
