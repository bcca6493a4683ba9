package environ

import (
	"os/exec"
	"path/filepath"
)

// Program returns the path of a program on PATH, or "". It skips relative entries, through which a repository could
// supply its own.
func (e Env) Program(name string) string {
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path
		}
	}
	return ""
}
