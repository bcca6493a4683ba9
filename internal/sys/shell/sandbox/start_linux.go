//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/shell/sidecar"
	"archimedes/internal/sys/shell/watch"
)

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
	ordered := *policy
	ordered.Exemptions = nil // they are many, and for the supervisor
	given := order{
		Policy: &ordered, Mounts: namespaces() != nil, Landlock: landlock,
		Redacts: policy.Redact != nil,
		Program: []byte(cmd.Path), Dir: []byte(dir), Args: raw(cmd.Args), Env: raw(cmd.Env),
	}
	line, born, err := spawner.spawn(given, streams)
	if refusal, is := errors.AsType[*calls.Error](err); is && refusal.Code == errNoListener.Code {
		hooks.Unwatched()
		box.stand(policy)
		given.Unwatched = true
		line, born, err = spawner.spawn(given, streams)
	}
	if err != nil {
		return nil, err
	}
	hooks.Started(born.PID)
	line.Limit(spawnerPatience)
	_ = calls.Notify(line, adopt, born.PID) // a command that runs needs the spawner no more
	if held := line.Take(born.Held); len(held) > 0 {
		box.Listener = watch.Adopt(held[0])
		box.release = func() { sidecar.CloseAll(held[1:]) }
	}
	cmd.Process, err = os.FindProcess(born.PID)
	return box, err
}

func raw(texts []string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}
