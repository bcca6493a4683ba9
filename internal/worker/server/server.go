// Package server is `archimedes worker`: it keeps a checkout for one task, and runs that task's commands and tools.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/git"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/worker/wire"
)

// Guard gives a script its sandbox, and the texts to mask in its output, by the gate's terms and this machine's files.
type Guard = func(terms jsonx.Value, script string) (policy func() *sandbox.Policy, withheld []string, err error)

// Options are the surroundings of a worker.
type Options struct {
	Version string
	Env     environ.Env
	// NewGuard takes the top of a checkout, and the working directory in it.
	NewGuard func(env environ.Env, top, dir string) Guard
}

var errNoCheckout = errors.New("no checkout has been claimed")

type server struct {
	Options
	// task is nil until a checkout has been claimed.
	task atomic.Pointer[task]
}

// task is a checkout, and what works in it.
type task struct {
	*checkout
	runner *runner
}

// Serve answers an agent until the input ends, and then ends all commands. Work that has not been handed over stays.
func Serve(ctx context.Context, opts Options, in io.Reader, out io.Writer) error {
	if _, err := fmt.Fprintln(out, wire.GreetingStart+wire.Version(opts.Version)); err != nil {
		return err
	}
	s := &server{Options: opts}
	table := calls.Table{}
	calls.Handle(table, wire.Describe, s.describe)
	calls.Handle(table, wire.Claim, s.claim)
	calls.Do(table, wire.Receive, onTask(s, (*task).receive))
	calls.Do(table, wire.CheckOut, onTask(s, (*task).checkOut))
	calls.Do(table, wire.Release, onTask(s, (*task).release))
	calls.Stream(table, wire.Run, func(ctx context.Context, order wire.Command, send func(wire.Output) error) error {
		return s.with(func(t *task) error { return t.runner.run(ctx, order, send) })
	})
	calls.Handle(table, wire.Use, func(ctx context.Context, call wire.ToolCall) (result wire.ToolResult, _ error) {
		err := s.with(func(t *task) (err error) {
			result, err = t.runner.use(ctx, call)
			return err
		})
		return result, err
	})
	calls.Stream(table, wire.Hand, func(ctx context.Context, asked wire.Handing, send func(wire.Work) error) error {
		return s.with(func(t *task) error {
			if asked.Final {
				t.runner.leftovers.Reap()
			}
			return t.hand(ctx, asked, send)
		})
	})
	err := table.Serve(ctx, wire.NewLine(in, out))
	if t := s.task.Load(); t != nil {
		t.runner.leftovers.Reap()
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *server) with(do func(*task) error) error {
	if t := s.task.Load(); t != nil {
		return do(t)
	}
	return errNoCheckout
}

func onTask[P any](s *server, do func(*task, context.Context, P) error) func(context.Context, P) error {
	return func(ctx context.Context, params P) error {
		return s.with(func(t *task) error { return do(t, ctx, params) })
	}
}

func (s *server) describe(context.Context, calls.None) (wire.Machine, error) {
	machine := wire.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Home: safefile.RealPath(s.Env.Home())}
	if level := sandbox.Available(); level != sandbox.Seatbelt { // which is opt-in
		machine.Sandbox = level
	}
	switch {
	case runtime.GOOS == "windows":
		machine.Problem = "a worker cannot run on Windows"
	case s.Env.Program("git") == "":
		machine.Problem = "git is not installed there, or not on PATH"
	}
	return machine, nil
}

func (s *server) claim(ctx context.Context, asked wire.Task) (wire.Claimed, error) {
	if s.task.Load() != nil || !filepath.IsLocal(asked.Project) || !filepath.IsLocal("./"+asked.Prefix) {
		return wire.Claimed{}, errors.New("that checkout cannot be claimed")
	}
	cache := cmp.Or(s.Env.Get("XDG_CACHE_HOME"), filepath.Join(s.Env.Home(), ".cache"))
	c, err := claim(ctx, git.CleanEnv(s.Env), filepath.Join(cache, wire.Folder, asked.Project), asked)
	if err != nil || c == nil {
		return wire.Claimed{}, err
	}
	env := c.env.With("TMPDIR", c.TempDir()).With("AI_AGENT", "archimedes").With("PI_CODING_AGENT", "true")
	env = env.Without("SSH_CLIENT") // with which bash would read ~/.bashrc for each command
	s.task.Store(&task{c, newRunner(env, c.workDir(), s.NewGuard(env, c.Top, c.workDir()), c.reserve)})
	return c.Claimed, nil
}
