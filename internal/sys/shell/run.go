// Package shell runs scripts with no terminal and no input, in a process tree that can be ended as a whole.
package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/script"
)

const (
	// lingerTime is how long output is still taken after the shell's exit while something else holds the pipe.
	lingerTime     = 100 * time.Millisecond
	progressPeriod = 100 * time.Millisecond
	// notePeriod is how often a job, which may never end, is checked for having read a redacted file.
	notePeriod   = 500 * time.Millisecond
	pipeCapacity = 64 << 10
)

// WithheldSource is what the masks of Command.Withhold show.
const WithheldSource = "project"

var errTimedOut = errors.New("timed out")

// Command is a script and the surroundings that it runs in. Its callbacks run on the goroutine that called Run.
type Command struct {
	Script string
	Dir    string
	Env    environ.Env
	// ShellPath replaces the search for bash.
	ShellPath string
	// Prefix is setup that runs before the script, in the same shell.
	Prefix string
	// Attended says that a person typed it, who may want their editor or a prompt for a password. See Unattended.
	Attended bool
	// Timeout is unlimited when zero.
	Timeout time.Duration
	// Secrets are masked in the output, before it is cut or saved.
	Secrets *secret.Set
	// OnOutput gets each piece of cleaned output.
	OnOutput func(chunk string)
	// OnProgress gets the output so far, when it has changed and at most ten times a second.
	OnProgress func(Result)
	// Leftovers adopts what the script leaves running. Without it, nothing ends such processes.
	Leftovers *Leftovers
	// Watch, if set, returns the watcher of one run, or nil.
	Watch func(ctx context.Context) Watcher
	// Confine, if set, returns the policy of the sandbox in which one run of the script goes, or nil.
	Confine func(ctx context.Context, script string) (*sandbox.Policy, error)
	// Withhold, if set, returns more texts to mask in one run of the script.
	Withhold func(ctx context.Context, script string) ([]string, error)
	// Elsewhere, if set, runs it on another machine. Of the policy, only that there is one and its Outside count there.
	Elsewhere func(ctx context.Context, command Command, policy *sandbox.Policy) (Result, error)
	// Background says that the agent goes on while it runs.
	Background bool

	policy *sandbox.Policy
	stdin  io.Reader
}

// Result is how a command ended and what it printed to stdout and stderr.
type Result struct {
	// Output is the last MaxLines lines or MaxBytes bytes: valid UTF-8 whose only controls are \n and \t.
	Output string
	// ExitCode is 128+n after signal n.
	ExitCode  int
	Cancelled bool
	TimedOut  bool

	// Truncated says that Output is only the end of TotalLines and TotalBytes.
	Truncated  bool
	TotalLines int
	TotalBytes int
	// MidLine says that Output begins inside a line.
	MidLine bool
	// FullOutputPath names a file with the first MaxSavedBytes of truncated output. FullOutputError says why
	// there is none.
	FullOutputPath  string
	FullOutputError string
	// Detached is set by a Runner that has let the command go on in the background. It says so, for the model.
	Detached string
	// Head is the start of truncated output.
	Head string
}

// Runner is Run, or a function that stands in for it.
type Runner = func(ctx context.Context, command Command) (Result, error)

// Run runs a command until its shell exits. The end of ctx or of the timeout kills the shell and all that it
// started. An error means that the command could not start.
func Run(ctx context.Context, command Command) (Result, error) {
	command.Secrets.LoadFor(ctx, command.Script)
	if ctx.Err() != nil {
		return Result{Cancelled: true, ExitCode: killedCode}, nil //nolint:nilerr // the result says that it was cancelled
	}
	if command.Withhold != nil {
		texts, err := command.Withhold(ctx, command.Script)
		if err != nil {
			return Result{}, err
		}
		command.Secrets = command.Secrets.With(WithheldSource, texts)
	}
	if command.Confine != nil {
		policy, err := command.Confine(ctx, command.Script)
		if err != nil {
			return Result{}, err
		}
		command.policy = policy
	}
	if command.Elsewhere != nil {
		return command.Elsewhere(ctx, command, command.policy)
	}
	output := &tail{dir: tempDir(command.Env)}
	ended, err := runSteps(ctx, command, output)
	output.close()
	if err != nil {
		return Result{}, err
	}
	result := output.result()
	result.ExitCode = ended.code
	result.TimedOut = errors.Is(ended.killedFor, errTimedOut)
	result.Cancelled = ended.killedFor != nil && !result.TimedOut
	return result, nil
}

// runSteps gives each step a shell of its own if some are let out of the sandbox, which no process can leave.
func runSteps(ctx context.Context, command Command, output *tail) (ended exit, err error) {
	if command.policy == nil || len(command.policy.Outside) == 0 {
		return runShell(ctx, command, output)
	}
	deadline := time.Now().Add(command.Timeout)
	for _, step := range script.Steps(command.Script) {
		if !step.Follows(ended.code) {
			continue
		}
		part := command
		part.Script = step.Text
		if slices.Contains(command.policy.Outside, step.Text) {
			part.policy = nil
		}
		if command.Timeout > 0 {
			part.Timeout = max(time.Until(deadline), time.Nanosecond)
		}
		if cause := context.Cause(ctx); cause != nil {
			ended = exit{code: killedCode, killedFor: cause}
			break
		}
		ended, err = runShell(ctx, part, output)
		if err != nil || ended.killedFor != nil {
			break
		}
	}
	return ended, err
}

