//go:build amd64 || arm64

package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell/watch/bpf"
)

var (
	errHidden = errors.New("the process cannot be looked into")
	errNoFile = errors.New("the name is not that of a file")
)

// decode reports false for a call that will change no file.
func (n *notification) decode(known []signature) (Call, bool) {
	s, isKnown := n.signature(known)
	if !isKnown {
		return Call{Op: Unreadable}, true
	}
	call := Call{Op: s.op}
	flags, err := n.flags(s)
	if err == nil && s.op == Write && (flags&changingOpen == 0 || flags&contentless != 0) {
		return call, false
	}
	follows := s.op == Chmod || s.op == Truncate || s.op == Write && flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0 ||
		s.op == Touch && flags&unix.AT_SYMLINK_NOFOLLOW == 0
	if err == nil {
		call.Path, err = n.resolve(s.path, follows && !s.ofLink)
	}
	if err == nil && s.from != (place{}) {
		call.From, err = n.resolve(s.from, s.op == Create && n.arguments[4]&unix.AT_SYMLINK_FOLLOW != 0)
	}
	if err != nil {
		return Call{Op: Unreadable}, errors.Is(err, errHidden)
	}
	call.Process = Process(n.pid)
	return checkAgainstDisk(call, flags)
}

func (n *notification) signature(known []signature) (s signature, isKnown bool) {
	index := slices.IndexFunc(known, func(s signature) bool { return s.number == n.number })
	if index < 0 || n.arch != bpf.NativeArch() {
		return s, false
	}
	return known[index], true
}

func (n *notification) flags(s signature) (int, error) {
	switch {
	case s.number == unix.SYS_OPENAT2:
		how := make([]byte, 8)
		_, err := n.read(n.arguments[2], how)
		return int(binary.NativeEndian.Uint64(how)), err
	case s.flags != 0:
		return int(n.arguments[s.flags]), nil
	case s.op == Write:
		return unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC, nil
	}
	return 0, nil
}

// checkAgainstDisk reports false for a call that is sure to fail, or to change no file.
func checkAgainstDisk(call Call, flags int) (Call, bool) {
	var target, source unix.Stat_t
	exists := unix.Lstat(call.Path, &target) == nil
	kind := target.Mode & unix.S_IFMT
	switch call.Op {
	case Write:
		if flags&(unix.O_WRONLY|unix.O_RDWR) == 0 {
			call.Op = Create
			if exists {
				call.Op = Truncate
				return call, kind == unix.S_IFREG && flags&unix.O_TRUNC != 0
			}
		}
		if !exists {
			return call, flags&unix.O_CREAT != 0
		}
		call.Keeps = flags&unix.O_TRUNC == 0
		exclusive := flags&unix.O_CREAT != 0 && flags&unix.O_EXCL != 0
		return call, kind == unix.S_IFREG && !exclusive && !errors.Is(unix.Access(call.Path, unix.W_OK), unix.EACCES)
	case Truncate:
		return call, kind == unix.S_IFREG
	case Chmod, Touch:
		if kind != unix.S_IFREG {
			call.Op = Touch
		}
		return call, exists && kind != unix.S_IFCHR // a program sets the owner and the mode of its terminal
	case Create, Mkdir:
		return call, !exists
	case Remove:
		if exists && kind != unix.S_IFREG && kind != unix.S_IFLNK {
			call.Op = Touch
		}
		return call, true // another process may be making it
	}
	if unix.Lstat(call.From, &source) != nil || exists && source.Dev == target.Dev && source.Ino == target.Ino {
		return call, false
	}
	if crossesMounts(call.Process.entry("root"+call.From), call.Process.entry("root"+call.Path)) {
		return call, false // mv then copies and removes, with calls of their own
	}
	if flags&unix.RENAME_EXCHANGE != 0 {
		call.Op = Exchange
		return call, exists
	}
	mismatched := (kind == unix.S_IFDIR) != (source.Mode&unix.S_IFMT == unix.S_IFDIR)
	return call, !exists || flags&unix.RENAME_NOREPLACE == 0 && !mismatched
}

