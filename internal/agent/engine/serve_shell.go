package engine

import (
	"context"
	"errors"
	"strings"

	"archimedes/internal/agent/hooks"
	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/protocol"
)

// userShell runs the user's own commands, beside whatever else goes on. The router's lock guards it.
type userShell struct {
	// record adds a message to the conversation.
	record func(*llm.Message)
	// aborted ends the commands that have started since the last abort.
	aborted  context.Context
	abortAll context.CancelFunc
}

func (u *userShell) start(l *Load, bash *protocol.Bash, c call) {
	if strings.TrimSpace(bash.Command) == "" {
		c.reply(nil, errors.New("the command is empty"))
		return
	}
	if u.aborted == nil {
		u.aborted, u.abortAll = context.WithCancel(context.Background())
	}
	ctx, cancel := l.Tasks.Bind(u.aborted)
	l.Tasks.Go(func(context.Context) {
		defer cancel()
		c.reply(u.run(ctx, l, bash, c.id))
	})
}

func (u *userShell) abort(*Load, *protocol.AbortBash) error {
	if u.aborted != nil {
		u.abortAll()
		u.aborted = nil
	}
	return nil
}

func (u *userShell) run(ctx context.Context, l *Load, bash *protocol.Bash, id string) (protocol.BashResult, error) {
	command := l.Tools.Shell.UserCommand(bash.Command)
	command.OnOutput = func(chunk string) {
		l.Events.Emit(&protocol.BashUpdate{ID: id, Delta: chunk})
		l.Events.Pace(ctx)
	}
	l.AwaitStart(ctx)
	asked := hooks.ShellRequest{Bash: bash, OnOutput: command.OnOutput}
	result, err := hooks.Run(ctx, l.Hooks, hooks.UserShell, asked, nil)
	if err == nil && result == nil {
		result, err = runShell(ctx, command)
	}
	if err != nil {
		return protocol.BashResult{}, err
	}
	u.record(&llm.Message{
		Role: llm.RoleBashExecution, Command: bash.Command, ExcludeFromContext: bash.ExcludeFromContext,
		Output: result.Output, ExitCode: result.ExitCode, Cancelled: result.Cancelled, Truncated: result.Truncated,
		FullOutputPath: result.FullOutputPath, FullOutputError: result.FullOutputError, Timestamp: llm.Now(),
	})
	return *result, nil
}

func runShell(ctx context.Context, command shell.Command) (*protocol.BashResult, error) {
	ran, err := shell.Run(ctx, command)
	result := &protocol.BashResult{
		Output: ran.Output, Cancelled: ran.Cancelled, Truncated: ran.Truncated,
		FullOutputPath: ran.FullOutputPath, FullOutputError: ran.FullOutputError,
	}
	if !ran.Cancelled {
		result.ExitCode = &ran.ExitCode
	}
	return result, err
}
