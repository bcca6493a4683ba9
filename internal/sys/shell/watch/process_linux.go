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

func (p Process) isTracedByUs() bool {
	tracer := p.status().number("TracerPid", 10)
	return tracer != 0 && unix.Tgkill(unix.Getpid(), int(tracer), 0) == nil
}

func (p Process) catches(signal unix.Signal) bool {
	return p.status().number("SigCgt", 16)&maskOf(signal) != 0
}

// catchesAny reports whether it has a handler of those that the filter reports.
func (p Process) catchesAny() bool {
	return p.status().number("SigCgt", 16)&^maskOf(unreportedSignals()...) != 0
}

func (p Process) isDue(signal unix.Signal) bool {
	s := p.status()
	return (s.number("SigPnd", 16)|s.number("ShdPnd", 16))&maskOf(signal) != 0
}

func maskOf(signals ...unix.Signal) (mask uint64) {
	for _, signal := range signals {
		mask |= 1 << (signal - 1)
	}
	return mask
}

// mayHaveChildren is also true where the kernel does not say.
func (p Process) mayHaveChildren() bool {
	children, err := os.ReadFile(p.entry("task/" + strconv.Itoa(int(p)) + "/children"))
	return err != nil || len(children) > 0
}

func (p Process) threads() (threads []Process) {
	entries, _ := os.ReadDir(p.entry("task"))
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		threads = append(threads, Process(id))
	}
	return threads
}
