//go:build amd64 || arm64

package watch

import (
	"errors"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// keptFlags are those of an open that a deputy passes on as they are.
	keptFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_APPEND | unix.O_SYNC | unix.O_DIRECT |
		unix.O_NOATIME | unix.O_TMPFILE
	// maxOpenPause is the longest between two tries of an open that has to wait.
	maxOpenPause = 20 * time.Millisecond
)

// openFor is for a file of some kind, or of none if it is missing.
func (l *Listener) openFor(r *request, kind uint32) {
	isRead := r.flags()&unix.O_ACCMODE == unix.O_RDONLY
	if kind == unix.S_IFCHR || kind == unix.S_IFBLK || kind == unix.S_IFIFO && isRead {
		l.goOn(r.notification)
		return
	}
	mustWait := func(err error) bool {
		return !r.has(unix.O_NONBLOCK) && (errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.ENXIO) && kind == unix.S_IFIFO)
	}
	if err := l.tryOpen(r, kind); !mustWait(err) {
		l.fail(r, err)
		return
	}
	// It waits for a pipe's reader, or for the end of a lease. We could not be interrupted in that, as it can.
	waiting := *r
	r.target = entry{}
	l.aside(func(own *Listener) {
		defer waiting.close()
		err, caller := error(unix.EWOULDBLOCK), Process(waiting.pid)
		for pause := moment; mustWait(err) && own.isWaiting(waiting.notification); pause = min(2*pause, maxOpenPause) {
			unclaimed := caller.status().due("ShdPnd")
			time.Sleep(pause)
			err = own.tryOpen(&waiting, kind)
			if errno := interruption(caller.status(), unclaimed); errno != 0 && mustWait(err) {
				err = errno
			}
		}
		own.fail(&waiting, err)
	})
}

// interruption returns the error with which a signal ends a thread's wait, or 0. The kernel restarts a call only if the
// signal is for that very thread, which one that no other has claimed since the last look is merely likely to be.
func interruption(s status, unclaimed uint64) unix.Errno {
	switch {
	case s.due("SigPnd") != 0, s.due("ShdPnd") != 0 && s.number("Threads", 10) == 1:
		return restartIfAsked
	case s.due("ShdPnd")&unclaimed != 0:
		return unix.EINTR
	}
	return 0
}

func (l *Listener) fail(r *request, err error) {
	if err != nil {
		l.finish(r.notification, errnoOf(err))
	}
}

// tryOpen ends the call unless it fails.
func (l *Listener) tryOpen(r *request, kind uint32) error {
	// A program cannot be run while it is open for writing, as it would be in a fork of ours.
	syscall.ForkLock.RLock()
	var given uint64
	err := r.asCaller(func(caller identity) (err error) {
		given, err = l.handOver(r, caller, kind)
		return err
	})
	syscall.ForkLock.RUnlock()
	if err == nil {
		l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: r.id, value: given}))
	}
	return err
}

// handOver returns the caller's new descriptor. Ours is closed by then, so that a lock ends when the caller's is.
func (l *Listener) handOver(r *request, caller identity, kind uint32) (given uint64, err error) {
	// The file is emptied last, since the caller may have no room for a descriptor.
	flags := r.flags() & keptFlags
	empties := kind == unix.S_IFREG && r.has(unix.O_TRUNC) && flags&unix.O_ACCMODE != unix.O_RDONLY
	if empties {
		flags &^= unix.O_TRUNC
	}
	fd, err := r.open(caller, flags, kind)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, r.flags()&^unix.O_ASYNC)
	added := addition{id: r.id, source: uint32(fd), givenFlags: uint32(r.flags() & unix.O_CLOEXEC)}
	number, errno := l.ask(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added))
	if errno != 0 {
		if r.has(unix.O_CREAT | unix.O_EXCL) {
			_ = unix.Unlinkat(r.target.dir, r.target.name, 0)
		}
		return 0, errno
	}
	if empties {
		err = unix.Ftruncate(fd, 0)
	}
	return uint64(number), err
}

// open never waits.
func (r *request) open(caller identity, flags int, kind uint32) (int, error) {
	var mode, missing uint32
	if kind == 0 && flags&unix.O_CREAT != 0 || flags&nameless != 0 {
		mode, missing = caller.modeIn(r.target, uint32(r.how.Mode)&0o7777, flags&nameless != 0)
	} else if flags&unix.O_CREAT != 0 { // another may remove it first
		mode = uint32(r.how.Mode) & 0o7777 &^ caller.umask
	}
	fd, err := r.target.open(flags|unix.O_NONBLOCK|unix.O_NOCTTY, mode)
	if err == nil && missing != 0 {
		grant(ownLink(fd), missing)
	}
	return fd, err
}
