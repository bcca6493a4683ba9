package watch

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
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

// Pending is a call that has been let go on.
type Pending struct {
	Process Process
	number  uint32
}

// HasEnded reports whether its thread is gone, or waits somewhere else. Of one that runs, the kernel does not say.
func (p Pending) HasEnded() bool {
	state, err := os.ReadFile(p.Process.entry("syscall"))
	if err != nil {
		return !errors.Is(err, fs.ErrPermission)
	}
	now, _, _ := strings.Cut(strings.TrimSpace(string(state)), " ")
	return now != "running" && now != strconv.Itoa(int(p.number))
}
