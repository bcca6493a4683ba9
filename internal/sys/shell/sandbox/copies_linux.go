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

// staging is any directory that exists. The copies are made there, for the moment before they have their own mounts.
const staging = "/proc"

// mountCopies puts a copy over each redacted file, which also a program that gets round the listener then reads.
// The kernel takes it away if the file is replaced.
func mountCopies(redactions []Redaction) error {
	if err := unix.Mount("redacted", staging, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, ""); err != nil {
		return err
	}
	for i, r := range redactions {
		if err := mountCopy(r, filepath.Join(staging, strconv.Itoa(i))); err != nil {
			return fmt.Errorf("%s: %w", r.Path, err)
		}
	}
	return unix.Unmount(staging, unix.MNT_DETACH)
}

func mountCopy(r Redaction, staged string) error {
	original, err := os.Lstat(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(staged, r.Content, original.Mode().Perm()),
		os.Chtimes(staged, time.Time{}, original.ModTime()),
		unix.Mount(staged, r.Path, "", unix.MS_BIND, ""),
		setAttributes(unix.AT_FDCWD, r.Path, 0, unix.MOUNT_ATTR_RDONLY),
	)
}
