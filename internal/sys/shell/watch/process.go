package watch

import (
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

func (p Process) hasOtherThreads() bool {
	threads, _ := os.ReadDir(p.entry("task"))
	return len(threads) != 1
}
