package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// linkCount returns how many names a file has, or 0 if that cannot be told.
func linkCount(file *os.File) int {
	var info syscall.ByHandleFileInformation
	if syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info) != nil {
		return 0
	}
	return int(info.NumberOfLinks)
}

// copyOwner does nothing: a new file inherits its directory's access list.
func copyOwner(string, fs.FileInfo) error { return nil }
