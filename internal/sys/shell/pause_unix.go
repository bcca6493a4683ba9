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

// pause stops as few processes as it can, since that cuts a write short, and a shell with job control takes it for the
// end of its child. Where calls can be held, only those that have one of the files open need it.
func (p *process) pause(files []string) (pids []int, resume func()) {
	if p.listener == nil {
		return p.tree.pause()
	}
	release := p.listener.Hold()
	var stopped []int
	deadline := time.Now().Add(settleTime)
	all := p.tree.walk(func(pid int) bool {
		stops := (!settles(pid, deadline) || hasOpen(pid, files)) && !isStopped(pid)
		if stops {
			_ = unix.Kill(pid, unix.SIGSTOP)
			stopped = append(stopped, pid)
		}
		return stops
	})
	return ownOnly(parentsFirst(all)), func() {
		wake(stopped)
		release()
	}
}

func (t tree) pause() (pids []int, resume func()) {
	pids = parentsFirst(t.freeze())
	return ownOnly(pids), func() {
		wake(pids)
		_ = unix.Kill(-t.session, unix.SIGCONT)
	}
}

// ownOnly returns nil if any of the processes is another user's.
func ownOnly(pids []int) []int {
	if slices.ContainsFunc(pids, func(pid int) bool { return errors.Is(unix.Kill(pid, 0), unix.EPERM) }) {
		return nil
	}
	return append([]int{}, pids...)
}

// wake takes parents before their children, and starts at the end, so that a parent seldom finds a child stopped.
func wake(pids []int) {
	for _, pid := range slices.Backward(pids) {
		_ = unix.Kill(pid, unix.SIGCONT)
	}
}
