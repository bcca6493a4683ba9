// Package servers reads and edits the files that define MCP servers, in the suite's dialect and in Pi's.
package servers

import (
	"net/url"
	"path/filepath"
	"strings"
	"time"
)

// Server is one definition, with all layers merged. It never changes once loaded.
type Server struct {
	Name, Description string
	// Source is the file that says how the server is reached.
	Source string
	// Hash changes when the way to reach the server does.
	Hash     string
	Disabled bool
	// Given says that an editor gave it for one session. Its values are not expanded, and nothing of it is stored.
	Given bool

	// A server has a Command or a URL. All of these are as typed: see Expand.
	Command string
	Args    []string
	Env     map[string]string
	Dir     string
	// Debug shows what the command prints to stderr.
	Debug bool

	URL     string
	Headers map[string]string
	// SSE says that the URL is known to speak the legacy transport.
	SSE bool
	// Token, the credential of Provider, or the variable TokenEnv is sent as a bearer token.
	Token, Provider, TokenEnv string
	// OAuth is nil unless it is configured. A server without any credentials may still ask for it.
	OAuth *OAuth

	Lifecycle Lifecycle
	// IdleTimeout is nil where the settings decide, and 0 for never.
	IdleTimeout *time.Duration
	// Timeout is how long a request may go without an answer or progress.
	Timeout time.Duration
	// Protocol pins a revision.
	Protocol string

	Exposure
	// Prefix is "" where the settings decide.
	Prefix        Prefix
	HideResources bool
}

// SignsIn reports whether OAuth applies: where it is configured, or where nothing else would answer a 401.
func (s *Server) SignsIn() bool {
	if s.URL == "" || s.Token != "" || s.Provider != "" {
		return false
	}
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return s.OAuth != nil
		}
	}
	return s.OAuth != nil || s.TokenEnv == ""
}

// Address says where the server is, without the parts that may hold a key.
func (s *Server) Address() string {
	if s.Command != "" {
		return filepath.Base(s.Command)
	}
	if address, err := url.Parse(s.URL); err == nil && address.Host != "" {
		return address.Host
	}
	return "http"
}

// Lifecycle says when a server is connected.
type Lifecycle string

// The lifecycles.
const (
	// Lazy connects for a call, and closes when idle.
	Lazy Lifecycle = "lazy"
	// Eager connects at the start. It closes when idle only if it sets a timeout of its own.
	Eager Lifecycle = "eager"
	// KeepAlive connects at the start, and again whenever the connection is lost.
	KeepAlive Lifecycle = "keep-alive"
	// LazyKeepAlive is KeepAlive from the first call on.
	LazyKeepAlive Lifecycle = "lazy-keep-alive"
)
