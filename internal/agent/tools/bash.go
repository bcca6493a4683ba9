package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/sys/shell"
	"archimedes/llm"
	"archimedes/tool"
)

const maxTimeoutSeconds = 24 * 60 * 60

type bashArgs struct {
	Command string   `json:"command" alias:"cmd,script"`
	Timeout *float64 `json:"timeout,omitzero" alias:"timeout_seconds" jsonschema:"Seconds until it is killed"`
}

func (a bashArgs) Validate() error {
	if strings.TrimSpace(a.Command) == "" {
		return errors.New("command is empty")
	}
	if a.Timeout != nil && (*a.Timeout < 0.001 || *a.Timeout > maxTimeoutSeconds) {
		return fmt.Errorf("timeout is in seconds, above 0 and up to %d, not %g; leave it out for no limit",
			maxTimeoutSeconds, *a.Timeout)
	}
	return refuseEditor(a.Command)
}

func (ws *Workspace) bashTool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name: "bash",
			Description: "Run a shell command: to find, move or delete files, and for builds, tests and git. " +
				"Each call gets a new bash in the working directory, with no terminal.",
		},
		Watched: true,
		Prepare: refusing("start the command with cd", "cwd", "workdir", "directory", "working_directory"),
	}, ws.bash)
}

func (ws *Workspace) bash(ctx context.Context, call tool.Call, args bashArgs) (tool.Result, error) {
	command := ws.Command(args.Command)
	if args.Timeout != nil {
		command.Timeout = time.Duration(*args.Timeout * float64(time.Second))
	}
	if call.Progress != nil {
		command.OnProgress = func(soFar shell.Result) { call.Progress(report(soFar.Output, "", outputDetails(soFar))) }
	}
	ran, err := ws.Runner(ctx, call)(ctx, command)
	if err != nil {
		return tool.Result{}, err
	}
	if ran.Detached != "" {
		return report(ran.Output, "(no output yet)", limitDetails{}, ran.Detached), nil
	}
	var notes []string
	if ran.Truncated {
		notes = append(notes, truncationNote(ran))
	}
	ending := endingNote(ran, command.Timeout)
	if ending != "" {
		notes = append(notes, ending)
	}
	result := report(ran.Abridged(), "(no output)", outputDetails(ran), notes...)
	result.IsError = ending != ""
	return result, nil
}

func outputDetails(ran shell.Result) limitDetails {
	if !ran.Truncated {
		return limitDetails{}
	}
	cut := truncationTo(ran.Output, ran.TotalLines, ran.TotalBytes)
	cut.LastLinePartial = ran.MidLine
	return limitDetails{Truncation: cut, FullOutputPath: ran.FullOutputPath, FullOutputError: ran.FullOutputError}
}

func truncationNote(ran shell.Result) string {
	shown := fmt.Sprintf("This is the start and the end of %s (%s).", count(ran.TotalLines, "line"),
		sizeText(int64(ran.TotalBytes)))
	switch {
	case ran.FullOutputError != "":
		return fmt.Sprintf("%s The rest could not be saved (%s).", shown, ran.FullOutputError)
	case ran.TotalBytes > shell.MaxSavedBytes:
		return fmt.Sprintf("%s The first %s is in %s", shown, sizeText(shell.MaxSavedBytes), ran.FullOutputPath)
	}
	return fmt.Sprintf("%s All of it is in %s", shown, ran.FullOutputPath)
}

// endingNote is empty for a success.
func endingNote(ran shell.Result, timeout time.Duration) string {
	switch {
	case ran.Cancelled:
		return "The command was aborted."
	case ran.TimedOut:
		return fmt.Sprintf("The command timed out after %g s and was killed.", timeout.Seconds())
	case ran.ExitCode != 0:
		return fmt.Sprintf("Exit code %d.", ran.ExitCode)
	}
	return ""
}
