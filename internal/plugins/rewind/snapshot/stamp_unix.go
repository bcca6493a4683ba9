//go:build unix

package snapshot

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// stampOf takes the inode's time of change, which, unlike the time of modification, no command can set back.
func stampOf(path string) (stamp, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return stamp{}, err
	}
	mode := fs.FileMode(stat.Mode).Perm()
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return stamp{mode: mode, size: stat.Size, inode: stat.Ino, changed: stat.Ctim.Nano()}, nil
}
