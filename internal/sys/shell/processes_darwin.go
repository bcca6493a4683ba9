package shell

import (
	"bytes"
	"time"

	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/supervisor"
)

// zombie is SZOMB of sys/proc.h.
const zombie = 5

func processIDs() []int {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	pids := make([]int, 0, len(processes))
	for i := range processes {
		// To kill(2) and getsid(2), the kernel's id of 0 means the caller.
		if pid := int(processes[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids
}

// These need not know, since nothing is watched here, or cannot.
func isStopped(int) bool             { return false }
func endsWrites(int, time.Time) bool { return true }
func settles(int, time.Time) bool    { return false }
func ignores(int, unix.Signal) bool  { return false }
func hasOpen(int, []string) bool     { return true }

// parentOf reports a zombie as not running.
func parentOf(pid int) (parent int, running bool) {
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0, false
	}
	return int(process.Eproc.Ppid), process.Proc.P_stat != zombie
}

func hasMark(pid int, mark supervisor.Mark) bool {
	argsAndEnvironment, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnvironment, []byte(mark.Variable+"\x00"))
}
