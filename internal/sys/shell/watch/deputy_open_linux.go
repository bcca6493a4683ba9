//go:build amd64 || arm64

package watch

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keptFlags are those of an open that a deputy passes on as they are.
const keptFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_EXCL | unix.O_TRUNC | unix.O_APPEND | unix.O_SYNC | unix.O_DIRECT |
	unix.O_NOATIME | unix.O_TMPFILE

// openFor takes the kind of the file, which is 0 for a missing one. It leaves devices to the kernel, which refuses them.
func (l *Listener) openFor(r *request, kind uint32) {
	isRead := r.flags()&unix.O_ACCMODE == unix.O_RDONLY
	if kind == unix.S_IFCHR || kind == unix.S_IFBLK || kind == unix.S_IFIFO && isRead {
		l.goOn(r.notification)
		return
	}
	// A program cannot be run while it is open for writing, as it would be in a fork of ours.
	syscall.ForkLock.RLock()
	given, err := l.handOver(r, kind, r.open)
	syscall.ForkLock.RUnlock()
	hasToWait := errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.ENXIO) && kind == unix.S_IFIFO
	if !hasToWait || r.has(unix.O_NONBLOCK) {
		l.finishOpen(r, given, err)
		return
	}
	waiting := *r
	r.target = entry{}
	l.aside(func(own *Listener) {
		defer waiting.close()
		given, err := own.handOver(&waiting, kind, func(_ identity, flags int, _ uint32) (int, error) {
			return own.openWaiting(&waiting, flags)
		})
		if !errors.Is(err, abandoned) {
			own.finishOpen(&waiting, given, err)
		}
	})
}

func (l *Listener) finishOpen(r *request, given uint64, err error) {
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: r.id, value: given, errno: -int32(errnoOf(err))}))
}

// opener opens a request's file, which is of some kind.
type opener func(caller identity, flags int, kind uint32) (int, error)

// handOver returns the caller's new descriptor. Ours is closed by then, so that a lock ends when the caller's is.
func (l *Listener) handOver(r *request, kind uint32, open opener) (given uint64, err error) {
	// The file is emptied last, since the caller may have no room for a descriptor.
	flags := r.flags() & keptFlags
	empties := kind == unix.S_IFREG && r.has(unix.O_TRUNC) && flags&unix.O_ACCMODE != unix.O_RDONLY
	if empties {
		flags &^= unix.O_TRUNC
	}
	err = r.asCaller(func(caller identity) error {
		fd, err := open(caller, flags, kind)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		given, err = l.add(r, fd)
		if err != nil && r.has(unix.O_CREAT|unix.O_EXCL) {
			_ = unix.Unlinkat(r.target.dir, r.target.name, 0)
		} else if err == nil && empties {
			err = unix.Ftruncate(fd, 0)
		}
		return err
	})
	return given, err
}

func (l *Listener) add(r *request, fd int) (given uint64, err error) {
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, r.flags()&^unix.O_ASYNC)
	added := addition{id: r.id, source: uint32(fd), givenFlags: uint32(r.flags() & unix.O_CLOEXEC)}
	number, errno := l.ask(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added))
	if errno != 0 {
		return 0, errno
	}
	return uint64(number), nil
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
