//go:build amd64 || arm64

package watch

import (
	"errors"
	"math"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

// deputyLimits is the part of the filter that takes away what could mislead a deputy.
func deputyLimits() bpf.Program {
	return bpf.Join(
		// It could not keep to a program's own rules, so that is told that it can have none.
		bpf.If(unix.SYS_LANDLOCK_CREATE_RULESET, bpf.Fail(unix.EOPNOTSUPP)),
		// The files of a mount that is attached nowhere have false paths.
		bpf.If(unix.SYS_OPEN_TREE, bpf.Fail(unix.EPERM)),
		bpf.If(unix.SYS_OPEN_TREE_ATTR, bpf.Fail(unix.EPERM)),
		bpf.If(unix.SYS_FSMOUNT, bpf.Fail(unix.EPERM)),
	)
}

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
	// A holder that was killed may have made it already.
	again := l.journal.begun == r.id
	if r.signature.op != Write && !l.holdStill(r.notification) {
		return
	}
	kind := r.target.kind()
	if r.changes && (kind != 0 || r.signature.op != Remove) {
		l.journal.begun = r.id
	}
	if r.signature.op == Write {
		if again && r.has(unix.O_CREAT) {
			r.how.Flags &^= unix.O_EXCL
		}
		l.openFor(r, kind)
		return
	}
	var err error
	if !again || r.call.Op != Exchange {
		err = r.asCaller(r.change)
	}
	if again && (errors.Is(err, unix.EEXIST) || errors.Is(err, unix.ENOENT)) {
		err = nil
	}
	l.finish(r.notification, errnoOf(err))
}

// Before Linux 6.18, a signal that comes just as a call is received can undo its answer, and have it made twice.
var kernelDropsAnswers = sync.OnceValue(func() bool { return kernelIsBefore(6, 18) })

// holdStill reports whether a call still waits, and sees to it that only its answer or death ends that. Where that is
// not so anyway, it has the caller fail to take a descriptor, for which that has to wake up.
func (l *Listener) holdStill(n *notification) bool {
	if !kernelDropsAnswers() {
		return true
	}
	impossible := addition{id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(l.stop), given: math.MaxInt32}
	_, errno := l.ask(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&impossible))
	return errno == unix.EBADF
}

// change makes any call but one that opens a file.
func (r *request) change(caller identity) error {
	from, to := r.source, r.target
	switch op := r.signature.op; {
	case op == Truncate:
		return to.use(func(path string) error { return unix.Truncate(path, int64(r.how.Mode)) })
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
