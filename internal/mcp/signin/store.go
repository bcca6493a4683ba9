package signin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"archimedes/internal/sys/tasks"
)

const (
	lockPatience = 2 * time.Minute
	lockRetry    = 20 * time.Millisecond
)

// tokenStore has one server's tokens, in memory and in the keyring.
type tokenStore struct {
	vault              vault
	serverURL, lockDir string
	// changing is held while the tokens change.
	changing semaphore

	mu sync.Mutex
	// held is the zero value until the keyring is read. An unattended grant keeps its tokens only here.
	held tokens
}

func newTokenStore(opts Options) *tokenStore {
	return &tokenStore{
		vault: newVault(opts.Server.Name), serverURL: opts.URL,
		lockDir: filepath.Join(opts.AgentDir, "archimedes", "mcp-locks"), changing: make(semaphore, 1),
	}
}

func (s *tokenStore) hold(t tokens) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = t
}

func (s *tokenStore) holding() tokens {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.held
}

// stored returns the keyring's record, unless that was made for another URL.
func (s *tokenStore) stored() (record, error) {
	r, err := s.vault.load()
	if r.ServerURL != s.serverURL {
		r = record{ServerURL: s.serverURL}
	}
	return r, err
}

// exclusively runs a job under a lock that all processes share. A caller whose context ends returns at once, but a
// job that has begun runs on: the provider may have spent the refresh token, so its answer has to be saved.
func exclusively[T any](ctx context.Context, s *tokenStore, job func(context.Context) (T, error)) (none T, _ error) {
	if err := s.changing.take(ctx); err != nil {
		return none, err
	}
	return tasks.Await(ctx, func() (T, error) {
		defer s.changing.release()
		unlock, err := s.lock(ctx)
		if err != nil {
			return none, err
		}
		defer unlock()
		return job(context.WithoutCancel(ctx))
	})
}

func (s *tokenStore) lock(ctx context.Context) (unlock func(), _ error) {
	if err := os.MkdirAll(s.lockDir, 0o700); err != nil {
		return nil, fmt.Errorf("lock the sign-in: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(filepath.Join(s.lockDir, s.vault.account))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock the sign-in: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// semaphore is a mutex for which one can stop waiting.
type semaphore chan struct{}

func (s semaphore) take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s semaphore) release() { <-s }
