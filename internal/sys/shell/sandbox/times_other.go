//go:build !linux

package sandbox

import "time"

// These are not needed where no listener hears of calls.
func changeTime(string) time.Time { return time.Time{} }
func birthTime(string) time.Time  { return time.Time{} }
