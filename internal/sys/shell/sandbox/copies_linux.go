//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// copiesDir is the descriptor of a directory in memory, with a file for each redaction that is named by its index.
type copiesDir int

// staging is any directory that exists. The copies are made there, for the moment before they have their own mounts.
const staging = "/proc"

// mountCopies puts a copy over each redacted file. A mount that is read-only would not note when it is read, so that is
// only for a tree with no listener to refuse its writes.
func mountCopies(redactions []Redaction, readOnly bool) (_ copiesDir, err error) {
	if err := unix.Mount("redacted", staging, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_STRICTATIME, ""); err != nil {
		return -1, err
	}
	for i, r := range redactions {
		if problem := mountCopy(r, filepath.Join(staging, strconv.Itoa(i)), readOnly); problem != nil {
			return -1, fmt.Errorf("%s: %w", r.Path, problem)
		}
	}
	dir, err := unix.Open(staging, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if err := unix.Unmount(staging, unix.MNT_DETACH); err != nil {
		return -1, errors.Join(err, unix.Close(dir))
	}
	return copiesDir(dir), nil
}

func mountCopy(r Redaction, staged string, readOnly bool) error {
	original, err := os.Lstat(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	err = errors.Join(
		os.WriteFile(staged, r.Content, original.Mode().Perm()),
		os.Chtimes(staged, time.Unix(0, 0), original.ModTime()),
		unix.Mount(staged, r.Path, "", unix.MS_BIND, ""),
	)
	if err == nil && readOnly {
		err = setAttributes(unix.AT_FDCWD, r.Path, 0, unix.MOUNT_ATTR_RDONLY)
	}
	return err
}

func (d copiesDir) wasRead(index int) bool {
	var info unix.Stat_t
	return unix.Fstatat(int(d), strconv.Itoa(index), &info, 0) == nil && info.Atim.Sec != 0
}

func (d copiesDir) close() { _ = unix.Close(int(d)) }
