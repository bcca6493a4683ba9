package clipboard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
)

const (
	// timeout ends the wait for a clipboard whose owner hangs. PowerShell may take seconds to start.
	timeout   = 10 * time.Second
	maxOutput = 64 << 20
)

// runner starts the clipboard's programs.
type runner struct{ env environ.Env }

// refusal is a program's failure, in its own words.
type refusal struct{ program, message string }

func (r *refusal) Error() string { return r.program + ": " + r.message }

// refusedWith reports whether a program failed with a message that has one of these phrases.
func refusedWith(err error, phrases ...string) bool {
	r, refused := errors.AsType[*refusal](err)
	for _, phrase := range phrases {
		if refused && strings.Contains(r.message, phrase) {
			return true
		}
	}
	return false
}

func (r runner) command(ctx context.Context, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.env.Program(argv[0]), argv[1:]...)
	cmd.Env, cmd.WaitDelay = r.env, time.Second
	return cmd
}

// feed takes no output: xclip and wl-copy leave a process behind to own the clipboard, which would hold the pipe open.
func (r runner) feed(ctx context.Context, input string, argv ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := r.command(ctx, argv)
	cmd.Stdin = strings.NewReader(input)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", argv[0], err)
	}
	return nil
}

func (r runner) read(ctx context.Context, argv ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout capped
	var stderr bytes.Buffer
	cmd := r.command(ctx, argv)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	switch message, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); {
	case stdout.overflowed:
		return nil, fmt.Errorf("the clipboard holds more than %d MiB", maxOutput>>20)
	case err == nil:
		return stdout.data, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer: %w", argv[0], ctx.Err())
	case message != "":
		return nil, &refusal{argv[0], message}
	}
	return nil, fmt.Errorf("%s: %w", argv[0], err)
}

// capped fails past maxOutput, which closes the pipe and so ends the program.
type capped struct {
	data       []byte
	overflowed bool
}

func (c *capped) Write(p []byte) (int, error) {
	c.overflowed = len(c.data)+len(p) > maxOutput
	if c.overflowed {
		return 0, io.ErrShortWrite
	}
	c.data = append(c.data, p...)
	return len(p), nil
}
