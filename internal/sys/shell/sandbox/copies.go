package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/watch"
)

// writeTime is how long after a call what comes into its file counts as the caller's. Later, it may be what the person
// has filled in.
const writeTime = 2 * time.Second

// copies has the redactions of one tree: its policy's, and one for each other file of secrets that it has opened.
// It is safe for concurrent use.
type copies struct {
	policy *Policy

	mu  sync.Mutex
	all []Redaction
	// read has the paths of those that the tree has read, but for the quiet ones.
	read []string
	// written has when the tree last began to write each file whose name may be that of secrets.
	written map[string]time.Time
}

func newCopies(policy *Policy) *copies {
	return &copies{policy: policy, all: slices.Clone(policy.Redactions), written: map[string]time.Time{}}
}

// Substitute implements watch.Guard.
func (c *copies) Substitute(path, name string) (content []byte, substituted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, redacted := c.redaction(path, name)
	if redacted && !r.Quiet && !slices.Contains(c.read, path) {
		c.read = append(c.read, path)
	}
	return r.Content, redacted
}

// redaction gives the same for a file from the first time on. It needs mu.
func (c *copies) redaction(path, name string) (r Redaction, redacted bool) {
	if index := slices.IndexFunc(c.all, func(r Redaction) bool { return r.Path == path }); index >= 0 {
		return c.all[index], true
	}
	if c.policy.Redact == nil || c.isOwn(path) ||
		!secret.NamesFile(name, path) && !secret.NamesFile(filepath.Base(path), path) {
		return r, false
	}
	r, redacted = c.policy.Redact(path)
	if redacted {
		c.all = append(c.all, r)
	}
	return r, redacted
}

// isOwn reports whether the tree has written a file itself. A key may take long to make, and nobody fills one in.
func (c *copies) isOwn(path string) bool {
	began, isWritten := c.written[path]
	if !isWritten {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && (!secret.NamesVariables(filepath.Base(path)) || info.ModTime().Sub(began) < writeTime)
}

// exposedBy returns the path with secrets that a call would lose or get at, or "" if the call may go on.
func (c *copies) exposedBy(call watch.Call) string {
	if call.Op == watch.Touch {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if call.From != "" {
		c.redaction(call.From, "")
	}
	if call.Keeps || call.Op == watch.Exchange {
		c.redaction(call.Path, "")
	}
	for _, path := range []string{call.Path, call.From} {
		if path != "" && slices.ContainsFunc(c.all, func(r Redaction) bool { return within(path, r.Path) }) {
			return path
		}
	}
	return ""
}

// noteWritten takes a call that is let go on.
func (c *copies) noteWritten(call watch.Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch call.Op {
	case watch.Remove:
		delete(c.written, call.Path)
	case watch.Rename:
		for path, began := range c.written {
			if within(call.From, path) {
				delete(c.written, path)
				c.written[call.Path+path[len(call.From):]] = began
			}
		}
		fallthrough
	case watch.Write, watch.Create:
		if secret.MayNameFile(filepath.Base(call.Path)) {
			c.written[call.Path] = time.Now()
		}
	}
}

// ReadRedacted returns the files that the tree has read without their secrets, but for the quiet ones.
func (c *copies) ReadRedacted() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.read)
}
