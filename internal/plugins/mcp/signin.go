package mcp

import (
	"context"
	"errors"
	"io"
	"sync"

	"archimedes/internal/mcp/signin"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/i18n"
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

// signIns has those that are under way, by server. Its lock is taken last.
type signIns struct {
	mu      sync.Mutex
	running map[string]*signIn
}

// begin returns the sign-in that is under way, and whether that is a new one.
func (s *signIns) begin(server string, cancel context.CancelCauseFunc) (_ *signIn, isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if other := s.running[server]; other != nil {
		return other, false
	}
	if s.running == nil {
		s.running = map[string]*signIn{}
	}
	s.running[server] = &signIn{cancel: cancel, over: make(chan struct{})}
	return s.running[server], true
}

func (s *signIns) end(server string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.running[server].over)
	delete(s.running, server)
}

func (s *signIns) isRunning(server string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[server] != nil
}

func (s *signIns) cancel(server string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if running := s.running[server]; running != nil {
		running.cancel(errSignInCancelled)
	}
}

// signIn runs a sign-in, or waits for the one that is under way.
func (r *serverSet) signIn(ctx context.Context, host plugin.Host, m member) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	running, isNew := r.signIns.begin(m.Name, cancel)
	if !isNew {
		select {
		case <-running.over:
			return running.err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer r.refresh()
	defer r.signIns.end(m.Name)
	r.refresh()
	running.err = m.live.SignIn(ctx, &prompter{host: host, env: r.place.Env, server: m.Name})
	if running.err != nil && (ctx.Err() != nil || errors.Is(running.err, plugin.ErrDismissed)) {
		running.err = errSignInCancelled
	}
	return running.err
}

// prompter leads the person to a server's sign-in page.
type prompter struct {
	host    plugin.Host
	env     environ.Env
	server  string
	address string
}

func (v *prompter) ShowURL(address string) {
	v.address = address
	signin.OpenBrowser(v.env, address)
	if !v.host.Info().Attended {
		v.host.Notify(protocol.SeverityInfo, "Sign in to "+v.server+" at "+address)
	}
}

func (v *prompter) ShowCode(address, code string) {
	v.host.Notify(protocol.SeverityInfo, "Open "+address+" and enter the code "+code)
}

func (v *prompter) AskText(ctx context.Context, question string) (string, error) {
	title, detail := i18n.New("Sign in to {server}", v.server), i18n.New("{sentence}.", i18n.New(question))
	answers, err := v.host.Ask(ctx, protocol.Form{
		Title: title.Text, Messages: []i18n.Message{title, detail}, Questions: []protocol.Question{{
			Kind: protocol.Input, Title: "Waiting for your browser. If it did not open, go to:",
			Code: []protocol.Span{{Text: v.address}}, Detail: detail.Text,
		}},
	})
	if errors.Is(err, plugin.ErrNobody) {
		return "", io.EOF
	} else if err != nil {
		return "", err
	}
	return answers[0].Text, nil
}
