// Package signin gets, keeps and renews the OAuth tokens of MCP servers. They are stored in the system's keyring alone.
package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/environ"
)

// ErrNeeded says that a person has to sign in. An error that wraps it may say why.
var ErrNeeded = errors.New("needs a sign-in")

const (
	lockPatience = 2 * time.Minute
	lockRetry    = 20 * time.Millisecond
)

// Options describe an account.
type Options struct {
	Server *servers.Server
	// URL is the server's, expanded.
	URL               string
	HTTP              *http.Client
	Env               environ.Env
	WorkDir, AgentDir string
}

// Account is the sign-in to one server. It is safe for concurrent use.
type Account struct {
	opts   Options
	config *servers.OAuth
	vault  vault
	// changing is held while the tokens change, and signingIn while a person is at it.
	changing, signingIn turn
	signIns             atomic.Int64

	mu sync.Mutex
	// held is the zero value until the keyring is read. An unattended grant keeps its tokens only here.
	held       tokens
	challenged *challenge
}

// New does no I/O.
func New(opts Options) *Account {
	a := &Account{
		opts: opts, config: opts.Server.OAuth, vault: newVault(opts.Server.Name),
		changing: make(turn, 1), signingIn: make(turn, 1),
	}
	if a.config == nil {
		a.config = new(servers.OAuth)
	}
	return a
}

// SignOut deletes what the keyring holds under the server's name.
func (a *Account) SignOut(ctx context.Context) (existed bool, err error) {
	return exclusively(ctx, a, func(context.Context) (bool, error) {
		a.mu.Lock()
		a.held, a.challenged = tokens{}, nil
		a.mu.Unlock()
		return a.vault.remove()
	})
}

// Settle waits for a renewal that outlived its request, so that the process does not end before the token is saved.
func (a *Account) Settle(ctx context.Context) {
	if a.changing.take(ctx) == nil {
		a.changing.release()
	}
}

func (a *Account) hold(t tokens) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.held = t
}

func (a *Account) holding() tokens {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.held
}

// stored returns the keyring's record, unless that was made for another URL.
func (a *Account) stored() (record, error) {
	r, err := a.vault.load()
	if r.ServerURL != a.opts.URL {
		r = record{ServerURL: a.opts.URL}
	}
	return r, err
}

// exclusively runs a job under a lock that all processes share. A caller whose context ends returns at once, but a
// job that has begun runs on: the provider may have spent the refresh token, so its answer has to be saved.
func exclusively[T any](ctx context.Context, a *Account, job func(context.Context) (T, error)) (none T, _ error) {
	if err := a.changing.take(ctx); err != nil {
		return none, err
	}
	return abandonable(ctx, func() (T, error) {
		defer a.changing.release()
		unlock, err := a.lock(ctx)
		if err != nil {
			return none, err
		}
		defer unlock()
		return job(context.WithoutCancel(ctx))
	})
}

func (a *Account) lock(ctx context.Context) (unlock func(), _ error) {
	dir := filepath.Join(a.opts.AgentDir, "archimedes", "mcp-locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("lock the sign-in: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(dir, a.vault.account))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock the sign-in: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// abandonable waits for a job until ctx ends.
func abandonable[T any](ctx context.Context, job func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = job()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// turn is a mutex for which one can stop waiting.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t turn) release() { <-t }
