// Package client keeps connections to MCP servers: it opens them when they are needed, closes them when they are not,
// and turns whatever a server does wrong into the error of one call.
package client

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"archimedes/internal/mcp/cache"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/secret"
)

// Pool shares one connection to a server among all the agents that work in a directory. It is safe for concurrent use.
type Pool struct {
	// Version is this program's.
	Version string
	HTTP    *http.Client
	// Credential returns the current key or token of a provider of models.
	Credential func(ctx context.Context, provider string) (string, error)
	// Inherit, if set, returns what a program gets of an environment, beside its own "env".
	Inherit func(environ.Env) environ.Env
	// Secrets, if set, returns the set that learns of tokens as they are used.
	Secrets func() *secret.Set

	saver cache.Saver

	mu   sync.Mutex
	held map[identity]*Server
}

// identity is what two definitions must agree on to share a connection.
type identity struct {
	name, workDir, hash, protocol, token string
	lifecycle                            servers.Lifecycle
	timeout                              time.Duration
	oauth                                servers.OAuth
}

// Spec is a server as one agent has it configured.
type Spec struct {
	*servers.Server
	servers.Place
	// Idle is how long a lazy server stays connected unless it says otherwise; 0 is for ever.
	Idle time.Duration
}

// Holder is told what a server does. Its functions may be nil, are called on any goroutine, and must not wait.
type Holder struct {
	// Changed says that the server has another State.
	Changed func()
	// Printed gets the stderr of a server with debug set.
	Printed func(server, text string)
}

// Hold returns a server, and connects to nothing. It is closed once all its holders have released it.
func (p *Pool) Hold(spec Spec, cached cache.Contents, holder *Holder) *Server {
	id := identity{
		name: spec.Name, workDir: spec.WorkDir, hash: spec.Hash, protocol: spec.Protocol, token: spec.Token,
		lifecycle: spec.Lifecycle, timeout: spec.Timeout,
	}
	if spec.OAuth != nil {
		id.oauth = *spec.OAuth
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.held[id]
	if s == nil {
		s = newServer(p, id, spec, cached)
		if p.held == nil {
			p.held = map[identity]*Server{}
		}
		p.held[id] = s
	}
	s.holders = append(slices.Clip(s.holders), holder)
	return s
}

// Release waits for the server to end, if nobody else holds it.
func (s *Server) Release(holder *Holder) {
	s.pool.mu.Lock()
	s.holders = slices.DeleteFunc(slices.Clone(s.holders), func(other *Holder) bool { return other == holder })
	last := len(s.holders) == 0 && s.pool.held[s.id] == s
	if last {
		delete(s.pool.held, s.id)
	}
	s.pool.mu.Unlock()
	if last {
		s.close()
	}
}

func (s *Server) currentHolders() []*Holder {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	return s.holders
}

func (s *Server) announce() {
	for _, holder := range s.currentHolders() {
		if holder.Changed != nil {
			holder.Changed()
		}
	}
}

func (s *Server) printed(text string) {
	for _, holder := range s.currentHolders() {
		if holder.Printed != nil {
			holder.Printed(s.spec.Name, text)
		}
	}
}

func (p *Pool) noteSecret(name, value string) {
	if p.Secrets != nil && value != "" {
		p.Secrets().AddNamed(servers.SecretSource, name, value)
	}
}
