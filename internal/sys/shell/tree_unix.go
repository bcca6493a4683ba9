//go:build unix

package shell

import (
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/sandbox"
	"archimedes/internal/sys/shell/supervisor"
)

// tree is the session that a shell leads, and the descendants of its members. The shell's process group would not
// do: timeout(1) and `set -m` make groups of their own.
type tree struct{ session int }

func startTree(cmd *exec.Cmd) (tree, error) {
	settle := supervisor.Expect(cmd)
	defer settle()
	if err := startSession(cmd); err != nil {
		return tree{}, err
	}
	return tree{cmd.Process.Pid}, nil
}

func startSession(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// Main is for the start of a program's main, so that what the program starts ends with it, even if it is killed.
func Main() {
	sandbox.Main(func(session int) { tree{session}.kill() })
	supervisor.Main(supervisor.Trees{Find: markedSessions, End: func(session int, how supervisor.Verb) {
		if how == supervisor.HangUp {
			tree{session}.hangUp()
		} else {
			tree{session}.kill()
		}
	}})
}

func markedSessions(mark supervisor.Mark) (sessions []int) {
	for _, pid := range processIDs() {
		if session, err := unix.Getsid(pid); err == nil && session > 0 && hasMark(pid, mark) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// leave says that the shell has exited, so that the rest of the tree is only hung up on if we die.
func (t tree) leave() { supervisor.Tell(supervisor.HangUp, t.session) }

// kill freezes every process before it kills any, so that none can answer a child's death by starting the next step.
// Children go first, since the kernel wakes a frozen group whose parent dies.
func (t tree) kill() {
	for _, pid := range slices.Backward(parentsFirst(t.freeze())) {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
	_ = unix.Kill(-t.session, unix.SIGKILL)
}

// freeze stops the tree's processes, and returns the parent of each.
func (t tree) freeze() map[int]int {
	_ = unix.Kill(-t.session, unix.SIGSTOP)
	return t.walk(func(pid int) bool { _ = unix.Kill(pid, unix.SIGSTOP); return true })
}

// walk returns the parent of each of the tree's processes. Once stop has stopped one, it looks again for its new children.
func (t tree) walk(stop func(pid int) (stopped bool)) map[int]int {
	parents := map[int]int{}
	isKnown := func(pid int) bool { _, is := parents[pid]; return is }
	// Those that belong to another user cannot be stopped, and might fork for ever.
	for again, rounds := true, 0; again && rounds < 32; rounds++ {
		again = rounds == 0 // a child may come before its parent
		for _, pid := range processIDs() {
			if parent, running := parentOf(pid); running && !isKnown(pid) && (isKnown(parent) || t.inSession(pid)) {
				parents[pid], again = parent, stop(pid) || again
			}
		}
	}
	return parents
}

// parentsFirst empties the map into a list.
func parentsFirst(parents map[int]int) (pids []int) {
	var take func(pid int)
	take = func(pid int) {
		if parent, left := parents[pid]; left {
			delete(parents, pid)
			take(parent)
			pids = append(pids, pid)
		}
	}
	for pid := range parents {
		take(pid)
	}
	return pids
}

// hangUp does to the session what closing a terminal would.
func (t tree) hangUp() { t.signal(unix.SIGHUP) }

func (t tree) terminate() { t.signal(unix.SIGTERM) }

func (t tree) signal(signal unix.Signal) {
	for _, pid := range t.members() {
		if !ignores(pid, signal) {
			_ = unix.Kill(pid, signal)
			_ = unix.Kill(pid, unix.SIGCONT)
		}
	}
}

func (t tree) alive() bool { return len(t.members()) > 0 }

// spare lets the tree outlive us.
func (t tree) spare() { supervisor.Tell(supervisor.Spare, t.session) }

func (t tree) release() { t.spare() }

func (t tree) members() []int {
	return slices.DeleteFunc(processIDs(), func(pid int) bool {
		if !t.inSession(pid) {
			return true
		}
		_, running := parentOf(pid)
		return !running
	})
}

func (t tree) inSession(pid int) bool {
	session, err := unix.Getsid(pid)
	return err == nil && session == t.session
}
