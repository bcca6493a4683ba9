package snapshot

import (
	"fmt"
	"io/fs"
	"time"
)

// stamp changes whenever its file does, once it has settled.
type stamp struct {
	// mode has the permissions, and ModeDir, ModeSymlink or ModeIrregular.
	mode  fs.FileMode
	size  int64
	inode uint64
	// changed is in nanoseconds.
	changed int64
}

// Stamp returns a text that is another once the file has been changed.
func Stamp(path string) string {
	found, _ := stampOf(path) // a missing file has a stamp too
	return fmt.Sprint(found)
}

// settled reports whether the file system's clock has moved on, so that another write would get another stamp.
func (s stamp) settled(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.changed)) > tick
}
