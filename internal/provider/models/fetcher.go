package models

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/expand"
	"archimedes/internal/sys/secret"
)

// fetcher turns credentials into keys: it runs their commands and renews their tokens.
type fetcher struct {
	opts  Options
	store *auth.Store
	// secrets learns of each key.
	secrets     secret.Set
	commandKeys sync.Map // provider and the !command of auth.json → its output

	flights  singleflight.Group
	inFlight sync.WaitGroup
	// life is the context of the jobs that outlast their callers.
	life context.Context
	end  context.CancelFunc
}

func newFetcher(opts Options, store *auth.Store) *fetcher {
	life, end := context.WithCancel(context.Background())
	return &fetcher{opts: opts, store: store, life: life, end: end}
}

func (f *fetcher) close() {
	f.end()
	f.inFlight.Wait()
}

// forget has a provider's command run again.
func (f *fetcher) forget(provider, command string) { f.commandKeys.Delete(provider + " " + command) }

// secret turns a credential into the key itself. A token is renewed unless it is valid for the span.
func (f *fetcher) secret(ctx context.Context, p *provider, found credential, span time.Duration) (string, error) {
	if found.signIn != nil {
		return f.token(ctx, p, found.signIn, span)
	}
	key, err := found.key, error(nil)
	switch {
	case found.command != "" && found.source == fromStore:
		key, err = f.runOnce(ctx, p, found)
	case found.command != "":
		key, err = expand.Value(ctx, found.env, f.opts.WorkDir, found.command)
	}
	if err = cmp.Or(err, oneLine(key)); err != nil {
		return "", unauthorized(p.badKey(found.source, err))
	}
	f.secrets.Add(found.source, key)
	return key, nil
}

// runOnce keeps a command's output for the life of the process, because a secret manager may ask for a fingerprint.
// A failure is not kept, so unlocking the manager is enough to recover.
func (f *fetcher) runOnce(ctx context.Context, p *provider, found credential) (string, error) {
	name := p.ID + " " + found.command
	return f.share(ctx, name, func(ctx context.Context) (string, error) {
		if key, ok := f.commandKeys.Load(name); ok {
			return key.(string), nil
		}
		key, err := expand.Value(ctx, found.env, f.opts.WorkDir, found.command)
		if err == nil {
			f.commandKeys.Store(name, key)
		}
		return key, err
	})
}

// share does a job once for all who want it at the same time. A caller may leave, but the job goes on.
func (f *fetcher) share(ctx context.Context, name string, job func(context.Context) (string, error)) (string, error) {
	var result any
	var err error
	done := make(chan struct{})
	f.inFlight.Go(func() {
		defer close(done)
		result, err, _ = f.flights.Do(name, func() (any, error) { return job(f.life) })
	})
	select {
	case <-done:
		return result.(string), err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
