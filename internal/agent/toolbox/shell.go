package toolbox

import (
	"context"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/agent/selection"
	"archimedes/internal/agent/workspace"
	"archimedes/internal/provider/models"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/worker"
	"archimedes/plugin"
	"archimedes/tool"
)

// Shell says how an agent's commands run.
type Shell struct {
	// BaseEnv is the process's, with what a child's parent has laid down.
	BaseEnv   environ.Env
	Workspace *workspace.Workspace
	Session   *session.Session
	Registry  *models.Registry
	Choice    func() selection.Choice
	Hooks     *hooks.Set
	Leftovers *shell.Leftovers
	// Worker, if set, runs the model's commands.
	Worker *worker.Session
}

// Command returns one of the model's.
func (s *Shell) Command(script string) shell.Command {
	command := s.command(script, s.Env())
	command.Watch, command.Confine = s.watch, s.confine
	if s.Worker == nil {
		command.Withhold = s.withhold
	} else {
		command.Elsewhere = s.Worker.Run
	}
	return command
}

// UserCommand returns one that the person typed. It keeps the providers' keys.
func (s *Shell) UserCommand(script string) shell.Command {
	command := s.command(script, s.markedEnv())
	command.Attended = true
	return command
}

func (s *Shell) command(script string, env environ.Env) shell.Command {
	settings := s.Workspace.Settings()
	return shell.Command{
		Script: script, Dir: s.Workspace.Dir, Env: env, Secrets: s.Registry.Secrets(), Leftovers: s.Leftovers,
		ShellPath: settings.ShellPath, Prefix: settings.ShellCommandPrefix,
	}
}

func (s *Shell) confine(ctx context.Context, script string) (*sandbox.Policy, error) {
	return hooks.Run(ctx, s.Hooks, plugin.Confine, script, nil)
}

func (s *Shell) withhold(ctx context.Context, script string) ([]string, error) {
	return hooks.Run(ctx, s.Hooks, plugin.Withhold, script, nil)
}

func (s *Shell) watch(ctx context.Context) shell.Watcher {
	watcher, _ := hooks.Run(ctx, s.Hooks, plugin.BeforeCommand, plugin.None{}, nil) // clients hear of a failure
	return watcher
}

// Runner returns what runs the command of a call.
func (s *Shell) Runner(ctx context.Context, call tool.Call) shell.Runner {
	runner, _ := hooks.Run(ctx, s.Hooks, plugin.RunCommand, call, shell.Run) // clients hear of a failure
	return runner
}

// Env is the environment of the model's commands.
func (s *Shell) Env() environ.Env {
	env, _ := s.Registry.Withhold(s.EnvWithKeys(), s.Workspace.Settings().PassKeys)
	return env
}

// EnvWithKeys is Env and the providers' keys.
func (s *Shell) EnvWithKeys() environ.Env {
	choice := s.Choice()
	env := s.markedEnv().Without("PI_SESSION_FILE").
		With("PI_SESSION_ID", s.Session.Header().ID).With("PI_REASONING_LEVEL", string(choice.Thinking))
	if choice.Model != nil {
		env = env.With("PI_PROVIDER", choice.Model.Provider).With("PI_MODEL", choice.Model.ID)
	}
	if path := s.Session.Path(); path != "" {
		env = env.With("PI_SESSION_FILE", path)
	}
	return env
}

// WithheldKeys names the variables that the model's commands do not get.
func (s *Shell) WithheldKeys() []string {
	_, names := s.Registry.Withhold(s.BaseEnv, s.Workspace.Settings().PassKeys)
	return names
}

// markedEnv has the variables by which scripts written for Pi know that an agent runs them.
func (s *Shell) markedEnv() environ.Env {
	return s.BaseEnv.With("AI_AGENT", "archimedes").With("PI_CODING_AGENT", "true")
}
