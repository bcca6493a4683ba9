package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/oauth2"

	"archimedes/internal/provider/auth"
	"archimedes/internal/provider/oauth"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
)

const (
	// renewalMargin is how long before its end a token is renewed.
	renewalMargin = time.Minute
	// refreshTimeout keeps the lock for well under the 30 s that Pi waits for it.
	refreshTimeout = 15 * time.Second
	// renewingVariable stops an endless chain where "pi" is another name for this program.
	renewingVariable = "ARCHIMEDES_RENEWING"
)

// accepts reports whether a stored sign-in can be used here. Pi's Claude sign-in cannot: it works only in requests
// that pose as another product. Nor can those of Pi's extensions, whose code is what makes a key of them.
func (p *provider) accepts(entry *auth.Entry) bool {
	return entry.IssuedTo != "" || p.ID == "openrouter" || p.piRenews()
}

func (p *provider) piRenews() bool {
	switch p.ID {
	case "openai-codex", "github-copilot", "openai", "xai", "kimi-coding", "meta":
		return true
	}
	return false
}

// token returns an access token that is valid for the span.
func (f *fetcher) token(ctx context.Context, p *provider, entry *auth.Entry, span time.Duration) (string, error) {
	margin := max(span, renewalMargin)
	if entry.ValidFor(margin) {
		return entry.Access, nil
	}
	token, err := f.share(ctx, p.ID, func(ctx context.Context) (string, error) {
		switch {
		case p.entry.SignIn != nil && entry.IssuedTo == p.entry.SignIn.ID:
			return f.refresh(ctx, p, entry)
		case entry.IssuedTo == "" && p.piRenews():
			return f.renewThroughPi(ctx, p, margin)
		}
		return "", p.expired(errors.New("models.json has no signIn for its client"))
	})
	if err != nil && entry.ValidFor(span) {
		return entry.Access, nil // renewal was early, and the next request tries again
	}
	return token, err
}

// refresh spends the refresh token under the lock, unless another caller or process has replaced stale.
func (f *fetcher) refresh(ctx context.Context, p *provider, stale *auth.Entry) (access string, err error) {
	err = f.store.Update(ctx, p.ID, func(entry *auth.Entry) (*auth.Entry, error) {
		switch {
		case entry == nil || entry.IssuedTo != stale.IssuedTo:
			return nil, p.expired(errors.New("it was removed meanwhile"))
		case (entry.Access != stale.Access || entry.Expires != stale.Expires) && entry.ValidFor(0):
			access = entry.Access
			return nil, nil
		case entry.Refresh == nil || *entry.Refresh == "":
			return nil, p.expired(errors.New("it came without a refresh token"))
		}
		// Once it is sent, the old token may be spent, so the answer must be awaited.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
		defer cancel()
		token, err := p.entry.SignIn.Refresh(ctx, f.opts.HTTP, *entry.Refresh)
		if refusal, ok := errors.AsType[*oauth.Refusal](err); ok && !oauth.IsOutage(refusal.Status) {
			return nil, p.expired(err)
		}
		if err != nil {
			return nil, p.tryLater(err)
		}
		access = token.AccessToken
		return withToken(entry, token), nil
	})
	if _, classified := errors.AsType[*llm.Error](err); err != nil && !classified {
		return "", unauthorized(fmt.Errorf("could not renew the sign-in to %s: %w", p.ID, err))
	}
	return access, err
}

func withToken(entry *auth.Entry, token *oauth2.Token) *auth.Entry {
	entry.Type = auth.OAuth
	entry.Access, entry.Refresh = token.AccessToken, &token.RefreshToken
	entry.Expires = auth.Never
	if !token.Expiry.IsZero() {
		entry.Expires = float64(token.Expiry.UnixMilli())
	}
	return entry
}

// renewThroughPi leaves the refresh to Pi, whose client the token belongs to. Pi takes the lock and saves the token.
func (f *fetcher) renewThroughPi(ctx context.Context, p *provider, margin time.Duration) (string, error) {
	if entry := f.store.Read().Entries[p.ID]; entry != nil && entry.ValidFor(margin) {
		return entry.Access, nil
	}
	ctx = context.WithoutCancel(ctx) // killing Pi in mid-refresh could lose the token
	env := f.opts.Env.With("PI_CODING_AGENT_DIR", f.opts.AgentDir).With(renewingVariable, "1")
	_, noPi := shell.Output(ctx, env, f.opts.AgentDir, "command -v pi")
	if noPi != nil || f.opts.Env.Get(renewingVariable) != "" {
		return "", unauthorized(fmt.Errorf("the sign-in to %s has expired, and only Pi can renew it: "+
			"put pi on PATH, or use %[1]s once in Pi", p.ID))
	}
	// The id is one of the few in piRenews, so it is safe in a script.
	script := fmt.Sprintf("pi auth print-bearer-token --provider %s --min-expiry %dms", p.ID, margin.Milliseconds())
	token, err := shell.Output(ctx, env, f.opts.AgentDir, script)
	f.store.Forget()
	// Pi's exit status does not tell a dead network from a dead token, so neither is retried.
	if err == nil && token != "" && oneLine(token) == nil {
		return token, nil
	}
	return "", unauthorized(fmt.Errorf("the sign-in to %s has expired, and Pi could not renew it (%w): "+
		"check the network, or run %s",
		p.ID, cmp.Or(err, errors.New("it printed no token")), p.piLoginCommand()))
}

func (p *provider) expired(cause error) error {
	return unauthorized(fmt.Errorf("the sign-in to %s has expired and cannot be renewed (%w): run %s", p.ID, cause,
		p.loginCommand()))
}

func (p *provider) tryLater(cause error) error {
	message := fmt.Sprintf("could not renew the sign-in to %s (%v): check the network and try again", p.ID, cause)
	return &llm.Error{Fault: llm.Transient, Message: message, Cause: cause}
}
