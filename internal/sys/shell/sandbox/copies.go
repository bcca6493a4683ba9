package sandbox

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"archimedes/internal/sys/secret"
	"archimedes/internal/sys/shell/watch"
)

// saveTime is more than an editor takes from emptying a file to filling it.
const saveTime = 50 * time.Millisecond

// copies has the redactions of one tree: its policy's, and one for each other file of secrets that it has opened.
// It is safe for concurrent use.
type copies struct {
	policy *Policy
	own    Written

	mu  sync.Mutex
	all []Redaction
	// read has the paths of those that the tree has read, but for the quiet ones.
	read []string
}

func newCopies(policy *Policy) *copies {
	return &copies{policy: policy, all: slices.Clone(policy.Redactions)}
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
	names := []string{name, filepath.Base(path)}
	if c.policy.Redact == nil || !slices.ContainsFunc(names, secret.MayNameFile) || c.own.Has(path) {
		return r, false
	}
	if slices.ContainsFunc(names, secret.NamesVariables) { // a server reloads one as soon as a save begins
		time.Sleep(saveTime - time.Since(changeTime(path)).Abs())
	}
	if !slices.ContainsFunc(names, func(name string) bool { return secret.NamesFile(name, path) }) {
		return r, false
	}
	r, redacted = c.policy.Redact(path)
	if redacted {
		c.all = append(c.all, r)
	}
	return r, redacted
}

// exposedBy returns a file whose secrets a call would lose or get at, or "" if the call may go on.
func (c *copies) exposedBy(call watch.Call) string {
	if call.Op == watch.Touch {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if call.From != "" {
		c.redaction(call.From, "")
	}
	if call.Keeps || call.Op == watch.Exchange || c.policy.MayRestore != nil && c.policy.MayRestore(call.Path) {
		c.redaction(call.Path, "")
	}
	for _, r := range c.all {
		if within(call.Path, r.Path) || call.From != "" && within(call.From, r.Path) {
			return r.Path
		}
	}
	return ""
}

// noteWritten takes a call that is let go on.
func (c *copies) noteWritten(call watch.Call) {
	c.own.note(call)
	if c.policy.Written != nil {
		c.policy.Written.note(call)
	}
}

// ReadRedacted returns the files that the tree has read without their secrets, but for the quiet ones.
func (c *copies) ReadRedacted() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.read)
}
