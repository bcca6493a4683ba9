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
	// stoppedByUs says who has sent the last SIGSTOP. What we stop is soon continued, and so need not be let go.
	stoppedByUs bool
}

func (f *family) seize(process Process) {
	const options = unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORKDONE |
		unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACESYSGOOD
	for grew := true; grew; { // a thread may start another before it is traced
		grew = false
		for _, thread := range process.Threads() {
			if ptrace(unix.PTRACE_SEIZE, thread, options) == nil {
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
	if s.isSignal() && s.signal == unix.SIGSTOP {
		sent := signalOf(s.thread)
		f.stoppedByUs = sent.thread == f.own && sent.code != siTkill
	}
	t := f.member(s.thread)
	switch {
	case t.continuesRespite(s.signal), t.finishRestart(s.signal):
	case s.isPause() && s.signal == unix.SIGSTOP && f.stoppedByUs:
		_ = ptrace(unix.PTRACE_LISTEN, s.thread, 0)
	case f.releases(s):
	case s.isSignal():
		t.deliver(s.signal)
	default:
		_ = ptrace(unix.PTRACE_CONT, s.thread, 0)
	}
}

func (f *family) member(thread Process) *tracee {
	if f.tracees[thread] == nil {
		f.tracees[thread] = &tracee{Process: thread, tracer: f.tracer}
		f.notes.of(thread).mark.Store(f.own)
		f.members.Add(1)
	}
	return f.tracees[thread]
}

// releases lets go of a thread if this is the stop for that.
func (f *family) releases(s stop) bool {
	mark, isDue := s.endsTracing()
	if !isDue && f.tracees[s.thread].floods >= maxFloods {
		mark, isDue = paused, true
	}
	var passed unix.Signal
	if s.isSignal() {
		passed = s.signal
	}
	leaving.mu.Lock()
	defer leaving.mu.Unlock()
	if leaving.asked[s.thread] {
		// A SIGCONT may have taken our SIGSTOP away.
		mark, isDue = 0, s.isPause() || !s.thread.status().has("SigPnd", unix.SIGSTOP)
		if passed == unix.SIGSTOP && signalOf(s.thread).code == siTkill {
			passed = 0
		}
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
	if f.tracees[thread] != nil {
		f.members.Add(-1)
	}
	f.notes.of(thread).mark.Store(mark)
	delete(f.tracees, thread)
	delete(leaving.asked, thread)
}
