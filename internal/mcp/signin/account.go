// Package signin gets, keeps and renews the OAuth tokens of MCP servers. They are stored in the system's keyring alone.
package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/environ"
)

// ErrNeeded says that a person has to sign in. An error that wraps it may say why.
var ErrNeeded = errors.New("needs a sign-in")

// Options describe an account.
type Options struct {
	Server *servers.Server
	// URL is the server's, expanded.
	URL               string
	HTTP              *http.Client
	Env               environ.Env
	WorkDir, AgentDir string
}

// settings are what the parts of an account share. config is never nil.
type settings struct {
	opts   Options
	config *servers.OAuth
	http   *requester
}

// Account is the sign-in to one server. It is safe for concurrent use.
type Account struct {
	settings
	discovery *discovery
	grants    *grants
	store     *tokenStore
	// signingIn is held while a person is at it.
	signingIn semaphore
	signIns   atomic.Int64
}

// New does no I/O.
func New(opts Options) *Account {
	shared := settings{opts, cmp.Or(opts.Server.OAuth, new(servers.OAuth)), &requester{opts.HTTP}}
	d := &discovery{settings: shared}
	return &Account{
		settings: shared, discovery: d, grants: &grants{shared, d},
		store: newTokenStore(opts), signingIn: make(semaphore, 1),
	}
}

// SignOut deletes what the keyring holds under the server's name.
func (a *Account) SignOut(ctx context.Context) (existed bool, err error) {
	return exclusively(ctx, a.store, func(context.Context) (bool, error) {
		a.store.hold(tokens{})
		a.discovery.forgetChallenge()
		return a.store.vault.remove()
	})
}

// Settle waits for a renewal that outlived its request, so that the process does not end before the token is saved.
func (a *Account) Settle(ctx context.Context) {
	if err := a.store.changing.take(ctx); err == nil {
		a.store.changing.release()
	}
}
