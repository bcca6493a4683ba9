//go:build unix && !darwin

package shell

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"archimedes/internal/sys/shell/supervisor"
	"archimedes/internal/sys/shell/watch"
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

// statOf returns the fields from the state on. They follow the program's name, which is in brackets and may hold anything.
func statOf(pid int) [][]byte {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
}

func isIn(states string, pid int) bool {
	fields := statOf(pid)
	return len(fields) > 0 && bytes.ContainsAny(fields[0], states)
}

func isStopped(pid int) bool { return isIn("T", pid) }

// settles waits until each thread of a process has slept or computed, and so has ended the call that it was making.
func settles(pid int, deadline time.Time) bool {
	busy := map[watch.Process]watch.Progress{}
	for _, thread := range watch.Process(pid).Threads() {
		if isIn("RD", int(thread)) {
			busy[thread] = thread.Progress()
		}
	}
	for len(busy) > 0 && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
		maps.DeleteFunc(busy, func(thread watch.Process, p watch.Progress) bool { return !isIn("RD", int(thread)) || p.IsPast() })
	}
	return len(busy) == 0
}

// endsWrites waits until no thread of a process is waiting to write the rest of something.
func endsWrites(pid int, deadline time.Time) bool {
	for slices.ContainsFunc(watch.Process(pid).Threads(), watch.Process.IsInWrite) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(time.Millisecond)
	}
	return true
}

// ignores reports whether a signal and SIGCONT mean nothing to a process. If it is traced, they would still cut its write short.
func ignores(pid int, signal syscall.Signal) bool {
	const blocked, ignored = 29, 30
	fields := statOf(pid)
	has := func(field int) bool {
		mask, _ := strconv.ParseUint(string(fields[field]), 10, 64)
		return mask&(1<<(signal-1)) != 0
	}
	return len(fields) > ignored && has(ignored) && !has(blocked) && !isStopped(pid)
}

// hasOpen is also true of a process that cannot be looked into.
func hasOpen(pid int, files []string) bool {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	descriptors, err := os.ReadDir(dir)
	return errors.Is(err, fs.ErrPermission) || slices.ContainsFunc(descriptors, func(descriptor fs.DirEntry) bool {
		file, _ := os.Readlink(dir + descriptor.Name())
		return slices.Contains(files, file)
	})
}

// parentOf reports a zombie as not running.
func parentOf(pid int) (parent int, running bool) {
	fields := statOf(pid)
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
