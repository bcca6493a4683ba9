// Package home is what the parts of Studio are given by the program.
package home

import (
	"net/http"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/protocol"
)

// Home is the user's files and the services of the process.
type Home struct {
	Version  string
	Env      environ.Env
	AgentDir string
	// WorkDir is the workspace in which Studio was started.
	WorkDir string
	Models  *models.Registry
	HTTP    *http.Client
	Plugins manifest.List

	Sessions session.Store
	// Start hands a session to a new engine, which closes it even if it cannot start.
	Start func(*session.Session) (Engine, error)
}

// Engine is a started engine, and an attended line to it that has missed nothing.
type Engine struct {
	Conn  protocol.Conn
	Close func() error
}
