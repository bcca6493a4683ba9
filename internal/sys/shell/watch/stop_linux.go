//go:build amd64 || arm64

package watch

import "golang.org/x/sys/unix"

// stop is one of a traced thread. Its event is 0 for a signal, and at a call.
type stop struct {
	thread Process
	event  int
	signal unix.Signal
}

func (s stop) isSignal() bool { return s.event == 0 && s.signal != atCall }

// isPause reports whether its process has been stopped until SIGCONT.
func (s stop) isPause() bool { return s.event == unix.PTRACE_EVENT_STOP && s.signal != unix.SIGTRAP }

// endsTracing returns the mark that the thread is to have then.
func (s stop) endsTracing() (mark int32, ends bool) {
	switch {
	case s.event == 0:
		return 0, false
	case s.event == unix.PTRACE_EVENT_EXEC: // it has no handlers now
		return 0, true
	case s.isPause(): // or else ps would not show it as stopped, nor could a debugger get it
		return paused, true
	}
	status := s.thread.status() // it may be new, or have a new child or thread
	return 0, !status.catches(unix.SIGCHLD) && !s.thread.isAlone(status)
}
