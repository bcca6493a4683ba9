//go:build amd64 || arm64

package watch

import (
	"encoding/binary"
	"reflect"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

// Before Linux 7.4, a signal fails a call that waits for the listener with EINTR, unless its handler has SA_RESTART.
// Programs do not expect that of open or rename. So the filter also reports new handlers, and a process that has such
// a one is traced, by which its calls can be restarted.

const (
	saRestart = 0x10000000
	// sigIgn is the last value of a handler that is no function.
	sigIgn = 1
	// The errors with which the kernel marks an interrupted call, which no program sees: ERESTARTSYS, ERESTARTNOINTR.
	restartIfAsked, restartAlways = 512, 513
)

// faults come from what a thread itself does, and so never while it waits.
func faults() []unix.Signal {
	return []unix.Signal{
		unix.SIGILL, unix.SIGTRAP, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGPIPE, unix.SIGXFSZ, unix.SIGSYS,
	}
}

// unreportedSignals add those of a terminal, which commands do not have. Every bash and Python handles SIGINT.
func unreportedSignals() []unix.Signal {
	return append(faults(), unix.SIGINT, unix.SIGQUIT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)
}

// signalCalls is the part of the filter that reports new handlers, and debuggers that need a process for themselves.
func signalCalls(notify, allow bpf.Program) bpf.Program {
	handlers := bpf.Join(bpf.LoadArgument(1), bpf.If(0, allow), bpf.LoadArgument(0))
	for _, signal := range unreportedSignals() {
		handlers = append(handlers, bpf.If(uint32(signal), allow)...)
	}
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
	if n.arch != bpf.NativeArch() {
		return false
	}
	if n.number == unix.SYS_PTRACE {
		l.answerDebugger(n)
		return true
	}
	caller := Process(n.pid)
	if l.tracer.hasLost(caller) && l.isWaiting(n) {
		l.tracer.follow(caller, false)
	}
	switch note := &l.tracer.threads[caller]; {
	case n.number == unix.SYS_RT_SIGACTION:
		l.answerHandler(n)
		return true
	case n.number == unix.SYS_CONNECT && note.mark.Load() > 0:
		note.socket.Store(n.socketInode())
	}
	return false
}

// answerDebugger makes way, since a thread can have only one tracer.
func (l *Listener) answerDebugger(n *notification) {
	if n.arguments[0] != unix.PTRACE_TRACEME {
		leaving.free(Process(int32(n.arguments[1])))
	} else if leaving.ask(Process(n.pid), 0) {
		l.finish(n, restartAlways) // it cannot be freed while it waits here
		return
	}
	l.goOn(n)
}

func (l *Listener) answerHandler(n *notification) {
	defer l.goOn(n)
	caller, signal := Process(n.pid), unix.Signal(n.arguments[0])
	var action [16]byte // struct sigaction starts with the handler and the flags
	if _, err := n.read(n.arguments[1], action[:]); err != nil {
		return
	}
	switch handler, flags := binary.NativeEndian.Uint64(action[:]), binary.NativeEndian.Uint64(action[8:]); {
	case handler <= sigIgn:
		if signal == unix.SIGCHLD && l.tracer.threads[caller].mark.Load() > 0 && caller.mayHaveChildren() {
			leaving.ask(caller, parenting)
		}
	case signal == unix.SIGTERM && caller.catches(unix.SIGILL):
		// A test runner that reports crashes ends at SIGTERM. It may take a tracer for a debugger, and break into it.
	case flags&saRestart == 0 || signal == unix.SIGCHLD && l.tracer.threads[caller].mark.Load() == parenting:
		if l.isWaiting(n) {
			l.tracer.follow(caller, signal == unix.SIGCHLD)
		}
	}
}

// needsRestart reports whether an interrupted call was waiting for the listener. One that waits by nature stays
// interrupted, since programs put a time limit on those with an alarm.
func (t *tracer) needsRestart(n *notification) bool {
	switch n.number {
	case unix.SYS_RT_SIGACTION, unix.SYS_PTRACE, unix.SYS_LISTEN:
		return true
	case unix.SYS_CONNECT:
		return n.socketInode() != t.threads[n.pid].socket.Load()
	}
	known := signatures()
	index := slices.IndexFunc(known, func(s signature) bool { return s.number == n.number })
	return index >= 0 && (known[index].op != Write || !n.awaitsPipe(known[index]))
}

// awaitsPipe reports whether a call opens one end of a named pipe, which waits for the other.
func (n *notification) awaitsPipe(s signature) bool {
	flags, _ := n.flags(s)
	path, err := n.resolve(s.path, true)
	var file unix.Stat_t
	return flags&(unix.O_NONBLOCK|unix.O_RDWR) == 0 && err == nil && unix.Stat(path, &file) == nil &&
		file.Mode&unix.S_IFMT == unix.S_IFIFO
}

func (n *notification) socketInode() uint32 {
	var socket unix.Stat_t
	_ = unix.Stat(Process(n.pid).entry("fd/"+strconv.Itoa(int(int32(n.arguments[0])))), &socket)
	return uint32(socket.Ino)
}
