//go:build amd64 || arm64

package watch

import (
	"errors"
	"math"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// isDelegatedBy is for a call that the guard has not refused.
func (r *request) isDelegatedBy(guard Guard) bool {
	if r.signature.op == Chmod || r.signature.op == Touch { // Landlock has no say in these
		return false
	}
	return (guard.Delegates(r.call.Path) || r.call.From != "" && guard.Delegates(r.call.From)) &&
		(r.changes || guard.Permits(r.call))
}

// actFor makes a call, and ends it with the result.
func (l *Listener) actFor(r *request) {
	if r.signature.op != Write && kernelDropsAnswers() && !l.holdStill(r.notification) {
		return
	}
	kind, again := r.target.kind(), l.unfinished.id == r.id
	if r.changes && (kind != 0 || r.signature.op != Remove) {
		l.journal.begun = attempt{r.id, r.source.inode()}
	}
	if r.signature.op == Write {
		if again && r.has(unix.O_CREAT) {
			r.how.Flags &^= unix.O_EXCL
		}
		l.openFor(r, kind)
		return
	}
	if again && r.signature.op == Rename && r.source.inode() != l.unfinished.source {
		l.finish(r.notification, 0)
		return
	}
	err := r.asCaller(r.change)
	if again && (errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOENT)) {
		err = nil
	}
	l.finish(r.notification, errnoOf(err))
}

// Before Linux 6.18, a signal that comes just as a call is received can undo its answer, and have it made twice.
var kernelDropsAnswers = sync.OnceValue(func() bool { return kernelIsBefore(6, 18) })

// holdStill reports false if the caller is gone. It offers that a descriptor which it cannot take. The caller wakes up
// to refuse, and then sleeps on in a way that no signal interrupts.
func (l *Listener) holdStill(n *notification) bool {
	impossible := addition{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(l.stop), given: math.MaxInt32}
	_, errno := l.ask(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&impossible))
	return errno == unix.EBADF
}

// change makes any call but one that opens a file.
func (r *request) change(caller identity) error {
	from, to := r.source, r.target
	switch op := r.signature.op; {
	case op == Truncate:
		return to.use(func(path string) error { return unix.Truncate(path, int64(r.arguments[1])) })
	case op == Remove:
		return unix.Unlinkat(to.dir, to.name, r.flags())
	case op == Rename:
		return unix.Renameat2(from.dir, from.name, to.dir, to.name, uint(r.flags()))
	case op == Mkdir:
		return caller.create(to, uint32(r.how.Mode), func(mode uint32) error { return unix.Mkdirat(to.dir, to.name, mode) })
	case r.signature.makesLink:
		return unix.Symlinkat(r.linksTo, to.dir, to.name)
	case from.path == "":
		return r.makeNode(caller)
	case from.name == "":
		return unix.Linkat(unix.AT_FDCWD, ownLink(from.dir), to.dir, to.name, unix.AT_SYMLINK_FOLLOW)
	}
	return unix.Linkat(from.dir, from.name, to.dir, to.name, 0)
}

func (r *request) makeNode(caller identity) error {
	to := r.target
	if kind := r.how.Mode & unix.S_IFMT; kind == unix.S_IFCHR || kind == unix.S_IFBLK {
		return unix.EPERM // we may have the right, which no confined process has
	}
	return caller.create(to, uint32(r.how.Mode), func(mode uint32) error { return unix.Mknodat(to.dir, to.name, mode, 0) })
}

func errnoOf(err error) unix.Errno {
	if errno, is := errors.AsType[unix.Errno](err); is || err == nil {
		return errno
	}
	return unix.EIO
}
