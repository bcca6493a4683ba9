package worker

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/shell"
	"archimedes/internal/worker/wire"
)

const (
	// greetingPatience leaves time to pull an image.
	greetingPatience = 10 * time.Minute
	// exitPatience is how long a worker has to end its commands once its input is closed.
	exitPatience = 3 * time.Second
	// maxPreamble bounds what a login script may print before the greeting, and maxComplaint what is kept of stderr.
	maxPreamble, maxComplaint = 64 << 10, 600
)

// link is a connection to a worker, through a program that is started here.
type link struct {
	*calls.Client
	*wire.Line
	program   string
	input     io.Closer
	output    io.Closer
	kill      context.CancelFunc
	exited    chan struct{}
	exit      error
	complaint lastWords
}

// unfitError means that no worker of our version answered.
type unfitError struct {
	// preamble is what was printed in place of the greeting, or before it.
	preamble string
	error
}

// dial runs a program that ends in a worker, and waits for the greeting.
func dial(ctx context.Context, release string, env environ.Env, argv []string) (*link, error) {
	l, in, out, err := start(env, argv)
	if err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, greetingPatience, errors.New("it has not answered in ten minutes"))
	defer cancel()
	stop := context.AfterFunc(waiting, l.close)
	preamble, theirs := awaitGreeting(out)
	switch ours := wire.Version(release); {
	case !stop():
		return nil, context.Cause(waiting)
	case theirs == ours:
		l.Line = wire.NewLine(out, in)
		l.Client = calls.NewClient(l)
		return l, nil
	case theirs == "":
		err = l.cause(fmt.Errorf("%s ended, or printed too much, before a worker answered", l.program))
	default:
		err = fmt.Errorf("it has Archimedes %.80s, and this is %s: install the same version on both", theirs, ours)
	}
	l.close()
	return nil, &unfitError{preamble, err}
}

func start(env environ.Env, argv []string) (_ *link, in io.Writer, out *bufio.Reader, _ error) {
	life, kill := context.WithCancel(context.Background())
	l := &link{program: filepath.Base(argv[0]), kill: kill, exited: make(chan struct{})}
	cmd, err := command(life, env, argv)
	if err != nil {
		kill()
		return nil, nil, nil, err
	}
	// Wait would close a StdoutPipe before the last replies have been read.
	output, theirs, err := os.Pipe()
	if err != nil {
		kill()
		return nil, nil, nil, err
	}
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr = theirs, &l.complaint
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, nil, nil, errors.Join(err, output.Close())
	}
	l.input, l.output = input, output
	go func() {
		defer close(l.exited)
		l.exit = cmd.Wait()
	}()
	return l, input, bufio.NewReader(output), nil
}

// command starts from the home directory, so that no file of the project decides what runs.
func command(ctx context.Context, env environ.Env, argv []string) (*exec.Cmd, error) {
	program := env.Program(argv[0])
	if strings.ContainsAny(argv[0], `/\`) {
		program = env.Abs(env.Home(), argv[0])
	}
	if program == "" {
		return nil, fmt.Errorf("%s is not installed, or not on PATH", argv[0])
	}
	cmd := shell.Exec(ctx, program, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = env.Home(), env, time.Second
	return cmd, nil
}

// run runs a program to its end. Its error holds the program's complaint.
func run(ctx context.Context, env environ.Env, argv []string, input io.Reader) error {
	cmd, err := command(ctx, env, argv)
	if err != nil {
		return err
	}
	var complaint lastWords
	cmd.Stdin, cmd.Stderr = input, &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %s", argv[0], cmp.Or(complaint.String(), err.Error()))
	}
	return nil
}

// awaitGreeting returns no version if there is none.
func awaitGreeting(out *bufio.Reader) (preamble, version string) {
	var read strings.Builder
	for read.Len() < maxPreamble {
		line, err := out.ReadSlice('\n')
		if _, version, found := strings.Cut(string(line), wire.GreetingStart); found && err == nil {
			return read.String(), strings.TrimSpace(version)
		}
		read.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	return read.String(), ""
}

// Read gives the end of the line the best cause that is known.
func (l *link) Read(ctx context.Context) ([]byte, error) {
	message, err := l.Line.Read(ctx)
	if errors.Is(err, io.EOF) {
		err = l.cause(errors.New("it was closed"))
	}
	return message, err
}

// cause says how the program has ended, if that tells more than the fallback.
func (l *link) cause(fallback error) error {
	select {
	case <-l.exited:
	case <-time.After(exitPatience):
		return fallback
	}
	if complaint := l.complaint.String(); complaint != "" {
		return fmt.Errorf("%s said: %s", l.program, complaint)
	} else if l.exit != nil {
		return fmt.Errorf("%s ended with %w", l.program, l.exit)
	}
	return fallback
}

func (l *link) describe(ctx context.Context) (wire.Machine, error) {
	machine, err := calls.Call[wire.Machine](ctx, l.Client, wire.Describe, calls.None{})
	if err == nil && machine.Problem != "" {
		err = errors.New(machine.Problem)
	}
	return machine, err
}

// do makes a call that has no result.
func (l *link) do(ctx context.Context, method string, params any) error {
	_, err := calls.Call[calls.None](ctx, l.Client, method, params)
	return err
}

// close lets the worker end by itself, as it does when its input closes.
func (l *link) close() {
	_ = l.input.Close()
	select {
	case <-l.exited:
	case <-time.After(exitPatience):
	}
	l.kill()
	<-l.exited
	_ = l.output.Close()
}

// lastWords keeps the end of what is written to it.
type lastWords struct{ text []byte }

func (w *lastWords) Write(more []byte) (int, error) {
	w.text = append(w.text, more...)
	w.text = w.text[max(0, len(w.text)-maxComplaint):]
	return len(more), nil
}

func (w *lastWords) String() string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(w.text), "")), " ")
}
