//go:build amd64 || arm64

package watch

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// addition is struct seccomp_notif_addfd.
type addition struct {
	id                               uint64
	flags, source, given, givenFlags uint32
}

// opening is a call that opens a file for reading alone.
type opening struct {
	*notification
	flags int
	// name is the last part of what the caller gave. path is the real one, or "" if the guard has no use for it.
	name, path string
	// unreadable says that the caller cannot be looked into.
	unreadable bool
}

// asOpening reports false for any other call.
func (n *notification) asOpening(known []signature, guard Guard) (opening, bool) {
	s, isKnown := n.signature(known)
	if !isKnown || s.op != Write {
		return opening{}, false
	}
	how, err := n.how(s)
	flags := int(how.Flags)
	if err != nil || flags&^unix.O_CREAT&(changingOpen|contentless) != 0 {
		return opening{}, false
	}
	if guard == nil {
		return opening{notification: n}, flags&unix.O_CREAT == 0
	}
	o := n.findOpening(s.path, flags, guard)
	// To create a file that exists is only to read it.
	return o, flags&unix.O_CREAT == 0 || flags&unix.O_EXCL == 0 && o.path != "" && o.exists()
}

func (n *notification) findOpening(place place, flags int, guard Guard) opening {
	follows := flags&unix.O_NOFOLLOW == 0
	given, err := n.text(n.arguments[place.name])
	o := opening{notification: n, flags: flags, name: filepath.Base(given), unreadable: errors.Is(err, errHidden)}
	isSuspect := guard.MayWithhold(o.name)
	if err != nil || !isSuspect && (!follows || !n.mayBeLink(place, given)) {
		return o
	}
	if path, err := Process(n.pid).locate(n.start(place), given, follows); err != nil {
		o.unreadable = errors.Is(err, errHidden)
	} else if isSuspect || guard.MayWithhold(filepath.Base(path)) {
		o.path = path
	}
	return o
}

// mayBeLink takes one call, where locate takes several.
func (n *notification) mayBeLink(p place, name string) bool {
	if strings.HasPrefix(name, "/proc/") || strings.HasPrefix(name, "/dev/") {
		return true
	}
	if isOfSystem(name) {
		return false
	}
	if !filepath.IsAbs(name) {
		name = Process(n.pid).link(n.start(p)) + "/" + name
	}
	_, err := unix.Readlink(name, make([]byte, 1))
	return !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT)
}

// isOfSystem knows the libraries and locales that each program opens as it starts. Their links lead to their like.
func isOfSystem(name string) bool {
	isIn := func(dir string) bool { return strings.HasPrefix(name, dir) }
	return slices.ContainsFunc([]string{"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/share/locale/"}, isIn) &&
		!strings.Contains(name, "/../")
}

func (l *Listener) answerOpening(o opening, guard Guard) {
	switch {
	case o.unreadable && !guard.AllowsUnseenRead():
		l.finish(o.notification, unix.EACCES)
	case o.path == "":
		l.goOn(o.notification)
	case guard.Hides(o.path) && !o.exists():
		l.finish(o.notification, unix.ENOENT)
	case guard.Hides(o.path):
		l.finish(o.notification, unix.EACCES)
	default:
		if content, substituted := guard.Substitute(o.path, o.name); !substituted {
			l.goOn(o.notification)
		} else if l.give(o, content) != nil {
			l.finish(o.notification, unix.EACCES)
		}
	}
}

// seen is the file as the caller's mounts have it.
func (o opening) seen() string { return Process(o.pid).entry("root" + o.path) }

func (o opening) exists() bool {
	_, err := os.Lstat(o.seen())
	return err == nil
}

// give ends the call with the descriptor of a file that has some content.
func (l *Listener) give(o opening, content []byte) error {
	file, err := fileWith(content, o.seen())
	if err != nil {
		return err
	}
	defer file.Close()
	added := addition{
		id: o.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(file.Fd()),
		givenFlags: uint32(o.flags & unix.O_CLOEXEC),
	}
	if !l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&added)) {
		return errors.New("the caller takes no descriptor")
	}
	return nil
}

// fileWith opens a path if that has the content, as a mounted copy does, and otherwise makes a file in memory.
// Programs such as cp check that what they have opened is what they found at the path.
func fileWith(content []byte, path string) (*os.File, error) {
	if file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err == nil {
		found, err := io.ReadAll(io.NewSectionReader(file, 0, int64(len(content))+1))
		if err == nil && bytes.Equal(found, content) {
			return file, nil
		}
		file.Close()
	}
	fd, err := unix.MemfdCreate("substitute", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if _, err := unix.Pwrite(fd, content, 0); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	_ = unix.Fchmod(fd, 0o600) // a program that copies it gives the new file this mode, which would be 0777
	return os.NewFile(uintptr(fd), path), nil
}
