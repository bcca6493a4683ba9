package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
)

const (
	// outputTimeout leaves time to unlock a password manager.
	outputTimeout  = time.Minute
	maxOutputBytes = 1 << 20
	maxReasonRunes = 200
)

// Output returns what a short script prints to stdout, less the white space around it. That may be a secret, so
// errors hold neither it nor the script, only the last line of stderr.
func Output(ctx context.Context, env environ.Env, dir, script string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, outputTimeout, errors.New("it ran for over a minute"))
	defer cancel()
	ctx, overflow := context.WithCancelCause(ctx)
	defer overflow(nil)
	stdout, stderr := &boundedText{overflow: overflow}, &boundedText{overflow: overflow}
	process, err := launch(Command{Script: script, Dir: dir, Env: env}, nil, stdout, stderr)
	if err != nil {
		return "", err
	}
	exit := process.wait(ctx)
	process.tree.spare()
	go attend(process.tree, nil, nil)
	if ctx.Err() != nil {
		return "", fmt.Errorf("the command was stopped: %w", context.Cause(ctx))
	}
	if exit.code == 0 {
		return strings.TrimSpace(string(stdout.data)), nil
	}
	reason := strings.TrimSpace(new(cleaner).clean(stderr.data, true))
	if reason != "" {
		reason = ": " + reason[strings.LastIndexByte(reason, '\n')+1:]
	}
	return "", fmt.Errorf("the command exited with code %d%.*s", exit.code, maxReasonRunes, reason)
}

type boundedText struct {
	data     []byte
	overflow context.CancelCauseFunc
}

func (b *boundedText) Write(data []byte) (int, error) {
	if len(b.data)+len(data) > maxOutputBytes {
		b.overflow(errors.New("it printed over 1 MB"))
	} else {
		b.data = append(b.data, data...)
	}
	return len(data), nil
}
