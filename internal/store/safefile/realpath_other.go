//go:build !linux

package safefile

func hasNoLinks(string) bool { return false }
