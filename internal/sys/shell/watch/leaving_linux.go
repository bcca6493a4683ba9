//go:build amd64 || arm64

package watch

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// leaving is process-wide, since a debugger may belong to another tree than what it attaches to.
var leaving = departures{asked: map[Process]bool{}}

// departures are the threads that are to be let go. Only one that has stopped can be, so each is sent a SIGSTOP that it
// must never get. Hence none is let go but under mu.
type departures struct {
	mu    sync.Mutex
	asked map[Process]bool
	// yielded has the processes that a debugger has just asked for as its keys.
	yielded sync.Map
}

// ask reports false for a thread that this program does not trace.
func (d *departures) ask(thread Process) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !thread.isTracedByUs() {
		return false
	}
	if !d.asked[thread] {
		_, _, _ = unix.Syscall(unix.SYS_TKILL, uintptr(thread), uintptr(unix.SIGSTOP), 0)
	}
	d.asked[thread] = true
	return true
}

// yield lets go of a process, and leaves it alone for as long as a debugger takes to attach.
func (d *departures) yield(process Process) {
	d.yielded.Store(process, nil)
	time.AfterFunc(time.Second, func() { d.yielded.Delete(process) })
	asked := slices.DeleteFunc(process.Threads(), func(thread Process) bool { return !d.ask(thread) })
	awaitBriefly(func() bool { return !slices.ContainsFunc(asked, Process.isTracedByUs) })
}

func (d *departures) isYielded(process Process) bool {
	_, is := d.yielded.Load(process)
	return is
}
