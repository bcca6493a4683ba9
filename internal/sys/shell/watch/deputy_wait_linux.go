//go:build amd64 || arm64

package watch

import (
	"runtime"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// signalPeriod is how often a caller that waits is looked at, since nothing tells us of its signals or its end.
	signalPeriod = 20 * time.Millisecond
	// abandoned ends an open whose call is not ours to answer any more.
	abandoned = unix.ESRCH
)

// waitingOpen is one of ours that waits for a pipe's reader, or for the end of a lease.
type waitingOpen struct {
	call   *notification
	path   []byte
	thread int
	ended  chan struct{}
	// reason is the errno with which it has been interrupted, or 0.
	reason atomic.Uint32
}

// openWaiting waits for as long as the caller would.
func (l *Listener) openWaiting(r *request, flags int) (int, error) {
	file, err := r.target.open(unix.O_PATH, 0)
	if err != nil {
		return none, err
	}
	defer unix.Close(file)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	w := &waitingOpen{call: r.notification, path: append([]byte(ownLink(file)), 0), thread: unix.Gettid(), ended: make(chan struct{})}
	l.waits.Store(w, nil)
	defer l.waits.Delete(w)
	go l.passSignals(w)
	fd, _, errno := unix.Syscall(unix.SYS_OPENAT, 0, uintptr(unsafe.Pointer(&w.path[0])), uintptr(flags&^unix.O_CREAT|unix.O_CLOEXEC))
	close(w.ended)
	switch reason := unix.Errno(w.reason.Load()); {
	case errno == 0:
		return int(fd), nil
	case reason != 0:
		return none, reason
	}
	return none, errno
}

// interrupt returns once it has ended. Go's handlers have a call made again, which then finds no name.
func (w *waitingOpen) interrupt(reason unix.Errno) {
	if w.reason.CompareAndSwap(0, uint32(reason)) {
		w.path[0] = 0
		_ = unix.Tgkill(unix.Getpid(), w.thread, unix.SIGURG)
	}
	<-w.ended
}

func (l *Listener) passSignals(w *waitingOpen) {
	for l.isWaiting(w.call) {
		// A caller that a signal has woken sleeps on in this state.
		if strings.HasPrefix(Process(w.call.pid).status().text("State"), "D") {
			w.interrupt(restartIfAsked)
		}
		select {
		case <-w.ended:
			return
		case <-time.After(signalPeriod):
		}
	}
	w.interrupt(abandoned)
}

// abandonWaits keeps those whose call is still ours. Any other would pass for a pipe's writer.
func (l *Listener) abandonWaits(isOurs func(*notification) bool) {
	for key := range l.waits.Range {
		if w, _ := key.(*waitingOpen); !isOurs(w.call) {
			w.interrupt(abandoned)
		}
	}
}
