//go:build amd64 || arm64

package watch

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxThreads is the kernel's PID_MAX_LIMIT.
	maxThreads = 1 << 22
	// maxFamilies bounds those that are traced at once. Each takes a thread, of which Go allows 10,000.
	maxFamilies = 1024
	// moment is the pause before another look at what the kernel gives no way to wait for.
	moment = 200 * time.Microsecond
)

// The marks that are no process's id.
const (
	// leaving is that of a thread that is to be let go at its next SIGSTOP, which is sent only for that.
	leaving = -1
	// paused is that of one that was let go when it stopped, since it could then be let go for a debugger no more.
	paused = -2
)

var tracedFamilies atomic.Int32

// marks has, for each traced thread of a tree, the id of the process that traces it.
type marks [maxThreads]atomic.Int32

// tracer traces the processes of a tree whose calls a signal might fail.
type tracer struct {
	marks *marks
	own   int32
	// child is Handler.Child.
	child    atomic.Int64
	families sync.WaitGroup
}

// hasLost reports whether a thread needs tracing again, as when the process that did that has ended.
func (t *tracer) hasLost(thread Process) bool {
	mark := t.marks[thread].Load()
	return mark == paused || mark > 0 && mark != t.own && errors.Is(unix.Kill(int(mark), 0), unix.ESRCH)
}

// follow passes over a process that it may not trace, such as one under a debugger.
func (t *tracer) follow(process Process) {
	if t.marks[process].Load() == t.own || tracedFamilies.Load() >= maxFamilies {
		return
	}
	t.marks[process].Store(0) // one try is enough
	seized := make(chan struct{})
	tracedFamilies.Add(1)
	t.families.Go(func() {
		defer tracedFamilies.Add(-1)
		runtime.LockOSThread() // ptrace takes orders only from the thread that has attached
		defer runtime.UnlockOSThread()
		f := family{tracer: t, tracees: map[Process]*tracee{}}
		f.seize(process)
		close(seized)
		f.attend()
	})
	<-seized
}

// letGo has a process freed for a debugger, and returns the threads that are yet to be.
func (t *tracer) letGo(process Process) (threads []Process) {
	for _, thread := range process.threads() {
		if mark := t.marks[thread].Load(); t.hasLost(thread) {
			t.marks[thread].Store(0)
		} else if mark > 0 && thread.isTraced() && t.marks[thread].CompareAndSwap(mark, leaving) {
			_, _, _ = unix.Syscall(unix.SYS_TKILL, uintptr(thread), uintptr(unix.SIGSTOP), 0)
			threads = append(threads, thread)
		}
	}
	return threads
}

// awaitFreedom gives up after a second, since a thread may be in a call that takes no signal.
func (t *tracer) awaitFreedom(threads []Process) {
	isHeld := func(thread Process) bool { return t.marks[thread].Load() == leaving }
	for deadline := time.Now().Add(time.Second); slices.ContainsFunc(threads, isHeld) && time.Now().Before(deadline); {
		time.Sleep(moment)
	}
}

// AwaitExit returns when a child has exited, and leaves it to be waited for. A wait that came sooner would take the
// stop of a traced child for its end.
func AwaitExit(child int) {
	for {
		if next, err := waitid(unix.P_PID, Process(child), unix.WNOWAIT); err != nil || next.isExit() {
			return
		}
		time.Sleep(moment)
	}
}
