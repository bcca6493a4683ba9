package archimedes

import (
	"fmt"
	"os"
	"sync"

	"archimedes/client"
	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/manifest"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/toolbox"
	"archimedes/internal/app"
	"archimedes/internal/store/config"
	"archimedes/internal/store/session"
	"archimedes/protocol"
)

// AgentOptions say how an agent starts. What is left empty is as for "archimedes -p" in the working directory.
type AgentOptions struct {
	// WorkDir is the project.
	WorkDir string
	// Model is a pattern, as for --model.
	Model string
	// Tools are the only tools, or changes such as "+grep" and "-write", as for --tools.
	Tools []string
	// Instructions are added to the system prompt.
	Instructions string
	// Trusted loads the project's own settings, skills and MCP servers, as --approve does.
	Trusted bool

	// SessionFile names a session to continue or to create. By default a new one is saved beside the user's others.
	SessionFile string
	// Unsaved keeps the session in memory.
	Unsaved bool

	// OnRecord gets every event and response, in order; a client.Transcript and a client.Status can follow them.
	// It must not wait for a response.
	OnRecord func(protocol.Record)
	// Attended promises that each protocol.FormOpened is answered, with Answer. Without it every question is refused
	// at once, and so is whatever the permission gate would have asked about.
	Attended bool
}

// Agent is one conversation, with a client of it.
type Agent struct {
	*client.Client
	close func() error
}

// Start opens a session and sets up the plugins. Problems that do not stop the agent, such as a bad setting, reach
// OnRecord as a protocol.Warning.
func (r *Runtime) Start(opts AgentOptions) (*Agent, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.agents == nil {
		return nil, ErrClosed
	}
	e, err := r.newEngine(opts)
	if err != nil {
		return nil, err
	}
	agent := &Agent{Client: client.New(e.Connect(opts.Attended), client.Options{OnRecord: opts.OnRecord})}
	agent.close = sync.OnceValue(func() error {
		r.mu.Lock()
		delete(r.agents, agent)
		r.mu.Unlock()
		return e.Close()
	})
	r.agents[agent] = true
	e.Start()
	client.Go(agent.Client, &protocol.Hello{Follow: true}, nil)
	return agent, nil
}

// Close stops the agent's work, with its jobs and subagents, and saves its session.
func (a *Agent) Close() error { return a.close() }

func (r *Runtime) newEngine(opts AgentOptions) (*engine.Engine, error) {
	workDir := r.app.Abs(opts.WorkDir)
	if info, err := os.Stat(workDir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the working directory %s is not a directory", workDir)
	}
	settings, err := r.engineOptions(opts)
	if err != nil {
		return nil, err
	}
	spec := session.Spec{WorkDir: workDir}
	if !opts.Unsaved {
		settings.Store = new(r.app.Sessions(workDir, "", settings.Trust))
		spec.Dir = settings.Store.DirFor(workDir)
	}
	s := session.New(spec)
	if opts.SessionFile != "" {
		s, err = session.Resume(r.app.Abs(opts.SessionFile), workDir, !opts.Unsaved)
		if err != nil {
			return nil, err
		}
	}
	plugins := manifest.List(r.opts.Plugins)
	if !r.opts.OnlyOwnPlugins {
		plugins = r.app.Manifest(app.Suite{Added: r.opts.Plugins})
	}
	return engine.New(r.app.Services(plugins, nil), settings, s), nil
}

func (r *Runtime) engineOptions(opts AgentOptions) (settings engine.Options, err error) {
	settings.Tools = toolbox.Choice{Names: opts.Tools}
	if err := settings.Tools.Check(); err != nil {
		return settings, fmt.Errorf("tools: %w", err)
	}
	if opts.Model != "" {
		picked, err := r.app.Models().Resolve("", opts.Model)
		if err != nil {
			return settings, err
		}
		settings.Models = selection.Options{Model: picked.Model, Warning: picked.Warning, Thinking: picked.Thinking}
	}
	if opts.Instructions != "" {
		settings.Resources.Append = []string{opts.Instructions}
	}
	if opts.Trusted {
		settings.Trust = config.Trusted
	}
	return settings, nil
}
