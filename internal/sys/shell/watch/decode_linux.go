//go:build amd64 || arm64

package watch

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

var (
	errHidden = errors.New("the process cannot be looked into")
	errNoFile = errors.New("the name is not that of a file")
)

// request is a call on a file. What it has in the caller's memory is read once, since another thread may change that.
type request struct {
	*notification
	signature signature
	call      Call
	// changes is false for one that is sure to fail, or to change no file.
	changes        bool
	how            unix.OpenHow
	target, source entry
	ways           []way
	linksTo        string
}

// way is a name as it was given, and the caller's descriptor for the directory from which that is looked up.
type way struct {
	start int
	name  string
}

// decode fails for a call that leads to no file. The request must be closed in either case.
func (n *notification) decode(known []signature) (r *request, err error) {
	s, isKnown := n.signature(known)
	r = &request{notification: n, signature: s}
	if !isKnown {
		return r, errHidden
	}
	r.how, err = n.how(s)
	if err == nil && s.op == Write && !mayChange(r.flags()) {
		return r, errNoFile
	}
	if err == nil && s.makesLink {
		r.linksTo, err = n.text(n.arguments[0])
	}
	if err == nil && s.from != (place{}) {
		r.source, err = r.resolve(s.from, s.op == Create && r.has(unix.AT_SYMLINK_FOLLOW), s.op == Create && r.has(unix.AT_EMPTY_PATH))
	}
	if err == nil {
		r.target, err = r.resolve(s.path, r.follows(), s.op == Chmod || s.op == Touch)
	}
	if err == nil {
		r.call = Call{Op: s.op, Path: r.target.path, From: r.source.path, Process: Process(n.pid)}
		r.changes = r.checkAgainstDisk()
	}
	return r, err
}

func (r *request) close() {
	r.target.close()
	r.source.close()
}

func (r *request) flags() int { return int(r.how.Flags) }

func (r *request) has(flags int) bool { return r.flags()&flags == flags }

func mayChange(openFlags int) bool {
	return openFlags&changingOpen != 0 && (openFlags&contentless == 0 || openFlags&(nameless|unix.O_PATH) == nameless)
}

// follows reports whether a link at the end of its path is followed.
func (r *request) follows() bool {
	switch r.signature.op {
	case Write:
		return !r.has(unix.O_NOFOLLOW) && !r.has(unix.O_CREAT|unix.O_EXCL)
	case Chmod, Truncate:
		return !r.signature.ofLink
	case Touch:
		return !r.signature.ofLink && !r.has(unix.AT_SYMLINK_NOFOLLOW)
	}
	return false
}

func (n *notification) signature(known []signature) (s signature, isKnown bool) {
	index := slices.IndexFunc(known, func(s signature) bool { return s.number == n.number })
	if index < 0 || n.arch != bpf.NativeArch() {
		return s, false
	}
	return known[index], true
}

// how returns any call's flags as openat2 takes them. Its mode is the argument after those, or else after the name.
func (n *notification) how(s signature) (how unix.OpenHow, err error) {
	if s.number == unix.SYS_OPENAT2 {
		_, err = n.read(n.arguments[2], unsafe.Slice((*byte)(unsafe.Pointer(&how)), unix.SizeofOpenHow))
		return how, err
	}
	how = unix.OpenHow{Flags: uint64(s.implied), Mode: n.arguments[max(s.flags, s.path.name)+1]}
	if s.flags != 0 {
		how.Flags = uint64(uint32(n.arguments[s.flags]))
	}
	return how, nil
}

// checkAgainstDisk finds out what the call comes to, and whether that is a change.
func (r *request) checkAgainstDisk() bool {
	call := &r.call
	var target, source unix.Stat_t
	exists := unix.Lstat(call.Path, &target) == nil
	kind := target.Mode & unix.S_IFMT
	switch call.Op {
	case Write:
		if r.has(nameless) {
			call.Op = Touch
			return true
		}
		if r.flags()&unix.O_ACCMODE == unix.O_RDONLY {
			call.Op = Create
			if exists {
				call.Op = Truncate
				return kind == unix.S_IFREG && r.has(unix.O_TRUNC)
			}
		}
		if !exists {
			return r.has(unix.O_CREAT)
		}
		call.Keeps = !r.has(unix.O_TRUNC)
		return kind == unix.S_IFREG && !r.has(unix.O_CREAT|unix.O_EXCL) && !errors.Is(unix.Access(call.Path, unix.W_OK), unix.EACCES)
	case Truncate:
		return kind == unix.S_IFREG
	case Chmod, Touch:
		if kind != unix.S_IFREG {
			call.Op = Touch
		}
		return exists && kind != unix.S_IFCHR // a program sets the owner and the mode of its terminal
	case Create, Mkdir:
		return !exists && (call.From == "" || r.source.kind() != 0)
	case Remove:
		if exists && kind != unix.S_IFREG && kind != unix.S_IFLNK {
			call.Op = Touch
		}
		return true // another process may be making it
	}
	if r.has(unix.RENAME_EXCHANGE) {
		call.Op = Exchange
	}
	if unix.Lstat(call.From, &source) != nil || exists && source.Dev == target.Dev && source.Ino == target.Ino {
		return false
	}
	if r.source.mount() != r.target.mount() {
		return false // mv then copies and removes, with calls of their own
	}
	if call.Op == Exchange {
		return exists
	}
	mismatched := (kind == unix.S_IFDIR) != (source.Mode&unix.S_IFMT == unix.S_IFDIR)
	return !exists || !r.has(unix.RENAME_NOREPLACE) && !mismatched
}

// resolve finds one of its paths. With mayBeEmpty, no name stands for the descriptor's own file.
func (r *request) resolve(p place, follows, mayBeEmpty bool) (entry, error) {
	var name string
	var err error
	if p.name != none && r.arguments[p.name] != 0 { // futimens gives utimensat none
		name, err = r.text(r.arguments[p.name])
	}
	switch {
	case err != nil:
		return entry{}, err
	case name == "" && !mayBeEmpty, strings.HasSuffix(name, "/") && r.signature.op == Write && !r.has(nameless):
		return entry{}, errNoFile
	}
	caller, start := Process(r.pid), r.start(p)
	r.ways = append(r.ways, way{start, name})
	if r.how.Resolve != 0 {
		return caller.findWithin(start, name, follows, r.how.Resolve)
	}
	return caller.find(start, name, follows)
}

// start returns the caller's descriptor for the directory from which a name is looked up.
func (n *notification) start(p place) int {
	if p.dir == none {
		return unix.AT_FDCWD
	}
	return int(int32(n.arguments[p.dir]))
}
