package sandbox

import (
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
)

// IsBound reports whether a path is a Unix socket, and the name under which a server has made one.
func IsBound(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	return runtime.GOOS != "linux" || slices.Contains(boundSockets(), path)
}

// boundSockets lists the names of those in this network namespace.
func boundSockets() (paths []string) {
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, named := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); named {
			paths = append(paths, "/"+path)
		}
	}
	return paths
}
