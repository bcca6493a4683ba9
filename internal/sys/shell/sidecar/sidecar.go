//go:build unix

// Package sidecar starts the program a second time. The two make calls as an agent and a worker do, and can also pass
// descriptors.
package sidecar

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// socketFD is the first of exec.Cmd's ExtraFiles.
const socketFD = 3

// Start runs the program with a name as its only argument, by which Inherited knows it.
func Start(name string, attributes syscall.SysProcAttr) (*Conn, *os.Process, error) {
	program, err := os.Executable()
	if runtime.GOOS == "linux" {
		program = "/proc/self/exe" // still this version after an upgrade
	} else if err != nil {
		return nil, nil, err
	}
	ours, theirs, err := pair()
	if err != nil {
		return nil, nil, err
	}
	defer theirs.Close()
	// In a session of its own, it is spared what is sent to the agent's terminal or process group.
	attributes.Setsid = true
	cmd := &exec.Cmd{
		Path: program, Args: []string{name}, Dir: "/", Env: []string{},
		ExtraFiles: []*os.File{theirs}, SysProcAttr: &attributes,
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, nil, err
	}
	go func() { _ = cmd.Wait() }()
	return ours, cmd.Process, nil
}

// Inherited reports whether this process was started under a name, and if so returns the line to its parent.
func Inherited(name string) (parent *Conn, is bool) {
	if len(os.Args) != 1 || os.Args[0] != name {
		return nil, false
	}
	parent, err := open(socketFD)
	if err != nil {
		os.Exit(1)
	}
	return parent, true
}

// pair returns a new line, and its other end for another process.
func pair() (ours *Conn, theirs *os.File, err error) {
	// macOS cannot make them close-on-exec at once.
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, err = open(fds[0])
	if err != nil {
		_ = unix.Close(fds[1])
		return nil, nil, err
	}
	return ours, os.NewFile(uintptr(fds[1]), "socket"), nil
}
