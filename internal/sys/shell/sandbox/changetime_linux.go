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
