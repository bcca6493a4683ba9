//go:build unix

package sudo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
	"time"

	"archimedes/internal/sys/environ"
)

const (
	// grace is the time between asking a command to end and killing it.
	grace        = time.Second
	killPatience = 10 * time.Second
)

// findSudo takes only a program of root's that runs as root: the agent can put a "sudo" of its own on the PATH.
func findSudo(env environ.Env) string {
	path := env.Program("sudo")
	info, err := os.Stat(path)
	if err != nil || info.Mode()&os.ModeSetuid == 0 || info.Sys().(*syscall.Stat_t).Uid != 0 {
		return ""
	}
	return path
}

// run returns an error if the command did not start.
func run(ctx context.Context, j job) (*outcome, error) {
	out, group, err := attempt(ctx, j)
	if err != nil || !out.killed || !exists(group) {
		return out, err
	}
	// sudo passes a signal on to its child alone, and only root can signal the rest.
	j.invocation = invocation{user: "root", argv: []string{"/bin/sh", "-c", "kill -s KILL -- -" + strconv.Itoa(group)}}
	j.timeout, j.password = killPatience, func(context.Context) (string, error) { return out.password, nil }
	killing, _, err := attempt(context.WithoutCancel(ctx), j)
	out.survivors = (err != nil || killing.code != 0) && exists(group)
	return out, nil
}

func exists(group int) bool { return !errors.Is(syscall.Kill(-group, 0), syscall.ESRCH) }

// attempt runs sudo in a process group of its own, which it also returns.
func attempt(ctx context.Context, j job) (out *outcome, group int, err error) {
	pass, err := newAskpass(j.scratch)
	if err != nil {
		return nil, 0, fmt.Errorf("make a pipe for the password: %w", err)
	}
	defer pass.close()
	asked, stop := pass.requests()
	defer stop()

	out = new(outcome)
	cmd := &exec.Cmd{
		// With -k sudo leaves no ticket behind, by which bash could become root unasked.
		Path: j.sudo, Args: slices.Concat([]string{"sudo", "-A", "-k", "-u", j.invocation.user, "--"},
			j.invocation.argv),
		Dir: j.dir, Env: j.env.With("SUDO_ASKPASS", pass.program()), Stdout: &out.stdout, Stderr: &out.stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true}, WaitDelay: 100 * time.Millisecond,
	}
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	group, exited := cmd.Process.Pid, make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState tells more than the error.
	}()

	deadline := time.NewTimer(j.timeout)
	for !out.killed {
		select {
		case <-exited:
			out.code = exitCode(cmd.ProcessState)
			return out, group, err
		case <-asked:
			answer := ""
			out.askedAgain = out.password != ""
			if !out.askedAgain && err == nil {
				answer, err = j.password(ctx)
				out.password = answer
				deadline.Reset(j.timeout)
			}
			pass.answer(answer)
		case <-deadline.C:
			out.code, out.killed = timedOut, true
		case <-ctx.Done():
			out.code, out.killed = interrupted, true
		}
	}
	_ = syscall.Kill(-group, syscall.SIGTERM)
	select {
	case <-exited:
	case <-time.After(grace):
		_ = syscall.Kill(-group, syscall.SIGKILL)
		<-exited
	}
	return out, group, err
}

func exitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