func runShell(ctx context.Context, command Command, output *tail) (exit, error) {
	watcher, outlived := command.beginWatch(ctx), false
	if watcher != nil {
		defer func() { watcher.End(outlived) }()
	}
	job, err := start(command, watcher, output)
	if err != nil {
		return exit{}, err
	}
	if watcher != nil {
		watcher.Started(job.process.pause)
	}
	if unwatch := job.process.unwatch; unwatch != nil {
		defer func() { outlived = unwatch() }()
	}
	return job.wait(ctx), nil
}

// beginWatch returns nil if nobody watches the command.
func (c Command) beginWatch(ctx context.Context) (watcher Watcher) {
	if c.Watch != nil {
		watcher = c.Watch(ctx)
	}
	if watcher != nil {
		watcher.Begin(c)
	}
	return watcher
}

// job is a started shell. Its output backs up until wait is called.
type job struct {
	command Command
	process *process
	tail    *tail
	masked  secret.Stream
	// chunks carries cleaned output, and is closed when no process holds the pipe any more.
	chunks chan string
}

func start(command Command, watcher Watcher, output *tail) (*job, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if !command.Attended {
		command.Env = Unattended(command.Env)
	}
	process, err := launch(command, watcher, writer, writer)
	if err != nil {
		_ = reader.Close()
		return nil, err
	}
	j := &job{command: command, process: process, tail: output, chunks: make(chan string)}
	j.masked.Set = command.Secrets
	go j.pump(reader)
	return j, nil
}

func (j *job) pump(pipe *os.File) {
	defer close(j.chunks)
	defer pipe.Close()
	var cleaner cleaner
	buffer := make([]byte, pipeCapacity)
	for {
		n, err := pipe.Read(buffer)
		if text := cleaner.clean(buffer[:n], err != nil); text != "" {
			j.chunks <- text
		}
		if err != nil {
			return
		}
	}
}

func (j *job) wait(ctx context.Context) exit {
	// Cancelling on the way out also ends the command if a callback panics.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if j.command.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, j.command.Timeout, errTimedOut)
		defer stop()
	}
	exited := make(chan exit, 1)
	go func() { exited <- j.process.wait(ctx) }()
	exit := j.follow(exited)
	j.linger()
	j.keep(j.masked.Rest())
	if j.process.nowhere != "" {
		j.keep("\n" + goneNote(j.command.Dir))
	}
	if note := j.explain(exit); note != "" {
		j.take("\n" + note)
	}
	if pipeFree := discard(j.chunks); exit.killedFor == nil {
		j.command.Leftovers.adopt(j.process.tree, pipeFree)
	} else {
		j.process.tree.release()
	}
	return exit
}

// explain tells the model how to go on if the command may have failed for the way in which it was run.
func (j *job) explain(ended exit) string {
	switch {
	case j.process.box != nil:
		note := sandboxNote(j.command, j.process.box.Refused(), j.tail.result().Output, ended.code)
		notes := append(j.process.box.SetAside(), redactionNote(j.command.Dir, j.process.box.ReadRedacted()), note)
		return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "\n")
	case j.process.unwatch != nil:
		return watchNote(j.tail.result().Output, ended.code)
	}
	return ""
}

// follow takes output until the shell exits.
func (j *job) follow(exited <-chan exit) exit {
	chunks := j.chunks
	var progressDue, noteDue <-chan time.Time
	if j.command.Background && j.process.box != nil {
		noteDue = time.Tick(notePeriod)
	}
	for {
		select {
		case chunk, open := <-chunks:
			if !open {
				chunks = nil
				continue
			}
			j.take(chunk)
			if progressDue == nil && j.command.OnProgress != nil {
				progressDue = time.After(progressPeriod)
			}
		case <-progressDue:
			progressDue = nil
			j.command.OnProgress(j.tail.result())
		case <-noteDue:
			if note := redactionNote(j.command.Dir, j.process.box.ReadRedacted()); note != "" {
				noteDue = nil
				j.take("\n" + note + "\n")
			}
		case exit := <-exited:
			return exit
		}
	}
}

// linger takes the output that trails the shell's exit, without waiting for a background process to close the pipe.
func (j *job) linger() {
	deadline := time.Now().Add(lingerTime)
	// However slow the callbacks are, two more reads hold all that the shell wrote: one in hand, one in the pipe.
	for reads := 0; reads < 2 || time.Now().Before(deadline); reads++ {
		select {
		case chunk, open := <-j.chunks:
			if !open {
				return
			}
			j.take(chunk)
		case <-time.After(lingerTime):
			return
		}
	}
}

func (j *job) take(chunk string) { j.keep(j.masked.Next(chunk)) }

func (j *job) keep(chunk string) {
	if chunk == "" {
		return
	}
	j.tail.write(chunk)
	if j.command.OnOutput != nil {
		j.command.OnOutput(chunk)
	}
}

// discard drains later output, since closing the pipe would kill a background server at its next log line. The
// channel that it returns is closed when no process holds the pipe any more.
func discard(chunks <-chan string) <-chan struct{} {
	pipeFree := make(chan struct{})
	go func() {
		defer close(pipeFree)
		for range chunks { //nolint:revive // discarding is the point
		}
	}()
	return pipeFree
}
