package mcp

import (
	"context"
	"errors"
	"io"

	"archimedes/internal/mcp/signin"
	"archimedes/internal/sys/environ"
	"archimedes/plugin"
	"archimedes/protocol"
)

var errSignInCancelled = errors.New("the sign-in was cancelled")

// signIn is one that is under way.
type signIn struct {
	cancel context.CancelCauseFunc
	over   chan struct{}
	err    error
}

// signIn runs a sign-in, or waits for the one that is under way.
func (r *roster) signIn(ctx context.Context, host plugin.Host, m member) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.mu.Lock()
	other, own := r.signIns[m.Name], &signIn{cancel: cancel, over: make(chan struct{})}
	if other == nil {
		r.signIns[m.Name] = own
	}
	r.mu.Unlock()
	if other != nil {
		select {
		case <-other.over:
			return other.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() {
		r.mu.Lock()
		delete(r.signIns, m.Name)
		r.mu.Unlock()
		close(own.over)
		r.refresh()
	}()
	r.refresh()
	own.err = m.live.SignIn(ctx, &visitor{host: host, env: r.place.Env, server: m.Name})
	if own.err != nil && (ctx.Err() != nil || errors.Is(own.err, plugin.ErrDismissed)) {
		own.err = errSignInCancelled
	}
	return own.err
}

func (r *roster) cancelSignIn(m member) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if underWay := r.signIns[m.Name]; underWay != nil {
		underWay.cancel(errSignInCancelled)
	}
}

// visitor is the person on their way to a server's sign-in page.
type visitor struct {
	host    plugin.Host
	env     environ.Env
	server  string
	address string
}

func (v *visitor) ShowURL(address string) {
	v.address = address
	signin.OpenBrowser(v.env, address)
	if !v.host.Info().Attended {
		v.host.Notify(protocol.SeverityInfo, "Sign in to "+v.server+" at "+address)
	}
}

func (v *visitor) ShowCode(address, code string) {
	v.host.Notify(protocol.SeverityInfo, "Open "+address+" and enter the code "+code)
}

func (v *visitor) AskText(ctx context.Context, question string) (string, error) {
	answers, err := v.host.Ask(ctx, protocol.Form{Title: "Sign in to " + v.server, Questions: []protocol.Question{{
		Kind: protocol.Input, Title: "Waiting for your browser. If it did not open, go to:",
		Code: []protocol.Span{{Text: v.address}}, Detail: question + ".",
	}}})
	if errors.Is(err, plugin.ErrNobody) {
		return "", io.EOF
	} else if err != nil {
		return "", err
	}
	return answers[0].Text, nil
}
