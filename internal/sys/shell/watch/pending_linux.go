//go:build amd64 || arm64

package watch

import (
	"os"

	"golang.org/x/sys/unix"
)

// letProceed tells the guard of a call, and lets it go on. A mkdir that is sure to fail is ended here, since nothing would
// show afterwards that it has made nothing.
func (l *Listener) letProceed(n *notification, s signature, call Call, guard Guard) {
	p := Pending{Process: Process(n.pid), Makes: n.makes(s), number: n.number, path: call.Path}
	if p.Makes != 0 {
		p.before, _ = os.Lstat(p.path)
	}
	switch {
	case call.Op == Mkdir && p.before != nil && n.name(s.path) != "":
		l.finish(n, unix.EEXIST)
		return
	case p.Makes != 0 && p.path == "" && isDevice(n.name(s.path)) && !p.Process.hasOtherThreads():
		p.Makes = 0 // as in >/dev/null
	}
	guard.Proceeds(p)
	l.goOn(n)
}

// makes goes by the call's registers, which cannot change.
func (n *notification) makes(s signature) Kinds {
	switch flags, _ := n.flags(s); {
	case s.op == Mkdir:
		return Directories
	case s.op == Rename:
		return Files | Directories
	case s.op == Create, s.op == Write && (flags&unix.O_CREAT != 0 || s.number == unix.SYS_OPENAT2):
		return Files
	}
	return 0
}

// name returns "" for one that cannot be read.
func (n *notification) name(p place) string {
	name, _ := n.text(n.arguments[p.name])
	return name
}
