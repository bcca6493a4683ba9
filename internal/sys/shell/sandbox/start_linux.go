//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

// spawnerPatience bounds the wait for a spawner that has been stopped.
const spawnerPatience = 30 * time.Second

// What is known of the kernel, that the program can start itself, and its spawner, hold for the whole process.
var (
	enabled atomic.Bool
	spawner spawnerLink
	// namespaces returns how a process gets a mount namespace that it may change, or nil.
	namespaces = sync.OnceValue(findNamespaces)
)

// Available returns the level that holds here. The first call takes about a millisecond.
func Available() Level {
	switch {
	case !enabled.Load() || landlockVersion() < landlockRefer:
		return None
	case namespaces() == nil:
		return Landlock
	}
	return Namespaces
}

// findNamespaces tries without a user namespace first, in which root could not use other users' files.
func findNamespaces() *syscall.SysProcAttr {
	same := func(id int) []syscall.SysProcIDMap {
		return []syscall.SysProcIDMap{{ContainerID: id, HostID: id, Size: 1}}
	}
	for _, attributes := range []*syscall.SysProcAttr{
		{Unshareflags: unix.CLONE_NEWNS},
		{
			Unshareflags: unix.CLONE_NEWNS, Cloneflags: unix.CLONE_NEWUSER, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN},
			UidMappings: same(os.Geteuid()), GidMappings: same(os.Getegid()),
		},
	} {
		// Go changes a mount in a new namespace before it runs the program, so to miss that is to succeed.
		_, err := syscall.ForkExec("/dev/null/none", nil, &syscall.ProcAttr{Sys: attributes})
		if errors.Is(err, unix.ENOTDIR) {
			return attributes
		}
	}
	return nil
}

// Start starts a command in a session of its own. Its stdout, its stderr and any stdin must be files. It sets
// cmd.Process, and cmd must then be waited for as usual.
func Start(cmd *exec.Cmd, policy *Policy, hooks Hooks) (*Box, error) {
	return start(cmd, policy, hooks, landlockVersion())
}

func start(cmd *exec.Cmd, policy *Policy, hooks Hooks, landlock int) (_ *Box, err error) {
	box, err := openBox(cmd, policy)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			box.Close()
		}
	}()
	dir, err := filepath.Abs(cmd.Dir)
	if err != nil {
		return nil, err
	}
	stdout, _ := cmd.Stdout.(*os.File)
	stderr, _ := cmd.Stderr.(*os.File)
	streams := []int{int(stdout.Fd()), int(stderr.Fd())}
	if stdin, given := cmd.Stdin.(*os.File); given {
		streams = append(streams, int(stdin.Fd()))
	}
	line, err := spawner.dial()
	if err != nil {
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	defer line.Close()
	line.Limit(spawnerPatience)
	err = line.Send(order{
		Policy: policy, Mounts: namespaces() != nil, Landlock: landlock,
		Program: []byte(cmd.Path), Dir: []byte(dir), Args: raw(cmd.Args), Env: raw(cmd.Env),
	}, streams...)
	if err == nil {
		cmd.Process, box.Listener, err = follow(line, hooks)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		spawner.kill()
	}
	if err != nil {
		return nil, err
	}
	box.setBlind(box.Listener == nil)
	return box, nil
}

// follow acts on the spawner's reports until the command runs. The listener may be nil.
func follow(line *sidecar.Conn, hooks Hooks) (_ *os.Process, listener *watch.Listener, _ error) {
	for {
		var news report
		line.Limit(spawnerPatience)
		fds, err := line.Receive(&news)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("the sandbox does not answer: %w", err)
		case news.Problem != "":
			return nil, nil, errors.New(news.Problem)
		case news.PID == 0:
			hooks.Unwatched()
		default:
			hooks.Started(news.PID)
		}
		line.Limit(spawnerPatience)
		_ = line.Send(struct{}{}) // a command that runs needs the spawner no more
		if news.PID == 0 {
			continue
		}
		if len(fds) > 0 {
			listener = watch.Adopt(fds[0])
		}
		process, err := os.FindProcess(news.PID)
		return process, listener, err
	}
}

func raw(texts []string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}
