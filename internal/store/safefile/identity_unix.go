//go:build unix

package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// mayHaveHardLinks reports whether a file has several names, or that cannot be told. It has none once another writer
// has replaced it.
func mayHaveHardLinks(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Sys().(*syscall.Stat_t).Nlink > 1
}

func copyOwner(path string, from fs.FileInfo) error {
	stat := from.Sys().(*syscall.Stat_t)
	if os.Chown(path, int(stat.Uid), int(stat.Gid)) != nil {
		return errMustStay
	}
	return nil
}
