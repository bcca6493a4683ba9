package track

import (
	"encoding/binary"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// monitor is an inotify instance. Only wait may be called beside its other methods.
type monitor struct {
	fd     int
	file   *os.File
	dirs   map[int]string
	buffer []byte
}

// newMonitor returns nil if the user has no instance left.
func newMonitor() *monitor {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &monitor{fd, os.NewFile(uintptr(fd), "inotify"), map[int]string{}, make([]byte, 64<<10)}
}

func (m *monitor) add(dir, name string) bool {
	// The kernel merges like events that follow each other. IN_MODIFY also keeps two writers' closes apart.
	const mask = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB
	id, err := unix.InotifyAddWatch(m.fd, dir, mask)
	if err == nil {
		m.dirs[id] = name
	}
	return err == nil
}

// wait returns when there are events, and reports false once the monitor is closed.
func (m *monitor) wait() bool {
	conn, err := m.file.SyscallConn()
	return err == nil && conn.Read(func(fd uintptr) bool {
		queued, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
		return queued > 0
	}) == nil
}

func (m *monitor) events() (events []event) {
	for {
		size, err := unix.Read(m.fd, m.buffer)
		if err != nil {
			return events
		}
		for rest := m.buffer[:size]; len(rest) > 0; {
			field := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
			id, mask, move, end := int(int32(field(0))), field(1), field(2), unix.SizeofInotifyEvent+field(3)
			if kind, known := kindOf(mask); known {
				name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
				events = append(events, event{kind, filepath.Join(m.dirs[id], name), move})
			}
			rest = rest[end:]
		}
	}
}

func kindOf(mask uint32) (kind eventKind, known bool) {
	switch mask {
	case unix.IN_MODIFY:
		return modified, true
	case unix.IN_CLOSE_WRITE:
		return closed, true
	case unix.IN_CREATE:
		return created, true
	case unix.IN_DELETE, unix.IN_MOVED_FROM:
		return departed, true
	case unix.IN_ATTRIB:
		return altered, true
	case unix.IN_MOVED_TO:
		return arrived, true
	}
	return overflowed, mask == unix.IN_Q_OVERFLOW
}

// close does not wait, since the kernel takes some milliseconds over it.
func (m *monitor) close() { go m.file.Close() }

// linksOf returns the identity of a file, and how many names it has.
func linksOf(path string) (id fileID, links int) {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return id, 0
	}
	return fileID{uint64(stat.Dev), stat.Ino}, int(stat.Nlink) //nolint:unconvert // it is narrower on some processors
}
