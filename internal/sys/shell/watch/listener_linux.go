//go:build amd64 || arm64

package watch

import (
	"errors"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// maxWaiting bounds the calls that are received and not yet answered. Each holds up a thread.
const maxWaiting = 256

// notification is struct seccomp_notif.
type notification struct {
	id           uint64
	pid, _       uint32
	number, arch uint32
	_            uint64
	arguments    [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id, value uint64
	errno     int32
	flags     uint32
}

// Listener hears the calls of one process tree. Once its last descriptor is closed, those calls fail.
type Listener struct {
	fd int
	// stop is an eventfd.
	stop    int
	journal journal
	// orphans are the calls that an earlier holder received and did not answer.
	orphans []notification
	// unfinished is the last change that that holder had begun.
	unfinished attempt
	tracer     tracer
	hold       hold
	// waits has each waitingOpen as a key.
	waits *sync.Map
}

// Adopt takes over the descriptor that Install has returned.
func Adopt(fd int) *Listener { return adopt(fd, newJournal()) }

// Inherit takes over the descriptors of a listener that another process serves no more, however that has ended.
func Inherit(fds []int) *Listener {
	if len(fds) == 1 {
		return Adopt(fds[0])
	}
	l := adopt(fds[0], openJournal(fds[1]))
	l.orphans, l.unfinished, l.tracer.isHeir = l.journal.unanswered(l.isWaiting), l.journal.begun, true
	return l
}

func adopt(fd int, journal journal) *Listener {
	// From Linux 6.6 on, caller and listener then take turns on one processor, which is quicker.
	_ = unix.IoctlSetInt(fd, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	stop, _ := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK) // without one, Serve ends with the last process
	return &Listener{
		fd: fd, stop: stop, journal: journal, waits: new(sync.Map),
		tracer: tracer{notes: &journal.notes, own: int32(unix.Getpid())},
	}
}

// FDs returns the descriptors, for another process to hold and Inherit.
func (l *Listener) FDs() []int {
	if l.journal.fd == none {
		return []int{l.fd}
	}
	return []int{l.fd, l.journal.fd}
}

// Serve lets each call go on once the handler has seen it, until Stop or until no process has the filter.
func (l *Listener) Serve(handler Handler) {
	// A signal can interrupt a call until it is received, so receiving does not wait for the handler.
	answers := make(chan func(), maxWaiting)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer close(answers)
	served := make(chan struct{})
	defer close(served)
	known := signatures()
	l.tracer.child.Store(int64(handler.Child))
	answering.Go(func() {
		for answer := range answers {
			answer()
		}
	})
	for n := l.receive(); n != nil; n = l.receive() {
		l.abandonWaits(l.isWaiting)
		if l.trace(n) {
			l.journal.forgetLast()
			continue
		}
		o, isOpening := n.asOpening(known, handler.Guard)
		open := func() { l.answerOpening(o, handler.Guard) }
		switch {
		case !isOpening: // its handler may itself wait for whoever holds the calls
			answers <- func() { l.hold.await(served, func() {}); l.answer(n, known, handler) }
		case o.path == "" && l.hold.try(open) == nil: // these are many, and wait for nothing
			l.journal.forgetLast()
			continue
		default:
			answers <- func() { l.hold.await(served, open) }
		}
		runtime.Gosched() // the answer is quickest on this thread, whose processor a poll would keep
	}
}

// receive returns nil when there is to be no other call.
func (l *Listener) receive() *notification {
	if len(l.orphans) > 0 {
		n := &l.orphans[0]
		l.orphans = l.orphans[1:]
		return n
	}
	for {
		slot := l.journal.free(l.isWaiting)
		fds := []unix.PollFd{{Fd: int32(l.fd), Events: unix.POLLIN}, {Fd: int32(l.stop), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, -1)
		switch {
		case errors.Is(err, unix.EINTR):
		case fds[1].Revents != 0:
			_, _ = unix.Read(l.stop, make([]byte, 8))
			return nil
		case fds[0].Revents&unix.POLLIN != 0:
			if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(slot)) { // or else the caller has been interrupted
				return new(*slot)
			}
		case err != nil || fds[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0:
			return nil
		}
	}
}

func (l *Listener) answer(n *notification, known []signature, handler Handler) {
	if n.isSocketCall() {
		l.answerSocket(n, handler.Guard)
		return
	}
	if handler.Before == nil && handler.Guard == nil {
		l.goOn(n)
		return
	}
	r, err := n.decode(known)
	defer r.close()
	if errors.Is(err, errHidden) {
		r.call, r.changes = Call{Op: Unreadable}, true
	}
	guard := handler.Guard
	if !l.isWaiting(n) { // the caller has died, so what was read may be another process's
		return
	}
	if r.changes && guard != nil {
		if guard.Performs(r.call) {
			l.finish(n, 0)
			return
		}
		if refusal := guard.Refuses(r.call); refusal != 0 {
			l.finish(n, refusal)
			return
		}
	}
	if r.changes && r.call.Op != Touch && handler.Before != nil {
		handler.Before(r.call)
	}
	switch {
	case guard != nil && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)):
		// The kernel would look again, and refuse a delegated change if its directory has been made meanwhile.
		l.finish(n, errnoOf(err))
	case guard != nil && err == nil && r.isDelegatedBy(guard):
		l.actFor(r)
	default:
		l.goOn(n)
	}
}

// aside is for an answer that may have to wait. That must not hold up other calls, nor outlive the listener's descriptor.
func (l *Listener) aside(answer func(own *Listener)) {
	own := &Listener{waits: l.waits}
	own.fd, _ = unix.FcntlInt(uintptr(l.fd), unix.F_DUPFD_CLOEXEC, 0)
	go func() {
		defer unix.Close(own.fd)
		answer(own)
	}()
}

func (l *Listener) isWaiting(n *notification) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id))
}

// goOn lets the kernel make the call.
func (l *Listener) goOn(n *notification) {
	answer := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
}

// finish ends the call without making it. An errno of 0 is a success.
func (l *Listener) finish(n *notification, errno unix.Errno) {
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, errno: -int32(errno)}))
}

func (l *Listener) ioctl(request uintptr, data unsafe.Pointer) bool {
	_, errno := l.ask(request, data)
	return errno == 0
}

func (l *Listener) ask(request uintptr, data unsafe.Pointer) (result uintptr, errno unix.Errno) {
	for errno = unix.EINTR; errno == unix.EINTR; {
		result, _, errno = unix.Syscall(unix.SYS_IOCTL, uintptr(l.fd), request, uintptr(data))
	}
	return result, errno
}

// Stop has Serve return between two calls.
func (l *Listener) Stop() { _, _ = unix.Write(l.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0}) }

// InUse reports whether any process has the filter. It waits a moment for those that are ending.
func (l *Listener) InUse() bool {
	fds, moment := []unix.PollFd{{Fd: int32(l.fd)}}, unix.NsecToTimespec(int64(100*time.Millisecond))
	for {
		if _, err := unix.Ppoll(fds, &moment, nil); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	return fds[0].Revents&unix.POLLHUP == 0
}

// Close must not be called during Serve. What is traced stays so, since to let go of it is to interrupt its call.
func (l *Listener) Close() {
	l.abandonWaits(func(*notification) bool { return false })
	_ = unix.Close(l.fd)
	_ = unix.Close(l.stop)
	l.tracer.child.Store(0)
	go func() {
		l.tracer.families.Wait()
		l.journal.close()
	}()
}
