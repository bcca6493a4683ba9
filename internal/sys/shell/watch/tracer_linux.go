//go:build amd64 || arm64

package watch

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxFamilies bounds those that are traced at once, since each takes a thread.
	maxFamilies = 128
	// moment is the pause before another look at what the kernel gives no way to wait for.
	moment = 200 * time.Microsecond
	// paused marks a thread that has been let go until its next call.
	paused = -1
)

var tracedFamilies atomic.Int32

// threadNote is what is known of a thread.
type threadNote struct {
	// mark is 0, paused, or the id of the process that traces it.
	mark atomic.Int32
	// socket is the inode of the last one that it was let connect while it was traced.
	socket atomic.Uint32
	// nextLook is when its handlers are next looked at, in Unix nanoseconds.
	nextLook atomic.Int64
}

// threadNotes go by the low bits of a thread's id. Two that share one are at worst not traced.
type threadNotes [1 << 16]threadNote

func (notes *threadNotes) of(thread Process) *threadNote { return &notes[uint16(thread)] }

// tracer traces the processes of a tree whose calls a signal might fail.
type tracer struct {
	notes *threadNotes
	own   int32
	// child is Handler.Child.
	child    atomic.Int64
	families sync.WaitGroup
	// members counts the traced threads.
	members atomic.Int32
	// isHeir says that this program stays until the tree is gone.
	isHeir bool
}

// endsWithUs reports whether a thread cannot outlive this program, with which a running command's session is killed.
func (t *tracer) endsWithUs(thread Process) bool {
	session, _ := unix.Getsid(int(thread))
	return t.isHeir || int64(session) == t.child.Load() && unix.Kill(session, 0) == nil
}

// misses reports whether a thread that makes a call needs tracing, although it has not just set a handler for SIGCHLD.
func (t *tracer) misses(thread Process) bool {
	note, now := t.notes.of(thread), time.Now()
	mark := note.mark.Load()
	if mark == t.own || mark == 0 && now.UnixNano() < note.nextLook.Load() {
		return false
	}
	status := thread.status()
	if mark > 0 && status.number("TracerPid", 10) != 0 {
		return false
	}
	note.mark.Store(0) // whoever traced it has let go, or has ended
	note.nextLook.Store(now.Add(moment).UnixNano())
	if status.catches(unix.SIGCHLD) {
		return mark != 0
	}
	return status.catches(recurringSignals()...) && thread.isAlone(status)
}

// follow traces a thread's process, unless it may not, as under a debugger.
func (t *tracer) follow(thread Process) {
	if t.notes.of(thread).mark.Load() == t.own || tracedFamilies.Load() >= maxFamilies {
		return
	}
	process, seized := thread.leader(), make(chan struct{})
	if leaving.isYielded(process) {
		return
	}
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
	for _, thread := range process.Threads() {
		if next, _ := waitid(unix.P_PID, thread, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT); next.isExit() && thread != process {
			_, _ = waitid(unix.P_PID, thread, unix.WEXITED|unix.WNOHANG)
		}
	}
}

// Traces reports whether this program traces any process of the tree. No other holder could let go of that for a debugger.
func (l *Listener) Traces() bool { return l.tracer.members.Load() > 0 }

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
