//go:build amd64 || arm64

package watch

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

const (
	changingOpen = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	contentless  = unix.O_DIRECTORY | unix.O_PATH
	// nameless is O_TMPFILE without its O_DIRECTORY.
	nameless = unix.O_TMPFILE &^ unix.O_DIRECTORY
	none     = -1
)

// place says which arguments of a call hold a directory's descriptor and a name.
type place struct{ dir, name int }

func plain(name int) place { return place{none, name} }

func at(dir int) place { return place{dir, dir + 1} }

// signature says how to read a call. No call has its flags first, so 0 means that it has none.
type signature struct {
	number     uint32
	op         Op
	path, from place
	flags      int
	// implied are the flags of a call that has none.
	implied int
	// ofLink says that it never follows a link at the end of its path.
	ofLink bool
	// makesLink says that its first argument is the target of a new symbolic link.
	makesLink bool
	// forGuard says that it changes no file's content.
	forGuard bool
}

// signatures must not have what Go calls between vfork and execve: the thread that waits for that holds up the
// garbage collector, and so the goroutine that would answer.
func signatures() []signature {
	return slices.Concat(olderCalls, []signature{
		{number: unix.SYS_OPENAT, op: Write, path: at(0), flags: 2},
		{number: unix.SYS_OPENAT2, op: Write, path: at(0)},
		{number: unix.SYS_TRUNCATE, op: Truncate, path: plain(0)},
		{number: unix.SYS_FCHMOD, op: Chmod, path: place{0, none}},
		{number: unix.SYS_FCHMODAT, op: Chmod, path: at(0)},
		{number: unix.SYS_FCHMODAT2, op: Chmod, path: at(0)},
		{number: unix.SYS_SETXATTR, op: Chmod, path: plain(0)},
		{number: unix.SYS_LSETXATTR, op: Chmod, path: plain(0), ofLink: true},
		{number: unix.SYS_FSETXATTR, op: Chmod, path: place{0, none}},
		{number: unix.SYS_SETXATTRAT, op: Chmod, path: at(0)},
		{number: unix.SYS_REMOVEXATTR, op: Touch, path: plain(0)},
		{number: unix.SYS_LREMOVEXATTR, op: Touch, path: plain(0), ofLink: true},
		{number: unix.SYS_FREMOVEXATTR, op: Touch, path: place{0, none}},
		{number: unix.SYS_REMOVEXATTRAT, op: Touch, path: at(0), flags: 2},
		{number: unix.SYS_FILE_SETATTR, op: Touch, path: at(0), flags: 4},
		{number: unix.SYS_IOCTL, op: Touch, path: place{0, none}}, // only as chattr makes it
		{number: unix.SYS_UTIMENSAT, op: Touch, path: at(0), flags: 3},
		{number: unix.SYS_FCHOWNAT, op: Touch, path: at(0), flags: 4},
		{number: unix.SYS_FCHOWN, op: Touch, path: place{0, none}},
		{number: unix.SYS_LINKAT, op: Create, from: at(0), path: at(2), flags: 4},
		{number: unix.SYS_SYMLINKAT, op: Create, path: at(1), makesLink: true},
		{number: unix.SYS_MKNODAT, op: Create, path: at(0)},
		{number: unix.SYS_MKDIRAT, op: Mkdir, path: at(0)},
		{number: unix.SYS_UNLINKAT, op: Remove, path: at(0), flags: 2},
		{number: unix.SYS_RENAMEAT, op: Rename, from: at(0), path: at(2)},
		{number: unix.SYS_RENAMEAT2, op: Rename, from: at(0), path: at(2), flags: 4},
	})
}

// Extras are the calls that a filter reports besides those that change files.
type Extras struct {
	// Guarded are those that any guard needs: connect, listen and rmdir.
	Guarded bool
	// Attributes are those that only Touch.
	Attributes bool
	// Deputized is for a tree whose guard delegates.
	Deputized bool
	// Reads open a file for reading. Programs make many of those.
	Reads bool
}

