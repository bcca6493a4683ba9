// Package signin holds the OAuth credentials of MCP servers.
package signin

import (
	"context"
	"errors"
	"net/http"

	"archimedes/internal/environ"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/models/oauth"
)

// ErrNeeded says that a person has to sign in.
var ErrNeeded = errors.New("needs a sign-in")

// Options describe an account.
type Options struct {
	Server            *servers.Server
	URL               string
	HTTP              *http.Client
	Env               environ.Env
	WorkDir, AgentDir string
}

// Account is the sign-in to one server.
type Account struct{ opts Options }

// New does no I/O.
func New(opts Options) *Account { return &Account{opts} }

// Transport authorizes requests.
func (a *Account) Transport(base http.RoundTripper) http.RoundTripper { return base }

// SignIn signs in.
func (a *Account) SignIn(ctx context.Context, person oauth.Prompter) error { return errors.ErrUnsupported }

// SignOut forgets the credentials.
func (a *Account) SignOut(ctx context.Context) (existed bool, err error) { return false, errors.ErrUnsupported }

// OpenBrowser opens an address.
func OpenBrowser(env environ.Env, address string) {}
