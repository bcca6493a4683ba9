//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// linkCount returns how many names a file has, or 0 if that cannot be told.
func linkCount(file *os.File) int {
	info, err := file.Stat()
	if err != nil {
		return 0
	}
	return int(info.Sys().(*syscall.Stat_t).Nlink)
}

func copyOwner(path string, from fs.FileInfo) error {
	stat := from.Sys().(*syscall.Stat_t)
	if os.Chown(path, int(stat.Uid), int(stat.Gid)) != nil {
		return errMustStay
	}
	return nil
}
