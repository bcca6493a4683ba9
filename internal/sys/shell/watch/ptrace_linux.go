//go:build amd64 || arm64

package watch

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// event is siginfo_t.
type event struct {
	_, _, code, _     int32
	thread, _, status int32
	_                 [100]byte
}

func (e event) isExit() bool {
	const cldTrapped = 4
	return e.thread != 0 && e.code < cldTrapped
}

// waitid also returns the stop of a thread that is traced, whatever its options.
func waitid(kind int, thread Process, options int) (next event, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Waitid(kind, int(thread), (*unix.Siginfo)(unsafe.Pointer(&next)), options, nil)
	}
	return next, err
}

func ptrace(request int, thread Process, data uintptr) error {
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), 0, data, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// ptraceWith makes a request that reads or fills a value.
func ptraceWith[T any](request int, thread Process, value *T) {
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), unsafe.Sizeof(*value),
		uintptr(unsafe.Pointer(value)), 0, 0)
}

// The codes of a signal that comes from a timer, and of one that was sent to a thread.
const siTimer, siTkill = -2, -6

// signalOf returns the signal for which a thread has stopped. Its thread is the sender.
func signalOf(thread Process) (signal event) {
	ptraceWith(unix.PTRACE_GETSIGINFO, thread, &signal)
	return signal
}
