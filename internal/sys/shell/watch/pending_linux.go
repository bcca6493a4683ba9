//go:build amd64 || arm64

package watch

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// letProceed tells the guard of a call, and lets it go on. A mkdir that is sure to fail is ended here, since nothing would
// show afterwards that it has made nothing.
func (l *Listener) letProceed(n *notification, s signature, call Call, guard Guard) {
	p := &Pending{Process: Process(n.pid), Makes: n.makes(s), number: n.number, path: call.Path}
	if p.Makes != 0 {
		p.before, _ = os.Lstat(p.path)
		name := n.name(s.path)
		if s.op == Mkdir && p.before != nil && name != "" {
			l.finish(n, unix.EEXIST)
			return
		}
		if p.Process.hasOneThread() {
			p.Name = filepath.Base(name)
		}
		if s.op == Create && s.path.name > 0 && s.from == (place{}) { // for mknodat, that is no text
			p.LinksTo = filepath.Base(n.name(plain(0)))
		}
	}
	guard.Proceeds(p)
	l.goOn(n)
}

func (p Process) hasOneThread() bool {
	var threads unix.Stat_t
	return unix.Stat(p.entry("task"), &threads) == nil && threads.Nlink == 3 // with . and ..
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
