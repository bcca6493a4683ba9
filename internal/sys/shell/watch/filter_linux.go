//go:build amd64 || arm64

package watch

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// Offsets in struct seccomp_data. An argument's low half comes first.
	numberAt, archAt, argumentsAt = 0, 4, 16
	// x32Bit marks the calls of amd64's second ABI.
	x32Bit       = 0x40000000
	changingOpen = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	none         = -1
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
		{number: unix.SYS_LSETXATTR, op: Chmod, path: plain(0)},
		{number: unix.SYS_FSETXATTR, op: Chmod, path: place{0, none}},
		{number: unix.SYS_LINKAT, op: Create, path: at(2)},
		{number: unix.SYS_SYMLINKAT, op: Create, path: at(1)},
		{number: unix.SYS_MKDIRAT, op: Mkdir, path: at(0)},
		{number: unix.SYS_UNLINKAT, op: Remove, path: at(0)},
		{number: unix.SYS_RENAMEAT, op: Rename, from: at(0), path: at(2)},
		{number: unix.SYS_RENAMEAT2, op: Rename, from: at(0), path: at(2), flags: 4},
	})
}

func program() []unix.SockFilter {
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	// when skips some instructions unless a test holds.
	when := func(test uint16, value uint32, instructions uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: instructions}
	}
	verdict := func(action uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
	}
	notify, allow := verdict(unix.SECCOMP_RET_USER_NOTIF), verdict(unix.SECCOMP_RET_ALLOW)

	filter := []unix.SockFilter{
		load(archAt),
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: nativeArch, Jt: 1},
		notify,
		load(numberAt), when(unix.BPF_JSET, x32Bit, 1), notify,
		// A ring changes files without a call. Programs do without one, as they must in Docker.
		when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, 1), verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
	for _, s := range signatures() {
		if s.op == Write && s.flags != 0 {
			filter = append(filter, when(unix.BPF_JEQ, s.number, 4),
				load(argumentsAt+8*s.flags), when(unix.BPF_JSET, changingOpen, 1), notify, allow)
		} else {
			filter = append(filter, when(unix.BPF_JEQ, s.number, 1), notify)
		}
	}
	return append(filter, allow)
}

// Start calls fork on a thread that has the filter, which the processes that it starts inherit. They wait until
// the listener is served. After an error, fork has not been called.
func Start(fork func()) (listener *Listener, err error) {
	if !kernelIsRecent() {
		return nil, errors.New("the kernel is older than 5.9")
	}
	if !mayLookIntoChildren() {
		return nil, errors.New("the memory of processes cannot be read")
	}
	onThrowawayThread(func() {
		var fd int
		fd, err = install()
		if err == nil {
			listener = Adopt(fd)
			fork()
		}
	})
	return listener, err
}

// kernelIsRecent reports whether a listener can let a call go on, and hears when the filter's last process is gone.
func kernelIsRecent() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 9
}

func mayLookIntoChildren() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	_, err := os.Stat("/proc/self/fd")
	return err == nil && (len(scope) == 0 || scope[0] < '2')
}

// onThrowawayThread relies on Go ending a thread whose goroutine ends while it is locked to it.
func onThrowawayThread(work func()) {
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
		onThrowawayThread(work)
	}()
	<-done
}

// install gives up the right to gain privileges only where the kernel insists, which it does not for root.
func install() (fd int, err error) {
	filter := program()
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW |
		unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	try := func() {
		result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(&header)))
		fd, err = int(result), nil
		if errno != 0 {
			err = errno
		}
	}
	try()
	if errors.Is(err, unix.EINVAL) { // before Linux 5.19
		flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		try()
	}
	if errors.Is(err, unix.EACCES) && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		try()
	}
	return fd, err
}
