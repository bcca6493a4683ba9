//go:build amd64 || arm64

package watch

import (
	"errors"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// family is a traced process with its threads and its forks, each until it runs another program.
type family struct {
	*tracer
	tracees map[Process]*tracee
}

func (f *family) seize(process Process) {
	const options = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESYSGOOD
	for grew := true; grew; { // a thread may start another before it is traced
		grew = false
		for _, thread := range process.threads() {
			if ptrace(unix.PTRACE_SEIZE, thread, options) == nil {
				f.marks[thread].Store(f.own)
				grew = true
			}
		}
	}
}

// attend returns when no member is left.
func (f *family) attend() {
	// With these, a wait sees only what this thread traces: the program's own children are no clones.
	const traced = unix.WCLONE | unix.WNOTHREAD
	for {
		// A stop that is not taken keeps its signal, which the thread then gets also if we are killed.
		next, err := waitid(unix.P_ALL, 0, traced|unix.WNOWAIT)
		switch thread := Process(next.thread); {
		case err != nil:
			return
		case !next.isExit():
			f.resume(thread, int(next.status>>8), unix.Signal(next.status&0xff))
		case int64(thread) == f.child.Load():
			f.forget(thread)
			time.Sleep(moment) // its exit is for its waiter
		default:
			f.forget(thread)
			_, _ = waitid(unix.P_PID, thread, traced|unix.WNOHANG) // only now does its parent hear of it
		}
	}
}

// resume ignores errors, since each means that the thread has been killed.
func (f *family) resume(thread Process, cause int, signal unix.Signal) {
	t := f.tracees[thread]
	if t == nil {
		t = &tracee{Process: thread}
		f.tracees[thread] = t
	}
	if t.continuesRespite(signal) {
		return
	}
	mark := f.marks[thread].Load()
	if mark != leaving {
		f.marks[thread].CompareAndSwap(mark, f.own) // it may be new
	}
	switch {
	case cause == unix.PTRACE_EVENT_STOP && signal != unix.SIGTRAP: // it stays stopped until SIGCONT
		f.release(thread, paused)
	case cause == unix.PTRACE_EVENT_EXEC && mark != leaving, // it has no handlers now
		cause == 0 && mark == leaving && signal == unix.SIGSTOP:
		f.release(thread, 0)
	case cause == 0 && signal != atCall:
		t.deliver(signal)
	default:
		_ = ptrace(unix.PTRACE_CONT, thread, 0)
	}
}

func (f *family) release(thread Process, mark int32) {
	_ = ptrace(unix.PTRACE_DETACH, thread, 0)
	f.marks[thread].Store(mark)
	delete(f.tracees, thread)
}

func (f *family) forget(thread Process) {
	f.marks[thread].Store(0)
	delete(f.tracees, thread)
}

// event is siginfo_t, as waitid fills it in.
type event struct {
	_, _, code, _     int32
	thread, _, status int32
	_                 [100]byte
}

func (e event) isExit() bool {
	const cldTrapped = 4
	return e.code < cldTrapped
}

// waitid waits for an exit, or for the stop of a thread that is traced.
func waitid(kind int, thread Process, options int) (next event, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Waitid(kind, int(thread), (*unix.Siginfo)(unsafe.Pointer(&next)), unix.WEXITED|options, nil)
	}
	return next, err
}

func ptrace(request int, thread Process, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
