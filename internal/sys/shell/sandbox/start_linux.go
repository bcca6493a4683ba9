//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell/watch"
)

// What is known of the kernel, and that the program can start itself, holds for the whole process.
var (
	enabled atomic.Bool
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

// Start starts a command in a session of its own. It changes cmd, which must then be waited for as usual.
// If the box will have no listener, unwatched is called before the command runs.
func Start(cmd *exec.Cmd, policy *Policy, unwatched func()) (*Box, error) {
	return start(cmd, policy, unwatched, namespaces(), landlockVersion())
}

func start(
	cmd *exec.Cmd, policy *Policy, unwatched func(), isolation *syscall.SysProcAttr, landlock int,
) (_ *Box, err error) {
	box, err := openBox(cmd, policy)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			box.Close()
		}
	}()
	order := jsonx.MustMarshal(order{
		Policy: policy, Mounts: isolation != nil, Landlock: landlock,
		Program: []byte(cmd.Path), Dir: []byte(cmd.Dir), Args: raw(cmd.Args), Env: raw(cmd.Env),
	})
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()

	cmd.Path, cmd.Args, cmd.Env = "/proc/self/exe", []string{helperName}, []string{}
	cmd.ExtraFiles = []*os.File{theirs}
	cmd.SysProcAttr = new(syscall.SysProcAttr)
	if isolation != nil {
		*cmd.SysProcAttr = *isolation
	}
	cmd.SysProcAttr.Setsid = true
	err = cmd.Start()
	_ = theirs.Close()
	if err != nil {
		return nil, err
	}
	box.Listener, err = instruct(ours, order, unwatched)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("set the sandbox up: %w", err)
	}
	return box, nil
}

// instruct gives the helper its order, and returns once that has become the command. The listener may be nil.
func instruct(helper *os.File, order []byte, unwatched func()) (listener *watch.Listener, err error) {
	if _, err := helper.Write(append(order, '\n')); err != nil {
		return nil, err
	}
	socket := int(helper.Fd())
	first, control := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	var size, controlSize int
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		size, controlSize, _, _, err = unix.Recvmsg(socket, first, control, unix.MSG_CMSG_CLOEXEC)
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlSize]); len(messages) > 0 {
		fds, _ := unix.ParseUnixRights(&messages[0])
		listener = watch.Adopt(fds[0])
	}
	if listener == nil {
		unwatched()
		_, _ = helper.Write([]byte{0}) // A helper that has failed is gone, and has said why.
	}
	complaint, _ := io.ReadAll(helper)
	if err == nil && (size < 1 || len(complaint) > 0) {
		err = errors.New(cmp.Or(string(complaint), "its helper has died"))
	}
	if err != nil && listener != nil {
		listener.Close()
		return nil, err
	}
	return listener, err
}

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), helperName), os.NewFile(uintptr(fds[1]), helperName), nil
}

func raw(texts []string) (all [][]byte) {
	for _, text := range texts {
		all = append(all, []byte(text))
	}
	return all
}
