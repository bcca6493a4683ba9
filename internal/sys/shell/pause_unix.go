//go:build unix

package shell

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// settleTime is how long a command's processes get to finish the calls that they are making. Only a starved one needs more.
const settleTime = 100 * time.Millisecond

// pause stops as few processes as it can. Where calls can be held, only those that have one of the files open need it.
func (p *process) pause(files []string) Paused {
	if p.listener == nil {
		return p.tree.pause()
	}
	release := p.listener.Hold()
	deadline := time.Now().Add(settleTime)
	paused := p.tree.stop(func(pid int) bool { return !settles(pid, deadline) || hasOpen(pid, files) })
	wake := paused.Resume
	paused.Resume = func() {
		wake()
		release()
	}
	return paused
}

func (t tree) pause() Paused { return t.stop(func(int) bool { return true }) }

// stop leaves a process running that is in the middle of a write, which a signal would cut short.
func (t tree) stop(needsIt func(pid int) bool) Paused {
	var stopped []int
	paused, deadline := Paused{IsComplete: true}, time.Now().Add(settleTime)
	paused.PIDs = parentsFirst(t.walk(func(pid int) bool {
		if !needsIt(pid) || isStopped(pid) {
			return false
		}
		if !endsWrites(pid, deadline) || errors.Is(unix.Kill(pid, unix.SIGSTOP), unix.EPERM) {
			paused.IsComplete = false
			return false
		}
		stopped = append(stopped, pid)
		return true
	}))
	paused.Resume = func() { wake(stopped) }
	return paused
}

// wake takes parents before their children, and starts at the end, so that a parent seldom finds a child stopped.
func wake(pids []int) {
	for _, pid := range slices.Backward(pids) {
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}
