package tools

import (
	"hash/maphash"
	"sync"
)

// Seen remembers the version of each file that one conversation last read or wrote, so that it cannot overwrite a
// later one unawares. It is safe for concurrent use.
type Seen struct {
	seed     maphash.Seed
	mu       sync.Mutex
	versions map[fileKey]version
}

// version tells one content of a file from another. A file that is read whole is known by its content alone: a
// touch does not count, and a save within one tick of the file system's clock does.
type version struct {
	headHash uint64
	// size and modified are set for a file that goes on past its head.
	size, modified int64
}

// NewSeen returns the memory of a conversation that has read nothing.
func NewSeen() *Seen { return &Seen{seed: maphash.MakeSeed(), versions: map[fileKey]version{}} }

func (s *Seen) versionOf(file *openFile) version {
	v := version{headHash: maphash.Bytes(s.seed, file.head)}
	if !file.whole() {
		v.size, v.modified = file.info.Size(), file.info.ModTime().UnixNano()
	}
	return v
}

func (s *Seen) record(key fileKey, file *openFile) {
	v := s.versionOf(file)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions[key] = v
}

// check reports whether the conversation knows the file, and whether it has changed since.
func (s *Seen) check(key fileKey, file *openFile) (known, changed bool) {
	v := s.versionOf(file)
	s.mu.Lock()
	defer s.mu.Unlock()
	last, known := s.versions[key]
	return known, known && last != v
}
