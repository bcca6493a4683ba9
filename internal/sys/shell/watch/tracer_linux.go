//go:build amd64 || arm64

package watch

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxThreads is the kernel's PID_MAX_LIMIT.
	maxThreads = 1 << 22
	// maxFamilies bounds those that are traced at once, since each takes a thread.
	maxFamilies = 128
	// moment is the pause before another look at what the kernel gives no way to wait for.
	moment = 200 * time.Microsecond
)

// The marks of a thread that has been let go for a while.
const (
	// paused lasts until its next call.
	paused = -1
	// parenting lasts while it has children. To trace one that ignores SIGCHLD is to have that cut its writes short.
	parenting = -2
)

var tracedFamilies atomic.Int32

// threadNote is what is known of a thread that needs tracing.
type threadNote struct {
	// mark is paused, parenting, or the id of the process that traces it.
	mark atomic.Int32
	// socket is the inode of the last one that it was let connect.
	socket atomic.Uint32
}

// tracer traces the processes of a tree whose calls a signal might fail.
type tracer struct {
	threads *[maxThreads]threadNote
	own     int32
	// child is Handler.Child.
	child    atomic.Int64
	families sync.WaitGroup
	// respites counts the threads whose signals we have blocked. There are no new ones once it is closed.
	respites atomic.Int32
	closed   atomic.Bool
}

// hasLost reports whether a thread needs tracing again, as when the process that did that has ended.
func (t *tracer) hasLost(thread Process) bool {
	switch mark := t.threads[thread].mark.Load(); {
	case mark == 0, mark == t.own, mark == parenting && thread.mayHaveChildren(),
		mark > 0 && !errors.Is(unix.Kill(int(mark), 0), unix.ESRCH):
		return false
	}
	t.threads[thread].mark.Store(0) // one try is enough
	return thread.catchesAny()      // it may run another program by now
}

// follow traces a thread's process, unless it may not, as under a debugger.
// catchesChildren says that the process is about to catch SIGCHLD.
func (t *tracer) follow(thread Process, catchesChildren bool) {
	if t.threads[thread].mark.Load() == t.own || tracedFamilies.Load() >= maxFamilies {
		return
	}
	process, seized := thread.leader(), make(chan struct{})
	tracedFamilies.Add(1)
	t.families.Go(func() {
		defer tracedFamilies.Add(-1)
		runtime.LockOSThread() // ptrace takes orders only from the thread that has attached
		defer runtime.UnlockOSThread()
		f := family{tracer: t, tracees: map[Process]*tracee{}}
		f.seize(process, catchesChildren)
		close(seized)
		f.attend()
	})
	for {
		select {
		case <-seized:
			return
		case <-time.After(10 * time.Millisecond):
			reapThreads(process)
		}
	}
}

// reapThreads ends a deadlock: attaching waits for an execve, which waits for the threads that are already traced.
func reapThreads(process Process) {
	for _, thread := range process.threads() {
		if next, _ := waitid(unix.P_PID, thread, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT); next.isExit() && thread != process {
			_, _ = waitid(unix.P_PID, thread, unix.WEXITED|unix.WNOHANG)
		}
	}
}

// close leaves no thread with its signals blocked. They stay traced for as long as this program runs.
func (t *tracer) close() {
	t.child.Store(0)
	t.closed.Store(true)
	awaitBriefly(func() bool { return t.respites.Load() == 0 })
}

// awaitBriefly gives up after a second, since a thread may be in a call that takes no signal.
func awaitBriefly(isDone func() bool) {
	for deadline := time.Now().Add(time.Second); !isDone() && time.Now().Before(deadline); {
		time.Sleep(moment)
	}
}

// AwaitExit returns when a child has exited, and leaves it to be waited for. A wait that came sooner would take the
// stop of a traced child for its end.
func AwaitExit(child int) {
	for {
		if next, err := waitid(unix.P_PID, Process(child), unix.WEXITED|unix.WNOWAIT); err != nil || next.isExit() {
			return
		}
		time.Sleep(moment)
	}
}
