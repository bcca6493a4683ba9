package shell

import (
	"bytes"
	"context"
	"errors"
)

// maxCapturedBytes is what Capture keeps of each stream.
const maxCapturedBytes = 16 << 20

// Captured is how a script of the user's own ended, and the start of what it printed.
type Captured struct {
	Stdout, Stderr []byte
	ExitCode       int
	TimedOut       bool
}

// Capture runs a script of the user's own with some input, and never confines it. What it leaves running lives
// on. An error means that it could not start, or that ctx has ended.
func Capture(ctx context.Context, command Command, input []byte) (Captured, error) {
	if err := ctx.Err(); err != nil {
		return Captured{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, command.Timeout, errTimedOut)
	defer cancel()
	var stdout, stderr head
	command.stdin = bytes.NewReader(input)
	watcher, outlived := command.beginWatch(ctx), false
	if watcher != nil {
		defer func() { watcher.End(outlived) }()
	}
	process, err := launch(command, watcher, &stdout, &stderr)
	if err != nil {
		return Captured{}, err
	}
	if process.unwatch != nil {
		defer func() { outlived = process.unwatch() }()
	}
	exit := process.wait(limited)
	process.tree.spare()
	go attend(process.tree, nil, nil)
	return Captured{stdout, stderr, exit.code, errors.Is(exit.killedFor, errTimedOut)}, ctx.Err()
}

// Clean makes plain text of what a program printed for a terminal.
func Clean(output []byte) string { return new(cleaner).clean(output, true) }

// head keeps the start of a stream, and takes the rest so that the writer can finish.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxCapturedBytes-len(*h))]...)
	return len(data), nil
}
