//go:build !linux

package track

// witness has no use where no command is watched.
type witness struct{}

func newWitness() *witness { return nil }

func (*witness) add(string, string) bool { return false }

func (*witness) wait() bool { return false }

func (*witness) events() []event { return nil }

func (*witness) close() {}

func linksOf(string) (fileID, int) { return fileID{}, 0 }
