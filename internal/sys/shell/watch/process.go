package watch

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// Process is the one that makes a call. It can be looked into while the call waits.
type Process int

func (p Process) entry(name string) string { return "/proc/" + strconv.Itoa(int(p)) + "/" + name }

// Dir returns its working directory, or "".
func (p Process) Dir() string {
	dir, _ := os.Readlink(p.entry("cwd"))
	return dir
}

// Args returns its arguments, without the program's name.
func (p Process) Args() []string {
	line, _ := os.ReadFile(p.entry("cmdline"))
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")[1:]
}

// Reading returns the paths that it has open for reading only.
func (p Process) Reading() (paths []string) {
	descriptors, _ := os.ReadDir(p.entry("fd"))
	for _, descriptor := range descriptors {
		// The mode of the link says how its file was opened.
		if info, err := descriptor.Info(); err != nil || info.Mode()&0o600 != 0o400 {
			continue
		}
		if path, _ := os.Readlink(p.entry("fd/" + descriptor.Name())); strings.HasPrefix(path, "/") {
			paths = append(paths, path)
		}
	}
	return paths
}

// Threads returns none if it is gone.
func (p Process) Threads() (threads []Process) {
	entries, _ := os.ReadDir(p.entry("task"))
	for _, entry := range entries {
		id, _ := strconv.Atoi(entry.Name())
		threads = append(threads, Process(id))
	}
	return threads
}

// callTime is more of a processor's time than a call on a file takes.
const callTime = time.Millisecond

// Progress tells when a thread that runs must have ended the call that it was making. The kernel does not say where it is.
type Progress struct {
	thread Process
	since  time.Duration
}

// Progress starts now.
func (p Process) Progress() Progress { return Progress{p, p.runTime()} }

// IsPast reports whether the thread has run for longer than a call takes.
func (p Progress) IsPast() bool { return p.thread.runTime() > p.since+callTime }

func (p Process) runTime() time.Duration {
	counts, _ := os.ReadFile(p.entry("schedstat"))
	first, _, _ := strings.Cut(string(counts), " ")
	nanoseconds, _ := strconv.ParseInt(first, 10, 64)
	return time.Duration(nanoseconds)
}