func crossesMounts(from, to string) bool {
	var source, target unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, filepath.Dir(from), 0, unix.STATX_MNT_ID, &source) == nil &&
		unix.Statx(unix.AT_FDCWD, filepath.Dir(to), 0, unix.STATX_MNT_ID, &target) == nil &&
		source.Mnt_id != target.Mnt_id
}

// resolve has the kernel find a path as the caller would.
func (n *notification) resolve(p place, follows bool) (string, error) {
	start := n.start(p)
	if p.name == none || p.dir != none && n.arguments[p.name] == 0 { // as futimens calls utimensat
		return canonical(start)
	}
	name, err := n.text(n.arguments[p.name])
	if err != nil {
		return "", err
	}
	return n.locate(start, name, follows)
}

// start returns the link to the directory from which a name is looked up.
func (n *notification) start(p place) string {
	if p.dir != none && int32(n.arguments[p.dir]) != unix.AT_FDCWD {
		return Process(n.pid).entry("fd/" + strconv.Itoa(int(int32(n.arguments[p.dir]))))
	}
	return Process(n.pid).entry("cwd")
}

// locate finds a name from a directory of the caller's.
func (n *notification) locate(start, name string, follows bool) (string, error) {
	process := "/proc/" + strconv.Itoa(int(n.pid))
	path := start + "/" + name
	switch own, isOwn := withinProcess(name); {
	case name == "":
		return canonical(start)
	case isOwn:
		path = process + "/" + own
	case isDevice(name):
		return "", errNoFile
	case name[0] == '/':
		path = process + "/root" + name
	}
	dir, base := filepath.Split(strings.TrimRight(path, "/"))
	dir, err := canonical(dir)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, base)
	if !follows {
		return path, nil
	}
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // it is no link
	}
	if own, isOwn := withinProcess(target); isOwn {
		return canonical(process + "/" + own)
	}
	if strings.HasPrefix(dir, "/proc/") {
		return canonical(path) // a descriptor may be that of a pipe
	}
	return safefile.RealPath(path), nil
}

func isDevice(name string) bool {
	return strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/dev/shm/") && filepath.Clean(name) == name
}

// withinProcess returns the place in /proc/PID of a name that means something else to each process.
func withinProcess(name string) (entry string, ok bool) {
	if fd := slices.Index([]string{"/dev/stdin", "/dev/stdout", "/dev/stderr"}, name); fd >= 0 {
		return "fd/" + strconv.Itoa(fd), true
	}
	if fd, ok := strings.CutPrefix(name, "/dev/fd/"); ok {
		return "fd/" + fd, true
	}
	if entry, ok := strings.CutPrefix(name, "/proc/thread-self/"); ok {
		return entry, true
	}
	return strings.CutPrefix(name, "/proc/self/")
}

func canonical(path string) (string, error) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	path, err = os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	if err == nil && !filepath.IsAbs(path) {
		err = errNoFile
	}
	return path, err
}

// text reads a page at a time, since the next one may not be mapped.
func (n *notification) text(address uint64) (string, error) {
	const page = 4096
	var text []byte
	for len(text) < unix.PathMax {
		piece := make([]byte, min(page-address%page, 512))
		size, err := n.read(address, piece)
		if err != nil {
			return "", err
		}
		start, _, ended := bytes.Cut(piece[:size], []byte{0})
		text = append(text, start...)
		if ended {
			return string(text), nil
		}
		address += uint64(size)
	}
	return "", errNoFile
}

func (n *notification) read(address uint64, into []byte) (int, error) {
	local := []unix.Iovec{{Base: &into[0], Len: uint64(len(into))}}
	size, err := unix.ProcessVMReadv(int(n.pid), local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
	if err != nil && !errors.Is(err, unix.EFAULT) {
		err = errHidden
	}
	return size, err
}
