//go:build amd64 || arm64

package watch

import (
	"encoding/binary"
	"reflect"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

// Before Linux 7.4, a signal fails a call that waits for the listener with EINTR, unless its handler has SA_RESTART.
// Programs do not expect that of open or rename. So we trace two kinds of process, and restart their calls:
//
//   - One that sets such a handler for SIGCHLD, which the filter reports. It reports no other, since that call too can
//     then fail in a process that is not traced.
//   - One that is seen to catch another signal that tends to recur, while it has no child and no other thread. A traced
//     process is woken also by signals that it ignores, so the end of a child would cut its writes short.

const (
	// restartBeforeRecv is SECCOMP_FILTER_FLAG_RESTART_BEFORE_RECV.
	restartBeforeRecv = 1 << 6
	saRestart         = 0x10000000
	// sigIgn is the last value of a handler that is no function.
	sigIgn = 1
	// The errors with which the kernel marks an interrupted call, which no program sees: ERESTARTSYS, ERESTARTNOINTR.
	restartIfAsked, restartAlways = 512, 513
)

var kernelRestarts = sync.OnceValue(func() bool { return knowsFlag(restartBeforeRecv) })

// knowsFlag installs nothing: the kernel checks the flags, and then misses the filter.
func knowsFlag(flag uintptr) bool {
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flag, 0)
	return errno == unix.EFAULT
}

// faults come from what a thread itself does, and so never while it waits.
func faults() []unix.Signal {
	return []unix.Signal{
		unix.SIGILL, unix.SIGTRAP, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGPIPE, unix.SIGXFSZ, unix.SIGSYS,
	}
}

func recurringSignals() []unix.Signal {
	const realTime = 34 // the first that glibc leaves to programs
	return []unix.Signal{unix.SIGALRM, unix.SIGVTALRM, unix.SIGPROF, unix.SIGUSR1, unix.SIGUSR2, unix.SIGIO, realTime}
}

// signalCalls is the part of the filter that reports handlers, and debuggers that need a process for themselves.
func signalCalls(notify, allow bpf.Program) bpf.Program {
	handlers := bpf.Join(bpf.LoadArgument(1), bpf.If(0, allow), bpf.LoadArgument(0), bpf.Unless(uint32(unix.SIGCHLD), allow))
	// Go resets its handlers between vfork and execve, when nobody can answer. Those calls are known by their address.
	const runtimeSize = 1 << 20
	own := reflect.ValueOf(runtime.Gosched).Pointer()
	return bpf.Join(
		bpf.If(unix.SYS_RT_SIGACTION, bpf.Join(handlers, bpf.LoadCallerRegion(),
			bpf.If(uint32((own-runtimeSize)>>32), allow), bpf.If(uint32((own+runtimeSize)>>32), allow), notify)),
		bpf.If(unix.SYS_PTRACE, bpf.Join(bpf.LoadArgument(0),
			bpf.If(unix.PTRACE_TRACEME, notify), bpf.If(unix.PTRACE_ATTACH, notify), bpf.If(unix.PTRACE_SEIZE, notify), allow)),
	)
}

// trace starts or ends the tracing that a call needs. It answers one that is reported only for that.
func (l *Listener) trace(n *notification) (answered bool) {
	if kernelRestarts() || n.arch != bpf.NativeArch() {
		return false
	}
	switch n.number {
	case unix.SYS_PTRACE:
		l.answerDebugger(n)
		return true
	case unix.SYS_RT_SIGACTION: // a runtime that is setting all of its handlers only seems to be of the second kind
		l.answerHandler(n)
		return true
	}
	caller := Process(n.pid)
	if l.tracer.misses(caller) && l.isWaiting(n) {
		l.tracer.follow(caller)
	}
	if note := l.tracer.notes.of(caller); n.number == unix.SYS_CONNECT && note.mark.Load() > 0 {
		note.socket.Store(n.socketInode())
	}
	return false
}

// answerDebugger makes way, since a thread can have only one tracer.
func (l *Listener) answerDebugger(n *notification) {
	if n.arguments[0] != unix.PTRACE_TRACEME {
		leaving.yield(Process(int32(n.arguments[1])).leader())
	} else if leaving.ask(Process(n.pid)) {
		l.finish(n, restartAlways) // it cannot be freed while it waits here
		return
	}
	l.goOn(n)
}

// answerHandler takes a new handler for SIGCHLD, or the end of one.
func (l *Listener) answerHandler(n *notification) {
	defer l.goOn(n)
	var action [16]byte // struct sigaction starts with the handler and the flags
	if _, err := n.read(n.arguments[1], action[:]); err != nil || !l.isWaiting(n) {
		return
	}
	caller := Process(n.pid)
	switch handler, flags := binary.NativeEndian.Uint64(action[:]), binary.NativeEndian.Uint64(action[8:]); {
	case handler > sigIgn && flags&saRestart == 0:
		l.tracer.follow(caller)
	case handler <= sigIgn && l.tracer.notes.of(caller).mark.Load() > 0 && !caller.isAlone(caller.status()):
		for _, thread := range caller.Threads() {
			leaving.ask(thread)
		}
	}
}
