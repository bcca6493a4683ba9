package sandbox

import (
	"path/filepath"
	"slices"
	"sync"
)

// copies knows which of a policy's redactions a tree has read. It is safe for concurrent use.
type copies struct {
	all []Redaction

	mu   sync.Mutex
	read []bool
	// mounted is nil unless they are files, which the tree reads with no call to the listener.
	mounted interface {
		wasRead(index int) bool
		close()
	}
}

func newCopies(policy *Policy) *copies {
	return &copies{all: policy.Redactions, read: make([]bool, len(policy.Redactions))}
}

// MaySubstitute implements watch.Guard.
func (c *copies) MaySubstitute(name string) bool {
	return slices.ContainsFunc(c.all, func(r Redaction) bool { return filepath.Base(r.Path) == name })
}

// Substitute implements watch.Guard.
func (c *copies) Substitute(path string) (content []byte, substituted bool) {
	index := slices.IndexFunc(c.all, func(r Redaction) bool { return r.Path == path })
	if index < 0 {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read[index] = true
	return c.all[index].Content, true
}

// ReadRedacted returns the files that the tree has read without their secrets, but for the quiet ones.
func (c *copies) ReadRedacted() (paths []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, r := range c.all {
		if !r.Quiet && (c.read[i] || c.mounted != nil && c.mounted.wasRead(i)) {
			paths = append(paths, r.Path)
		}
	}
	return paths
}

func (c *copies) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.mounted == nil {
		return
	}
	for i := range c.all {
		c.read[i] = c.read[i] || c.mounted.wasRead(i)
	}
	c.mounted.close()
	c.mounted = nil
}
