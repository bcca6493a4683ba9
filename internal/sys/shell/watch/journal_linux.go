//go:build amd64 || arm64

package watch

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// journalSlots is more than the calls that wait for the handler at once.
const journalSlots = 2 * maxWaiting

// journal is the memory into which calls are received, which all who hold a listener share. The kernel gives out each
// call once, so one that a killed process had received would otherwise wait for ever.
type journal struct {
	// fd is none if the memory is this process's alone.
	fd     int
	mapped []byte
	*record
	next int
}

type record struct {
	slots [journalSlots]notification
	notes threadNotes
	// begun is the last change that a deputy has set about, expecting it to succeed.
	begun attempt
}

// attempt lets an heir tell whether a killed holder has made a call already.
type attempt struct {
	id uint64
	// source is the inode of the file that it was to move.
	source uint64
}

func newJournal() journal {
	fd, err := unix.MemfdCreate("calls", unix.MFD_CLOEXEC)
	if err != nil {
		fd = none
	}
	return openJournal(fd)
}

func openJournal(fd int) journal {
	const size = int(unsafe.Sizeof(record{}))
	if unix.Ftruncate(fd, int64(size)) == nil {
		if mapped, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err == nil {
			return journal{fd: fd, mapped: mapped, record: (*record)(unsafe.Pointer(&mapped[0]))}
		}
	}
	_ = unix.Close(fd)
	return journal{fd: none, record: new(record)}
}

// forgetLast spares free the question whether the last call still waits.
func (j *journal) forgetLast() { j.slots[j.next].pid = 0 }

// free returns a zeroed slot. That is the last one again if its call has been answered.
func (j *journal) free(isWaiting func(*notification) bool) *notification {
	for tries := 0; tries < journalSlots && j.slots[j.next].pid != 0 && isWaiting(&j.slots[j.next]); tries++ {
		j.next = (j.next + 1) % journalSlots
	}
	j.slots[j.next] = notification{}
	return &j.slots[j.next]
}

// unanswered returns the calls that have been received, and still wait.
func (j *journal) unanswered(isWaiting func(*notification) bool) (calls []notification) {
	for _, n := range j.slots {
		if n.pid != 0 && isWaiting(&n) {
			calls = append(calls, n)
		}
	}
	return calls
}

func (j *journal) close() {
	_ = unix.Munmap(j.mapped)
	_ = unix.Close(j.fd)
}
