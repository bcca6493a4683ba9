package shell

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"archimedes/internal/sys/environ"
)

// stopGrace is how long a service has to end by itself, and then again once it is told to.
const stopGrace = 500 * time.Millisecond

// services has the tree of each one that runs. It is process-wide, since any of them may work for any agent.
var services sync.Map

// Service is a program that is spoken to over its standard streams for as long as it runs.
type Service struct {
	// Input is its stdin, and Output its stdout.
	Input  io.Writer
	Output io.Reader
	// Exited is closed when the program has ended and all that it printed to stderr has been passed on.
	Exited <-chan struct{}
	// Stop ends the program and all that it started, and closes Output. It takes about a second at most.
	Stop func()

	cmd *exec.Cmd
}

// StartService runs args, whose first is the path of a program, without a shell or a terminal.
func StartService(args []string, dir string, env environ.Env, stderr io.Writer) (*Service, error) {
	cmd := &exec.Cmd{
		Path: args[0], Args: args, Dir: dir, Env: env.With("PWD", dir), Stderr: stderr, WaitDelay: stopGrace / 2,
	}
	// With a pipe of its own, Wait would close it before the last line is read.
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childOutput.Close()
	cmd.Stdout = childOutput
	input, err := cmd.StdinPipe()
	var t tree
	if err == nil {
		t, err = startTree(cmd)
	}
	if err != nil {
		output.Close()
		return nil, err
	}
	services.Store(cmd, t)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		defer services.Delete(cmd)
		_ = cmd.Wait() // ProcessState tells more than the error.
	}()
	stop := func() {
		defer t.release()
		defer output.Close()
		input.Close()
		select {
		case <-exited:
		case <-time.After(stopGrace):
		}
		if t.alive() {
			t.terminate()
			for deadline := time.Now().Add(stopGrace); t.alive() && time.Now().Before(deadline); {
				time.Sleep(stopGrace / 20)
			}
			t.kill()
		}
		<-exited
	}
	return &Service{Input: input, Output: output, Exited: exited, Stop: sync.OnceFunc(stop), cmd: cmd}, nil
}

// Ending says how the program ended, once it has: "exit status 1", or "signal: killed".
func (s *Service) Ending() string { return s.cmd.ProcessState.String() }

// PauseServices is the Pause of all services, such as the servers that carry out the calls of tools.
func PauseServices([]string) Paused {
	var all Paused // it is never complete, since a server may have its work done elsewhere
	var resumes []func()
	for _, t := range services.Range {
		paused := t.(tree).pause()
		all.PIDs, resumes = append(all.PIDs, paused.PIDs...), append(resumes, paused.Resume)
	}
	all.Resume = func() {
		for _, resume := range resumes {
			resume()
		}
	}
	return all
}
