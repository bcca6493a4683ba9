//go:build !linux

package track

// monitor has no use where no command is watched.
type monitor struct{}

func newMonitor() *monitor { return nil }

func (*monitor) add(string, string) bool { return false }

func (*monitor) wait() bool { return false }

func (*monitor) events() []event { return nil }

func (*monitor) close() {}

func linksOf(string) (fileID, int) { return fileID{}, 0 }
