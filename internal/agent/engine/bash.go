package engine

import (
	"context"
	"errors"
	"strings"

	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/protocol"
)

// bash runs a command of the user's own, beside whatever else goes on, and adds it to the conversation.
func (e *Engine) bash(id string, command *protocol.Bash, respond responder) {
	if strings.TrimSpace(command.Command) == "" {
		respond(nil, errors.New("the command is empty"))
		return
	}
	now := e.now()
	ctx := now.shells
	e.spawn(now.stay, func() {
		ran, err := shell.Run(ctx, shell.Command{
			Script: command.Command, Dir: now.workDir, Env: e.shellEnv(), Leftovers: &e.leftovers, Attended: true,
			ShellPath: now.settings.ShellPath, Prefix: now.settings.ShellCommandPrefix, Secrets: e.services.Models.Secrets(),
			OnOutput: func(chunk string) {
				e.emit(&protocol.BashUpdate{ID: id, Delta: chunk})
				e.hub.pace(ctx)
			},
		})
		if err != nil {
			respond(nil, err)
			return
		}
		result := protocol.BashResult{
			Output: ran.Output, Cancelled: ran.Cancelled, Truncated: ran.Truncated,
			FullOutputPath: ran.FullOutputPath, FullOutputError: ran.FullOutputError,
		}
		if !ran.Cancelled {
			result.ExitCode = &ran.ExitCode
		}
		e.keepCommand(command, result)
		respond(result, nil)
	})
}

func (e *Engine) keepCommand(command *protocol.Bash, result protocol.BashResult) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.held = append(e.held, &llm.Message{
		Role: llm.RoleBashExecution, Command: command.Command, ExcludeFromContext: command.ExcludeFromContext,
		Output: result.Output, ExitCode: result.ExitCode, Cancelled: result.Cancelled, Truncated: result.Truncated,
		FullOutputPath: result.FullOutputPath, FullOutputError: result.FullOutputError, Timestamp: llm.Now(),
	})
	if e.busy == nil {
		e.flushHeld()
	}
}

func (e *Engine) abortBash() {
	st := e.now().stay
	st.endShells()
	st.shells, st.endShells = context.WithCancel(st.ctx)
}
