//go:build amd64 || arm64

package watch

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// leaving is process-wide, since a debugger may belong to another tree than what it attaches to.
var leaving = departures{marks: map[Process]int32{}}

// departures are the threads that are to be let go. Only one that has stopped can be, so each is sent a SIGSTOP that it
// must never get. Hence none is let go but under mu.
type departures struct {
	mu sync.Mutex
	// marks are those that they are to have then.
	marks map[Process]int32
}

// ask reports false for a thread that this program does not trace.
func (d *departures) ask(thread Process, mark int32) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !thread.isTracedByUs() {
		return false
	}
	d.marks[thread] = mark
	_, _, _ = unix.Syscall(unix.SYS_TKILL, uintptr(thread), uintptr(unix.SIGSTOP), 0)
	return true
}

// free lets go of all of a process's threads, and waits for that.
func (d *departures) free(process Process) {
	asked := slices.DeleteFunc(process.threads(), func(thread Process) bool { return !d.ask(thread, 0) })
	awaitBriefly(func() bool { return !slices.ContainsFunc(asked, Process.isTracedByUs) })
}
