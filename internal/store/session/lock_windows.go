package session

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// tryLock reports false if another holder has the file. Windows locks keep readers out too, so the locked byte
// lies far past the end.
func tryLock(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1 << 30})
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}
