//go:build amd64 || arm64

package watch

import (
	"errors"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

// addition is struct seccomp_notif_addfd.
type addition struct {
	id                           uint64
	flags, source, _, givenFlags uint32
}

// answerRead reports whether a call opens a file for reading alone, and if so has answered it.
func (l *Listener) answerRead(n *notification, known []signature, guard Guard) bool {
	index := slices.IndexFunc(known, func(s signature) bool { return s.number == n.number })
	if n.arch != bpf.NativeArch() || index < 0 || known[index].op != Write {
		return false
	}
	flags, err := n.flags(known[index])
	if err != nil || flags&(changingOpen|contentless) != 0 {
		return false
	}
	if name, err := n.text(n.arguments[known[index].path.name]); err == nil &&
		!guard.MaySubstitute(filepath.Base(name)) && !n.mayBeLink(known[index].path, name) {
		l.goOn(n)
		return true
	}
	path, err := n.resolve(known[index].path, flags&unix.O_NOFOLLOW == 0)
	content, substituted := guard.Substitute(path)
	switch {
	case errors.Is(err, errHidden), substituted && l.give(n, content, flags) != nil:
		l.finish(n, unix.EACCES)
	case !substituted:
		l.goOn(n)
	}
	return true
}

// mayBeLink takes one call, where resolve takes five.
func (n *notification) mayBeLink(p place, name string) bool {
	if _, isOwn := withinProcess(name); isOwn {
		return true
	}
	start := n.start(p)
	if filepath.IsAbs(name) {
		start = Process(n.pid).entry("root")
	}
	_, err := unix.Readlink(start+"/"+name, make([]byte, 1))
	return !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT)
}

// give ends the call with the descriptor of a file in memory.
func (l *Listener) give(n *notification, content []byte, flags int) error {
	fd, err := unix.MemfdCreate("substitute", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if _, err := unix.Pwrite(fd, content, 0); err != nil {
		return err
	}
	added := addition{
		id: n.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd), givenFlags: uint32(flags & unix.O_CLOEXEC),
	}
	if !l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added)) {
		return errors.New("the caller takes no descriptor")
	}
	return nil
}
