//go:build unix

package session

import (
	"errors"
	"os"
	"syscall"
)

// tryLock reports false if another holder has the file. A file system without locks lets everyone in.
func tryLock(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
