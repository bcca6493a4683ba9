//go:build !linux

package sandbox

import "time"

// changeTime is not needed where no listener hears of writes.
func changeTime(string) time.Time { return time.Time{} }
