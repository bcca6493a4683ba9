package sandbox

import (
	"time"

	"golang.org/x/sys/unix"
)

// changeTime is one that no program can set, as mv and tar do the time of modification. A missing file's is zero.
func changeTime(path string) time.Time {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return time.Time{}
	}
	return time.Unix(info.Ctim.Unix())
}

// birthTime is zero for a missing file, and where the file system keeps none.
func birthTime(path string) time.Time {
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &info) != nil || info.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(info.Btime.Sec, int64(info.Btime.Nsec))
}
