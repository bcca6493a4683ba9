//go:build amd64 || arm64

package watch

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// status is a thread's file of that name in /proc.
type status string

// status is read for most calls, and os.ReadFile would take twice as long.
func (p Process) status() status {
	fd, err := unix.Open(p.entry("status"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var text status
	var page [4096]byte
	for size := len(page); size == len(page); {
		size, _ = unix.Read(fd, page[:])
		text += status(page[:max(size, 0)])
	}
	return text
}

func (s status) text(field string) string {
	_, rest, _ := strings.Cut(string(s), "\n"+field+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// number returns 0 for a field that is missing.
func (s status) number(field string, base int) uint64 {
	number, _ := strconv.ParseUint(s.text(field), base, 64)
	return number
}

func (p Process) leader() Process { return Process(p.status().number("Tgid", 10)) }

func (p Process) isTracedByUs() bool {
	tracer := p.status().number("TracerPid", 10)
	return tracer != 0 && unix.Tgkill(unix.Getpid(), int(tracer), 0) == nil
}

// link returns the link in /proc for one of its descriptors, or for AT_FDCWD.
func (p Process) link(fd int) string {
	if fd == unix.AT_FDCWD {
		return p.entry("cwd")
	}
	return p.entry("fd/" + strconv.Itoa(fd))
}

// reach returns a descriptor of ours for the file behind such a link.
func (p Process) reach(fd int) (int, error) {
	own, err := unix.Open(p.link(fd), unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.EACCES) { // the links of a process that hides its memory are root's
		return p.borrow(fd)
	}
	return own, err
}

// borrow returns a copy of one of its descriptors.
func (p Process) borrow(fd int) (int, error) {
	process, err := unix.PidfdOpen(int(p.leader()), 0)
	if err != nil {
		return none, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}

// has reports whether a field has any of the signals.
func (s status) has(field string, signals ...unix.Signal) bool {
	return s.number(field, 16)&maskOf(signals...) != 0
}

func (s status) catches(signals ...unix.Signal) bool { return s.has("SigCgt", signals...) }

func maskOf(signals ...unix.Signal) (mask uint64) {
	for _, signal := range signals {
		mask |= 1 << (signal - 1)
	}
	return mask
}

// IsInWrite reports whether a thread sleeps in a write that may be half done, as a long one to a full pipe.
func (p Process) IsInWrite() bool {
	state, _ := os.ReadFile(p.entry("syscall"))
	var number int
	var fd, data, size uint64
	if _, err := fmt.Sscan(string(state), &number, &fd, &data, &size); err != nil {
		return false
	}
	const atomicSize = 4096 // PIPE_BUF
	if file, _ := os.Readlink(p.link(int(fd))); number == unix.SYS_WRITE && size <= atomicSize && strings.HasPrefix(file, "pipe:") {
		return false
	}
	return slices.Contains([]int{unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG}, number)
}

// isAlone reports whether it is known to have no other thread and no child.
func (p Process) isAlone(s status) bool {
	if s.number("Threads", 10) != 1 {
		return false
	}
	children, err := os.ReadFile(p.entry("task/" + strconv.Itoa(int(p)) + "/children"))
	return err == nil && len(children) == 0
}
