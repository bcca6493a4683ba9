//go:build amd64 || arm64

package watch

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// signalPeriod is how often a caller that waits is looked at, since nothing tells us of its signals or its end.
const signalPeriod = 10 * time.Millisecond

// openWaiting waits for a pipe's reader, or for the end of a lease, for as long as the caller would.
func (l *Listener) openWaiting(r *request, flags int) (int, error) {
	file, err := r.target.open(unix.O_PATH, 0)
	if err != nil {
		return none, err
	}
	defer unix.Close(file)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	path, thread := append([]byte(ownLink(file)), 0), unix.Gettid()
	ended, interrupted := make(chan struct{}), make(chan unix.Errno)
	go func() {
		errno := l.awaitInterruption(r.notification, ended)
		if errno != 0 { // Go's handlers have a call made again, which then finds no name
			path[0] = 0
			_ = unix.Tgkill(unix.Getpid(), thread, unix.SIGURG)
		}
		interrupted <- errno
	}()
	flags = flags&^unix.O_CREAT | unix.O_CLOEXEC
	fd, _, errno := unix.Syscall(unix.SYS_OPENAT, 0, uintptr(unsafe.Pointer(&path[0])), uintptr(flags))
	close(ended)
	switch interruption := <-interrupted; {
	case errno == 0:
		return int(fd), nil
	case interruption != 0:
		return none, interruption
	}
	return none, errno
}

// awaitInterruption returns the error with which a call's wait is to end, or 0 if it has ended by itself.
func (l *Listener) awaitInterruption(n *notification, ended <-chan struct{}) unix.Errno {
	for unclaimed := uint64(0); l.isWaiting(n); {
		select {
		case <-ended:
			return 0
		case <-time.After(signalPeriod):
		}
		// A restart is safe to ask for only if the signal is surely for this thread. One that no other thread takes gets EINTR.
		switch s := Process(n.pid).status(); {
		case s.due("SigPnd") != 0, s.due("ShdPnd") != 0 && s.number("Threads", 10) == 1:
			return restartIfAsked
		case s.due("ShdPnd")&unclaimed != 0:
			return unix.EINTR
		default:
			unclaimed = s.due("ShdPnd")
		}
	}
	return unix.ESRCH
}
