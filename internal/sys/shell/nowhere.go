package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	// nowhereDepth keeps a path that starts with some ../ among empty directories.
	nowhereDepth = 16
	// leaveNowhere starts the script's first line, so that the others keep their numbers.
	leaveNowhere = `rmdir "$PWD" 2>/dev/null;`
)

// nowhere stands in for a working directory that is gone. The shell starts in it and removes it, so relative paths
// fail as they do in a terminal whose directory was deleted, and absolute ones work.
type nowhere string

func newNowhere(tempDir string) (nowhere, error) {
	top, err := os.MkdirTemp(tempDir, "archimedes-gone-")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, strings.Repeat("_/", nowhereDepth))
	return nowhere(dir), os.MkdirAll(dir, 0o700)
}

// remove leaves anything that a command has put there.
func (n nowhere) remove() {
	dir := string(n)
	for range nowhereDepth + 1 {
		_ = os.Remove(dir)
		dir = filepath.Dir(dir)
	}
}

func goneNote(dir string) string {
	return fmt.Sprintf("[The working directory %s has been renamed or deleted. This command started in no directory, "+
		"where relative paths lead nowhere. Use absolute paths, or start with cd.]\n", dir)
}
