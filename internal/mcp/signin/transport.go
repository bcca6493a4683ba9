package signin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// maxSends allows for a request without a token, one with the stored token, and one with a renewed token.
const maxSends = 3

// Transport adds the token to requests for the server, and renews it. It never opens a browser: where a person is
// needed, it returns an error that wraps ErrNeeded. Unless OAuth is configured, it leaves the keyring alone until the
// server asks for a token.
func (a *Account) Transport(base http.RoundTripper) http.RoundTripper { return transport{a, base} }

type transport struct {
	*Account
	base http.RoundTripper
}

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	// An SSE server chooses the address for messages, and a redirect may lead anywhere.
	if origin(req.URL.String()) != origin(t.opts.URL) {
		return t.base.RoundTrip(req)
	}
	ctx, body := req.Context(), req.Body
	token, err := t.current(ctx)
	if err != nil && body != nil {
		body.Close()
	}
	for sends := 1; err == nil; sends++ {
		attempt := req.Clone(ctx)
		attempt.Body = body
		if token.access != "" {
			attempt.Header.Set("Authorization", "Bearer "+token.access)
		}
		var resp *http.Response
		resp, err = t.base.RoundTrip(attempt)
		if err != nil {
			break
		}
		refused := challengeOf(resp)
		if refused == nil {
			return resp, nil
		}
		resp.Body.Close()
		t.discovery.remember(refused)
		if sends == maxSends || token.fresh && !refused.moreScope {
			return nil, t.refusal(refused)
		}
		token, err = t.renew(ctx, token.access, refused)
		if err == nil {
			body, err = bodyAgain(req)
		}
	}
	return nil, err
}

func bodyAgain(req *http.Request) (io.ReadCloser, error) {
	switch {
	case req.Body == nil || req.Body == http.NoBody:
		return req.Body, nil
	case req.GetBody == nil:
		return nil, errors.New("the request cannot be sent again with a new token")
	}
	return req.GetBody()
}

// current returns the token to begin with, which may be none.
func (a *Account) current(ctx context.Context) (bearer, error) {
	held := a.store.holding()
	if held.usable() || held.Access == "" && (a.opts.Server.OAuth == nil || a.config.Unattended()) {
		return bearer{access: held.Access}, nil
	}
	return a.renew(ctx, "", nil)
}

// refusal explains a challenge that no token within reach meets.
func (a *Account) refusal(refused *challenge) error {
	reason := "the server does not accept the token"
	if refused.moreScope {
		reason = fmt.Sprintf("the server asks for more scope (%.200q)", refused.scope)
	}
	if a.config.Unattended() {
		return errors.New(reason)
	}
	return fmt.Errorf("%w: %s", ErrNeeded, reason)
}
