//go:build amd64 || arm64

package watch

import (
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// atCall is the signal of a stop at the start or the end of a call.
	atCall = unix.SIGTRAP | 0x80
	// If maxStandstill signals in a row find a thread at one place, and yet another is due, they come faster than they
	// can be passed on. It then gets a respite from them, without which it would never get further.
	maxStandstill = 4
	respiteTime   = time.Millisecond
)

// tracee is a traced thread. Its methods are for when it has stopped.
type tracee struct {
	Process
	registers  registers
	standstill int
	// respiteEnds is zero unless we have blocked its signals, and blocked has those that it had blocked itself.
	respiteEnds time.Time
	blocked     uint64
}

func (t *tracee) deliver(signal unix.Signal) {
	if t.finishRestart(signal) {
		return
	}
	last := t.registers.place()
	_ = t.registers.load(t.Process)
	t.standstill = (t.standstill + 1) % maxStandstill
	if t.registers.place() != last {
		t.standstill = 1
	}
	switch {
	case t.standstill == 0 && signal != unix.SIGSTOP && !slices.Contains(faults(), signal) && t.hasSignalDue():
		t.beginRespite(signal)
	case t.isInterrupted() && t.call().needsRestart():
		t.restartAfter(signal)
	default:
		_ = ptrace(unix.PTRACE_CONT, t.Process, uintptr(signal))
	}
}

// beginRespite blocks the thread's signals, at which the kernel puts this one back.
func (t *tracee) beginRespite(signal unix.Signal) {
	all := ^uint64(0)
	for _, fault := range faults() {
		all &^= 1 << (fault - 1)
	}
	t.respiteEnds = time.Now().Add(respiteTime)
	t.mask(unix.PTRACE_GETSIGMASK, &t.blocked)
	t.mask(unix.PTRACE_SETSIGMASK, &all)
	t.runToCall(signal)
}

// continuesRespite ends one before any call that could tell what is blocked. Otherwise it lets the thread go on.
func (t *tracee) continuesRespite(signal unix.Signal) bool {
	if t.respiteEnds.IsZero() {
		return false
	}
	if signal == atCall && time.Now().Before(t.respiteEnds) && t.registers.load(t.Process) == nil && t.call().isOnFiles() {
		t.runToCall(0)
		return true
	}
	t.respiteEnds = time.Time{}
	t.mask(unix.PTRACE_SETSIGMASK, &t.blocked)
	return false
}

func (n *notification) isOnFiles() bool {
	switch n.number {
	case unix.SYS_READ, unix.SYS_WRITE, unix.SYS_CLOSE, unix.SYS_LSEEK, unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX,
		unix.SYS_FCNTL, unix.SYS_IOCTL:
		return true
	}
	return n.needsRestart()
}

// runToCall has the thread stop at its next call, or else at the end of its respite.
func (t *tracee) runToCall(signal unix.Signal) {
	_ = ptrace(unix.PTRACE_SYSCALL, t.Process, uintptr(signal))
	for time.Now().Before(t.respiteEnds) {
		if next, err := waitid(unix.P_PID, t.Process, unix.WNOWAIT|unix.WNOHANG); err != nil || next.thread != 0 {
			return
		}
		_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	_ = ptrace(unix.PTRACE_INTERRUPT, t.Process, 0)
}

func (t *tracee) mask(request uintptr, signals *uint64) {
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, request, uintptr(t.Process), unsafe.Sizeof(*signals),
		uintptr(unsafe.Pointer(signals)), 0, 0)
}
