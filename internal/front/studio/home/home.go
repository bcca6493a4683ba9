// Package home is what the parts of Studio are given by the program.
package home

import (
	"net/http"

	"archimedes/internal/environ"
	"archimedes/internal/models"
	"archimedes/internal/plugin"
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
	Plugins plugin.Manifest
}
