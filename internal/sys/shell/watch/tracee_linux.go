//go:build amd64 || arm64

package watch

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// atCall is the signal of a stop at the start or the end of a call.
	atCall = unix.SIGTRAP | 0x80
	// If maxStandstill signals in a row find a thread at one place, and yet another is due, they come faster than they
	// can be passed on. It then gets a respite from them, without which it would never get further.
	maxStandstill = 4
	respiteTime   = time.Millisecond
	// maxFloods in a row tell a flood from a busy machine. A thread is let go then if it could outlive us, since its
	// respite would never end if we were killed.
	maxFloods = 32
)

// tracee is a traced thread. Its methods are for when it has stopped.
type tracee struct {
	Process
	tracer     *tracer
	registers  registers
	standstill int
	floods     int
	// respiteEnds is zero unless we have blocked its signals, and blocked has those that it had blocked itself.
	respiteEnds time.Time
	blocked     uint64
}

func (t *tracee) deliver(signal unix.Signal) {
	last := t.registers.place()
	_ = t.registers.load(t.Process)
	t.standstill = (t.standstill + 1) % maxStandstill
	if t.registers.place() != last {
		t.standstill, t.floods = 1, 0
	}
	switch {
	case t.standstill != 0:
	case !t.isFloodedBy(signal):
		t.floods = 0
	case t.tracer.endsWithUs(t.Process):
		t.beginRespite(signal)
		return
	default:
		t.floods++
	}
	if t.isInterrupted() && t.tracer.needsRestart(t.call()) {
		t.restartAfter(signal)
	} else {
		_ = ptrace(unix.PTRACE_CONT, t.Process, uintptr(signal))
	}
}

// isFloodedBy leaves out real-time signals that are merely queued, which must keep their order.
func (t *tracee) isFloodedBy(signal unix.Signal) bool {
	const firstRealTime = 32
	status := t.status()
	return (status.has("SigPnd", signal) || status.has("ShdPnd", signal)) && signal != unix.SIGSTOP &&
		!slices.Contains(faults(), signal) && (signal < firstRealTime || signalOf(t.Process).code == siTimer)
}

// beginRespite blocks the thread's signals, at which the kernel puts this one back.
func (t *tracee) beginRespite(signal unix.Signal) {
	all := ^maskOf(faults()...)
	t.respiteEnds = time.Now().Add(respiteTime)
	ptraceWith(unix.PTRACE_GETSIGMASK, t.Process, &t.blocked)
	ptraceWith(unix.PTRACE_SETSIGMASK, t.Process, &all)
	t.runToCall(signal)
}

// continuesRespite ends one before any call that could tell what is blocked. Otherwise it lets the thread go on.
func (t *tracee) continuesRespite(signal unix.Signal) bool {
	if t.respiteEnds.IsZero() {
		return false
	}
	if signal == atCall && time.Now().Before(t.respiteEnds) && t.registers.load(t.Process) == nil && t.isOnFiles() {
		t.runToCall(0)
		return true
	}
	t.respiteEnds = time.Time{}
	ptraceWith(unix.PTRACE_SETSIGMASK, t.Process, &t.blocked)
	return false
}

func (t *tracee) isOnFiles() bool {
	switch t.call().number {
	case unix.SYS_READ, unix.SYS_WRITE, unix.SYS_CLOSE, unix.SYS_LSEEK, unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX,
		unix.SYS_FCNTL, unix.SYS_IOCTL:
		return true
	}
	return t.tracer.needsRestart(t.call())
}

// runToCall has the thread stop at its next call, or else at the end of its respite.
func (t *tracee) runToCall(signal unix.Signal) {
	_ = ptrace(unix.PTRACE_SYSCALL, t.Process, uintptr(signal))
	for time.Now().Before(t.respiteEnds) {
		if next, err := waitid(unix.P_PID, t.Process, unix.WEXITED|unix.WNOWAIT|unix.WNOHANG); err != nil || next.thread != 0 {
			return
		}
		_, _, _ = unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
	_ = ptrace(unix.PTRACE_INTERRUPT, t.Process, 0)
}
