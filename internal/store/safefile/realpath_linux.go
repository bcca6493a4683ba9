package safefile

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// hasNoLinks asks the kernel once whether a path is already real, which saves a call for each of its elements.
// It reports false where it cannot tell.
func hasNoLinks(path string) bool {
	if !filepath.IsAbs(path) || filepath.Clean(path) != path {
		return false
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT) // a link before the missing element would have been ELOOP
}
