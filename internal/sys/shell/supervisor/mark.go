//go:build unix

package supervisor

import (
	"io/fs"
	"os"
	"strings"
	"syscall"
)

const markVariable = "ARCHIMEDES_TREE="

// Mark tells the processes of a tree whose id is not known yet. Each has both parts unless it sheds them.
type Mark struct {
	// Variable is an entry of their environment.
	Variable string `json:",omitzero"`
	// Pipe is the inode of their output, or 0.
	Pipe uint64 `json:",omitzero"`
}

func isMark(entry string) bool { return strings.HasPrefix(entry, markVariable) }

func pipeOf(file *os.File) uint64 {
	info, err := file.Stat()
	if err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		return 0
	}
	stat, _ := info.Sys().(*syscall.Stat_t)
	return stat.Ino
}
