package sudo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/i18n"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

const (
	toolName = "sudo_exec"

	notRun      = -1
	timedOut    = 124
	interrupted = 130
)

type executor struct {
	host  plugin.Host
	cache cache
	// program returns the path of sudo, or "".
	program func() string
}

type arguments struct {
	Command   string `json:"command"`
	Reason    string `json:"reason" jsonschema:"Shown to the user"`
	TimeoutMs int    `json:"timeoutMs,omitzero"`
}

func (a arguments) Validate() error {
	_, err := readInvocation(strings.TrimSpace(a.Command))
	return err
}

// Details are what the session keeps of a call.
type Details struct {
	Command  string `json:"command"`
	Reason   string `json:"reason"`
	ExitCode int    `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Error    string `json:"error,omitzero"`
	// Authorized says that the person agreed, and that sudo lacked no password. The permission gate reads it.
	Authorized bool `json:"authorized,omitzero"`
}

func (e *executor) tool() tool.Tool {
	return tool.Define(tool.Tool{
		Tool: llm.Tool{
			Name:        toolName,
			Description: "Run one program as root, without a shell or stdin. Never use sudo in bash.",
		},
		Usable: func() bool {
			info := e.host.Info()
			return info.Depth == 0 && info.Masks && e.program() != ""
		},
		Unusable: "it needs sudo, the root agent, and a person at a prompt that hides passwords. " +
			"Leave the command to the user",
	}, func(ctx context.Context, _ tool.Call, args arguments) (tool.Result, error) {
		d := Details{Command: strings.TrimSpace(args.Command), Reason: args.Reason, ExitCode: notRun}
		if err := e.execute(ctx, args, &d); err != nil {
			d.Error = "Not run: " + err.Error() + "."
		}
		parts := slices.DeleteFunc([]string{d.Stdout, d.Stderr, d.Error}, func(part string) bool { return part == "" })
		if len(parts) == 0 {
			parts = []string{"(no output)"}
		}
		result := tool.Text(strings.Join(parts, "\n"))
		result.Details, result.IsError = runDetails.Encode(d), d.Error != ""
		return result, nil
	})
}

func (e *executor) execute(ctx context.Context, args arguments, d *Details) error {
	asked, err := readInvocation(d.Command)
	if err != nil {
		return err
	}
	title := i18n.New("Run this as {user}?", asked.user)
	answers, err := e.host.Ask(ctx, protocol.Form{
		Title: "sudo", Messages: []i18n.Message{title}, Questions: []protocol.Question{{
			Kind: protocol.Confirm, Title: title.Text, Code: []protocol.Span{{Text: d.Command}}, Detail: args.Reason,
		}},
	})
	if errors.Is(err, plugin.ErrDismissed) || err == nil && !answers[0].Confirmed {
		return errors.New("the user did not agree")
	} else if err != nil {
		return err
	}
	if args.TimeoutMs <= 0 {
		args.TimeoutMs = defaultTimeoutMs.Get(e.host)
	}
	timeout := time.Duration(min(int64(args.TimeoutMs), day.Milliseconds())) * time.Millisecond
	kept, _ := e.cache.get()
	shell := e.host.Shell("")
	out, err := run(ctx, job{
		sudo: e.program(), invocation: asked, dir: shell.Dir, env: shell.Env, timeout: timeout,
		scratch: filepath.Join(e.host.Info().AgentDir, "archimedes"), password: e.password,
	})
	if err != nil {
		return err
	}
	d.ExitCode, d.Authorized = out.code, out.verdict() != rejected
	d.Stdout = out.stdout.scrubbed(kept, out.password)
	d.Stderr = out.stderr.scrubbed(kept,
		out.password)
	d.Error = strings.TrimSpace(out.ending(timeout) + " " + e.cache.judge(out.verdict()))
	return nil
}

// password is called only when sudo asks for one.
func (e *executor) password(ctx context.Context) (string, error) {
	if kept, _ := e.cache.get(); kept != "" {
		return kept, nil
	}
	answers, err := e.host.Ask(ctx, protocol.Form{Title: "sudo", Questions: []protocol.Question{{
		Kind: protocol.Secret, Title: "Your password", Detail: "It goes to sudo alone. The model never sees it.",
	}}})
	if errors.Is(err, plugin.ErrDismissed) || err == nil && answers[0].Text == "" {
		return "", errors.New("the user gave no password")
	} else if err != nil {
		return "", err
	}
	if password := answers[0].Text; len(password) > maxPassword || strings.ContainsAny(password, "\r\n") {
		return "", fmt.Errorf("a password is one line of at most %d bytes", maxPassword)
	}
	e.cache.keep(answers[0].Text)
	return answers[0].Text, nil
}
