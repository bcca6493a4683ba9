// Package cli is the archimedes command: its flags, its subcommands and their wiring.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"archimedes/internal/app"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/internal/term"
	"archimedes/plugin"
)

// exitCode ends the program with that status, and nothing more is said.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit status %d", int(code)) }

// Main is the whole of a main function: it runs the command that os.Args give, and exits if that fails.
//
// The plugins join the built-in ones in the terminal, Studio, ACP and scripts. They are asked ahead of the permission
// gate. Each is set up for every agent of the process, so it keeps its state in what Setup makes, or in plugin.Shared.
func Main(plugins ...plugin.Plugin) {
	shell.Main()
	handedOver := new(atomic.Int32)
	ctx := untilSignal(handedOver)
	err := run(ctx, handedOver, plugins)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		term.Complain(os.Stderr, err.Error())
		os.Exit(1)
	}
}

func run(ctx context.Context, handedOver *atomic.Int32, plugins []plugin.Plugin) error {
	if err := app.CheckAdded(plugins); err != nil {
		return err
	}
	workDir, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("find the working directory: %w; if it has been deleted, cd to another", err)
	}
	env, err := environ.Env(os.Environ()).WithHome()
	if err != nil {
		return err
	}
	p := &process{
		App:   app.App{Env: env, WorkDir: workDir, Executable: os.Executable},
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, handedOver: handedOver, added: plugins,
	}
	defer p.Close()
	p.meetEditor()
	root := newRootCommand(p)
	args, foreign := normalizeArgs(root, os.Args[1:])
	root.SetArgs(args)
	p.foreignFlags = foreign
	return root.ExecuteContext(ctx)
}

// untilSignal returns a context that the first signal ends, with the shell's code for it. A second exits at once.
// An interrupt does not count while another program has the terminal.
func untilSignal(handedOver *atomic.Int32) context.Context {
	// A closed stdout must be an error to clean up after, not a death that leaves commands running.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 2)
	for _, stop := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(stop) { // as under nohup
			signal.Notify(signals, stop)
		}
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() {
		first := <-signals
		for first == os.Interrupt && handedOver.Load() > 0 {
			first = <-signals
		}
		code := 128 + int(first.(syscall.Signal))
		cancel(exitCode(code))
		<-signals
		os.Exit(code)
	}()
	return ctx
}
