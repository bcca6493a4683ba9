//go:build amd64 || arm64

package watch

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// status is a thread's file of that name in /proc.
type status string

func (p Process) status() status {
	text, _ := os.ReadFile(p.entry("status"))
	return status(text)
}

// number returns 0 for a field that is missing.
func (s status) number(field string, base int) uint64 {
	_, rest, _ := strings.Cut(string(s), "\n"+field+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.ParseUint(value, base, 64)
	return number
}

func (p Process) leader() Process { return Process(p.status().number("Tgid", 10)) }

func (p Process) isTraced() bool { return p.status().number("TracerPid", 10) != 0 }

func (p Process) catches(signal unix.Signal) bool {
	return p.status().number("SigCgt", 16)&(1<<(signal-1)) != 0
}

func (p Process) hasSignalDue() bool {
	s := p.status()
	return (s.number("SigPnd", 16)|s.number("ShdPnd", 16))&^s.number("SigBlk", 16) != 0
}

func (p Process) threads() (threads []Process) {
	entries, _ := os.ReadDir(p.entry("task"))
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		threads = append(threads, Process(id))
	}
	return threads
}
