package client

import (
	"context"
	"errors"
	"time"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/signin"
	"archimedes/internal/provider/oauth"
)

// settlePatience is how long closing waits for a token that is being refreshed.
const settlePatience = 5 * time.Second

// SignsIn reports whether OAuth applies.
func (s *Server) SignsIn() bool { return s.spec.SignsIn() }

func (s *Server) newAccount() (*signin.Account, error) {
	if !s.SignsIn() {
		return nil, errors.New("it does not use OAuth: that is for a url without other credentials")
	}
	address, err := s.address()
	if err != nil {
		return nil, err
	}
	return signin.New(signin.Options{
		Server: s.spec.Server, URL: address.String(), HTTP: s.pool.HTTP,
		Env: s.spec.Place.Env, WorkDir: s.spec.WorkDir, AgentDir: s.spec.AgentDir,
	}), nil
}

// SignIn has the person sign in, and connects with the new token.
func (s *Server) SignIn(ctx context.Context, person oauth.Prompter) error {
	account, err := s.account()
	if err == nil {
		err = account.SignIn(ctx, person)
	}
	if err != nil {
		return err
	}
	return s.Reconnect(ctx)
}

// SignOut forgets a server's tokens, and ends any connection that has them. It reports whether there were any.
func (p *Pool) SignOut(ctx context.Context, spec Spec) (bool, error) {
	holder := new(Holder)
	s := p.Hold(spec, cache.Contents{}, holder)
	defer s.Release(holder)
	account, err := s.account()
	if err != nil {
		return false, err
	}
	s.Disconnect()
	existed, err := account.SignOut(ctx)
	if existed {
		s.record(nil, nil, cache.NeedsAuth, "")
	}
	return existed, err
}

func (s *Server) settleAccount() {
	if account, err := s.account(); err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), settlePatience)
		defer cancel()
		account.Settle(ctx)
	}
}
