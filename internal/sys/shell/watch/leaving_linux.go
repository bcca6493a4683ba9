//go:build amd64 || arm64

package watch

import (
	"slices"
	"sync"
	"time"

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
	// yielded has the processes that a debugger has just asked for as its keys.
	yielded sync.Map
}

// ask reports false for a thread that this program does not trace.
func (d *departures) ask(thread Process, mark int32) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !thread.isTracedByUs() {
		return false
	}
	if _, isAsked := d.marks[thread]; !isAsked {
		_, _, _ = unix.Syscall(unix.SYS_TKILL, uintptr(thread), uintptr(unix.SIGSTOP), 0)
	}
	d.marks[thread] = mark
	return true
}

// free lets go of threads, and waits for that.
func (d *departures) free(threads []Process, mark int32) {
	asked := slices.DeleteFunc(threads, func(thread Process) bool { return !d.ask(thread, mark) })
	awaitBriefly(func() bool { return !slices.ContainsFunc(asked, Process.isTracedByUs) })
}

// yield leaves a process alone for as long as a debugger takes to attach.
func (d *departures) yield(process Process) {
	d.yielded.Store(process, nil)
	time.AfterFunc(time.Second, func() { d.yielded.Delete(process) })
}

func (d *departures) isYielded(process Process) bool {
	_, is := d.yielded.Load(process)
	return is
}