func program(extras Extras) bpf.Program {
	notify, allow := bpf.Return(unix.SECCOMP_RET_USER_NOTIF), bpf.Return(unix.SECCOMP_RET_ALLOW)
	filter := bpf.Join(
		bpf.LoadNativeCall(notify),
		// A ring changes files without a call. Programs do without one, as they must in Docker.
		bpf.If(unix.SYS_IO_URING_SETUP, bpf.Fail(unix.ENOSYS)),
	)
	if extras.Deputized {
		filter = bpf.Join(filter, deputyLimits())
	}
	for _, s := range signatures() {
		if s.op == Touch && !extras.Attributes || s.forGuard && !extras.Guarded {
			continue
		}
		verdict := notify
		switch {
		case s.number == unix.SYS_IOCTL:
			verdict = bpf.Join(bpf.LoadArgument(1), bpf.If(unix.FS_IOC_SETFLAGS, notify), allow)
		case s.op == Write && s.flags != 0 && extras.Reads:
			verdict = bpf.Join(bpf.LoadArgument(s.flags), bpf.IfAny(nameless, notify), bpf.IfAny(contentless, allow), notify)
		case s.op == Write && s.flags != 0:
			verdict = bpf.Join(bpf.LoadArgument(s.flags), bpf.IfAny(changingOpen, notify), allow)
		}
		filter = append(filter, bpf.If(s.number, verdict)...)
	}
	if extras.Guarded {
		filter = bpf.Join(filter, bpf.If(unix.SYS_CONNECT, notify), bpf.If(unix.SYS_LISTEN, notify))
	}
	if !kernelRestarts() {
		filter = bpf.Join(filter, signalCalls(notify, allow))
	}
	return bpf.Join(filter, allow)
}

// deputyLimits is the part of the filter that takes away what could mislead a deputy.
func deputyLimits() bpf.Program {
	return bpf.Join(
		// It could not keep to a program's own rules, so that is told that it can have none.
		bpf.If(unix.SYS_LANDLOCK_CREATE_RULESET, bpf.Fail(unix.EOPNOTSUPP)),
		// The files of a mount that is attached nowhere have false paths.
		bpf.If(unix.SYS_OPEN_TREE, bpf.Fail(unix.EPERM)),
		bpf.If(unix.SYS_OPEN_TREE_ATTR, bpf.Fail(unix.EPERM)),
		bpf.If(unix.SYS_FSMOUNT, bpf.Fail(unix.EPERM)),
	)
}

// Start calls fork on a thread that has the filter, which the processes that it starts inherit. They wait until
// the listener is served, as fork would if it opened a file. After an error, fork has not been called.
func Start(reads bool, fork func()) (listener *Listener, err error) {
	OnThrowawayThread(func() {
		var fd int
		fd, err = Install(Extras{Reads: reads})
		if err == nil {
			listener = Adopt(fd)
			fork()
		}
	})
	return listener, err
}

// kernelIsBefore goes by the version, for what the kernel cannot be asked.
func kernelIsBefore(major, minor int) bool {
	var system unix.Utsname
	running := make([]int, 2)
	_ = unix.Uname(&system)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &running[0], &running[1])
	return slices.Compare(running, []int{major, minor}) < 0
}

func mayLookIntoChildren() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	own, _ := os.Readlink("/proc/self") // it may be missing, or that of another namespace
	return own == strconv.Itoa(os.Getpid()) && (len(scope) == 0 || scope[0] < '2')
}

// OnThrowawayThread runs work that changes its thread for good. Go ends a thread whose goroutine ends while it is
// locked to it, and starts no other from it.
func OnThrowawayThread(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			work()
			return
		}
		// The main thread never ends. While it is held here, the next goroutine gets another.
		defer runtime.UnlockOSThread()
		OnThrowawayThread(work)
	}()
	<-done
}

// Install puts the filter on this thread, and returns the descriptor for Adopt. It gives up the right to gain
// privileges only where the kernel insists, which it does not for root.
func Install(extras Extras) (fd int, err error) {
	if kernelIsBefore(5, 9) { // from then on, a listener hears when the filter's last process is gone
		return 0, errors.New("the kernel is older than 5.9")
	}
	if !mayLookIntoChildren() {
		return 0, errors.New("the memory of processes cannot be read")
	}
	filter := program(extras)
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if kernelRestarts() {
		flags |= restartBeforeRecv
	}
	fd, err = filter.Install(flags)
	if errors.Is(err, unix.EINVAL) { // before Linux 5.19
		flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		fd, err = filter.Install(flags)
	}
	if errors.Is(err, unix.EACCES) && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		return filter.Install(flags)
	}
	return fd, err
}
