//go:build amd64 || arm64

package watch

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// entry is what a path has led to. It holds its directory open, so no later link or move can lead it elsewhere.
// The zero value is no entry.
type entry struct {
	// path is absolute, and leads through no link.
	path string
	// name is the last part as it was given, with any slashes after it. If that is "", dir is the file itself.
	dir  int
	name string
}

// entryIn takes the descriptor over.
func entryIn(dir int, name string) (entry, error) {
	path, err := pathOf(dir)
	if err != nil {
		_ = unix.Close(dir)
		return entry{}, err
	}
	return entry{path: filepath.Join(path, name), dir: dir, name: name}, nil
}

func (e entry) close() {
	if e.path != "" {
		_ = unix.Close(e.dir)
	}
}

// open follows no link.
func (e entry) open(flags int, mode uint32) (int, error) {
	if e.name == "" {
		return unix.Open(ownLink(e.dir), flags|unix.O_CLOEXEC, mode)
	}
	how := unix.OpenHow{Flags: uint64(flags | unix.O_CLOEXEC), Mode: uint64(mode), Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(e.dir, e.name, &how)
}

// use passes a path that can lead only to this file.
func (e entry) use(call func(path string) error) error {
	fd, err := e.open(unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return call(ownLink(fd))
}

// kind returns the S_IFMT bits of its mode, or 0 if it does not exist.
func (e entry) kind() uint32 { return e.stat().Mode & unix.S_IFMT }

func (e entry) inode() uint64 { return e.stat().Ino }

func (e entry) stat() (file unix.Stat_t) {
	if e.path != "" {
		_ = unix.Fstatat(e.dir, e.name, &file, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	}
	return file
}

func (e entry) mount() uint64 {
	var dir unix.Statx_t
	_ = unix.Statx(e.dir, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &dir)
	return dir.Mnt_id
}

func ownLink(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// pathOf writes "…" for the end of a path that is too long for the kernel to tell.
func pathOf(fd int) (string, error) {
	path, err := os.Readlink(ownLink(fd))
	if errors.Is(err, unix.ENAMETOOLONG) {
		parent, err := unix.Openat(fd, "..", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return "", errNoFile
		}
		defer unix.Close(parent)
		path, err = pathOf(parent)
		return strings.TrimSuffix(path, "/…") + "/…", err
	}
	if err != nil || !filepath.IsAbs(path) { // as that of a pipe is not
		return "", errNoFile
	}
	return path, nil
}
