// Package archimedes runs the coding agent inside another Go program.
//
// [Open] gives a [Runtime], which holds what agents share: the user's settings, credentials, models and MCP servers.
// [Runtime.Start] gives an [Agent], which is a [client.Client] of one conversation.
//
// To add plugins to the archimedes command instead, see package cli.
package archimedes

import (
	"errors"
	"os"
	"sync"

	"archimedes/internal/app"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/plugin"
)

// The program starts itself a second time, as the supervisor that ends the agent's commands if the program is killed.
// That copy must not reach the main function of a program that knows nothing of it.
func init() { shell.Main() } //nolint:gochecknoinits // as said above

// ErrClosed is the error of Start after Close.
var ErrClosed = errors.New("the runtime is closed")

// Options say how a runtime differs from the archimedes command. The zero value is the command's way.
type Options struct {
	// AgentDir has the settings, credentials and sessions. It defaults to $PI_CODING_AGENT_DIR, or ~/.pi/agent.
	AgentDir string
	// Env, unless it is nil, stands for os.Environ(). It has the providers' keys, and the agent's commands start from
	// it.
	Env []string
	// Plugins join the built-in ones, ahead of the permission gate.
	Plugins []plugin.Plugin
	// OnlyOwnPlugins leaves the built-in plugins out. Without the gate and rewind, no call is refused or recorded.
	OnlyOwnPlugins bool
}

// Runtime starts agents, any number of which may work at once. It is safe for concurrent use.
type Runtime struct {
	opts Options

	mu  sync.Mutex
	app app.App
	// agents has those that are open. It is nil after Close.
	agents map[*Agent]bool
}

// Open returns a runtime. It reads no file until an agent starts.
func Open(opts Options) (*Runtime, error) {
	if err := app.CheckAdded(opts.Plugins); err != nil {
		return nil, err
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	env := environ.Env(opts.Env)
	if env == nil {
		env = os.Environ()
	}
	env, err = env.WithHome()
	if err != nil {
		return nil, err
	}
	if opts.AgentDir != "" {
		env = env.With("PI_CODING_AGENT_DIR", env.Abs(workDir, opts.AgentDir))
	}
	return &Runtime{opts: opts, app: app.App{Env: env, WorkDir: workDir}, agents: map[*Agent]bool{}}, nil
}

// Close closes the agents that are still open.
func (r *Runtime) Close() error {
	r.mu.Lock()
	agents := r.agents
	r.agents = nil
	r.mu.Unlock()
	if agents == nil {
		return nil
	}
	var failures error
	for agent := range agents {
		failures = errors.Join(failures, agent.Close())
	}
	r.app.Close()
	return failures
}
