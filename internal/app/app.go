// Package app holds what the agents of one process share, and puts an agent together. The command and the embedding
// API are both built on it.
package app

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/tools"
	"archimedes/internal/mcp/client"
	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/models"
	"archimedes/internal/provider/wire"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/worker"
)

// Version is also that of the packages in pi/ and vscode/.
const Version = "0.2.0"

// App opens each shared thing when it is first needed. That first call must not overlap another.
type App struct {
	Env     environ.Env
	WorkDir string
	// Executable finds the program's file. It is nil in one that has no worker command.
	Executable func() (string, error)

	http   *http.Client
	models *models.Registry
	mcp    *client.Pool
	files  *tools.Files
	// sweep runs once, and is nil until the sessions have been opened.
	sweep func()
}

// AgentDir has the user's settings, credentials and sessions.
func (a *App) AgentDir() string { return config.AgentDir(a.Env, a.WorkDir) }

// Program is what its workers must run.
func (a *App) Program() worker.Program { return worker.Program{Version: Version, Path: a.Executable} }

// Abs resolves a path as the user typed it.
func (a *App) Abs(path string) string { return a.Env.Abs(a.WorkDir, path) }

// HTTP goes through the user's proxy.
func (a *App) HTTP() *http.Client {
	if a.http == nil {
		settings, _ := config.Load(a.AgentDir(), "") // an engine reports its problems
		a.http = wire.NewHTTPClient(a.Env, settings.HTTPProxy)
	}
	return a.http
}

// Models returns the one registry.
func (a *App) Models() *models.Registry {
	if a.models == nil {
		a.models = models.Open(models.Options{AgentDir: a.AgentDir(), WorkDir: a.WorkDir, Env: a.Env, HTTP: a.HTTP()})
	}
	return a.models
}

// MCP returns the one pool of connections to MCP servers.
func (a *App) MCP() *client.Pool {
	if a.mcp != nil {
		return a.mcp
	}
	registry := a.Models()
	a.mcp = &client.Pool{
		Version: Version, HTTP: a.HTTP(), Secrets: registry.Secrets,
		Inherit: func(env environ.Env) environ.Env {
			settings, _ := config.Load(a.AgentDir(), "") // an engine reports their problems
			env, _ = registry.Withhold(env, settings.PassKeys)
			return env
		},
		Credential: func(ctx context.Context, provider string) (string, error) {
			return registry.Secret(ctx, provider, time.Minute)
		},
	}
	return a.mcp
}

// Services are for an engine with these plugins. The log may be nil.
func (a *App) Services(plugins manifest.List, log *slog.Logger) engine.Services {
	if a.files == nil {
		a.files = tools.NewFiles()
	}
	return engine.Services{
		Env: a.Env, AgentDir: a.AgentDir(), Models: a.Models(), Files: a.files, Plugins: plugins, Log: log,
		Client: apis.New(a.HTTP(), "archimedes/"+Version),
		SignIn: func(provider string) string { return `run "archimedes auth login ` + provider + `"` },
	}
}

// Close comes after that of the engines.
func (a *App) Close() {
	if a.sweep != nil {
		a.sweep()
	}
	if a.models != nil {
		a.models.Close()
	}
	if a.http != nil {
		a.http.CloseIdleConnections()
	}
}
