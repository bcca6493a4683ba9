//go:build amd64 || arm64

package watch

import (
	"slices"

	"golang.org/x/sys/unix"
)

// needsRestart reports whether an interrupted call was waiting for the listener. One that waits by nature stays
// interrupted, since programs put a time limit on those with an alarm.
func (t *tracer) needsRestart(n *notification) bool {
	switch n.number {
	case unix.SYS_RT_SIGACTION, unix.SYS_PTRACE, unix.SYS_LISTEN:
		return true
	case unix.SYS_IOCTL:
		return uint32(n.arguments[1]) == unix.FS_IOC_SETFLAGS
	case unix.SYS_CONNECT:
		return n.socketInode() != t.notes.of(Process(n.pid)).socket.Load()
	}
	known := signatures()
	index := slices.IndexFunc(known, func(s signature) bool { return s.number == n.number })
	return index >= 0 && (known[index].op != Write || !n.awaitsPipe(known[index]))
}

// awaitsPipe reports whether a call opens one end of a named pipe, which waits for the other.
func (n *notification) awaitsPipe(s signature) bool {
	r := request{notification: n}
	r.how, _ = n.how(s)
	file, err := r.resolve(s.path, true, false)
	defer file.close()
	return r.flags()&(unix.O_NONBLOCK|unix.O_RDWR) == 0 && err == nil && file.kind() == unix.S_IFIFO
}

func (n *notification) socketInode() uint32 {
	var socket unix.Stat_t
	_ = unix.Stat(Process(n.pid).link(n.socket()), &socket)
	return uint32(socket.Ino)
}
