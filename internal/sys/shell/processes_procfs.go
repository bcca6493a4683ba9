//go:build unix && !darwin

package shell

import (
	"bytes"
	"os"
	"strconv"

	"archimedes/internal/sys/shell/supervisor"
)

func processIDs() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// parentOf reports a zombie as not running.
func parentOf(pid int) (parent int, running bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The state and the parent follow the program's name, which is in brackets and may hold anything.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 || string(fields[0]) == "Z" {
		return 0, false
	}
	parent, err := strconv.Atoi(string(fields[1]))
	return parent, err == nil
}

func hasMark(pid int, mark supervisor.Mark) bool {
	process := "/proc/" + strconv.Itoa(pid)
	// The output comes first, since the environment is empty for a moment during an exec.
	if output, _ := os.Readlink(process + "/fd/1"); output == "pipe:["+strconv.FormatUint(mark.Pipe, 10)+"]" {
		return true
	}
	environment, _ := os.ReadFile(process + "/environ")
	return bytes.Contains(environment, []byte(mark.Variable+"\x00"))
}
