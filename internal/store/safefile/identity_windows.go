package safefile

import (
	"io/fs"
	"os"
	"syscall"
)

// mayHaveHardLinks reports whether a file has several names, or that cannot be told. It has none once another writer
// has replaced it.
func mayHaveHardLinks(file *os.File) bool {
	var info syscall.ByHandleFileInformation
	err := syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info)
	return err != nil || info.NumberOfLinks > 1
}

// copyOwner does nothing: a new file inherits its directory's access list.
func copyOwner(string, fs.FileInfo) error { return nil }
