//go:build amd64 || arm64

package watch

import (
	"time"

	"golang.org/x/sys/unix"
)

// family is a traced process with its threads and its forks, each until it runs another program.
type family struct {
	*tracer
	tracees map[Process]*tracee
}

func (f *family) seize(process Process, catchesChildren bool) {
	const options = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORKDONE |
		unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESYSGOOD
	catchesChildren = catchesChildren || process.catches(unix.SIGCHLD)
	for grew := true; grew; { // a thread may start another before it is traced
		grew = false
		for _, thread := range process.threads() {
			if !catchesChildren && thread.mayHaveChildren() {
				f.threads[thread].mark.Store(parenting)
			} else if ptrace(unix.PTRACE_SEIZE, thread, options) == nil {
				f.member(thread)
				grew = true
			}
		}
	}
}

// attend returns when no member is left.
func (f *family) attend() {
	// With these, a wait sees only what this thread traces: the program's own children are no clones.
	const traced = unix.WCLONE | unix.WNOTHREAD
	for {
		// A stop that is not taken keeps its signal, which the thread then gets also if we are killed.
		next, err := waitid(unix.P_ALL, 0, traced|unix.WEXITED|unix.WNOWAIT)
		if err != nil {
			break
		}
		thread := Process(next.thread)
		if !next.isExit() {
			f.resume(stop{thread, int(next.status >> 8), unix.Signal(next.status & 0xff)})
			continue
		}
		f.forget(thread)
		if int64(thread) == f.child.Load() {
			time.Sleep(moment) // its exit is for its waiter
		} else {
			_, _ = waitid(unix.P_PID, thread, traced|unix.WEXITED|unix.WNOHANG) // only now does its parent hear of it
		}
	}
	for thread := range f.tracees { // their ends were not told to us
		f.forget(thread)
	}
}

// resume ignores errors, since each means that the thread has been killed.
func (f *family) resume(s stop) {
	if s.event == unix.PTRACE_EVENT_EXEC {
		// A thread that has taken its leader's id obeys no order until its stop has been taken.
		_, _ = waitid(unix.P_PID, s.thread, unix.WSTOPPED|unix.WNOHANG)
		if former, _ := unix.PtraceGetEventMsg(int(s.thread)); Process(former) != s.thread {
			f.forget(Process(former))
			f.forget(s.thread)
		}
	}
	t := f.member(s.thread)
	if t.continuesRespite(s.signal) {
		return
	}
	mark, isDue := s.endsTracing()
	if f.release(s, isDue, mark) {
		return
	}
	if !s.isSignal() {
		_ = ptrace(unix.PTRACE_CONT, s.thread, 0)
	} else if !t.deliver(s.signal) && !f.release(s, true, paused) {
		_ = ptrace(unix.PTRACE_CONT, s.thread, uintptr(s.signal))
	}
}

func (f *family) member(thread Process) *tracee {
	if f.tracees[thread] == nil {
		f.tracees[thread] = &tracee{Process: thread, tracer: f.tracer}
		f.threads[thread].mark.Store(f.own)
	}
	return f.tracees[thread]
}

// release lets go of a thread if that is due. One that has been asked to leave does so at its SIGSTOP, and only then.
func (f *family) release(s stop, isDue bool, mark int32) bool {
	leaving.mu.Lock()
	defer leaving.mu.Unlock()
	var passed unix.Signal
	if asked, isAsked := leaving.marks[s.thread]; isAsked {
		mark, isDue = asked, s.isPause() || s.isSignal() && s.signal == unix.SIGSTOP
	} else if s.isSignal() {
		passed = s.signal
	}
	if isDue {
		f.drop(s.thread, mark)
		_ = ptrace(unix.PTRACE_DETACH, s.thread, uintptr(passed))
	}
	return isDue
}

func (f *family) forget(thread Process) {
	leaving.mu.Lock()
	defer leaving.mu.Unlock()
	f.drop(thread, 0)
}

// drop needs leaving.mu.
func (f *family) drop(thread Process, mark int32) {
	if t := f.tracees[thread]; t != nil && !t.respiteEnds.IsZero() {
		f.respites.Add(-1)
	}
	f.threads[thread].mark.Store(mark)
	delete(f.tracees, thread)
	delete(leaving.marks, thread)
}
