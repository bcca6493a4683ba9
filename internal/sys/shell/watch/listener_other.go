//go:build !linux || !(amd64 || arm64)

package watch

import "errors"

// Listener has no use on this system.
type Listener struct{}

// Start starts nothing on this system.
func Start(func()) (*Listener, error) { return nil, errors.ErrUnsupported }

// Adopt has no use on this system.
func Adopt(int) *Listener { return nil }

// FD has no use on this system.
func (*Listener) FD() int { return -1 }

// Serve has no use on this system.
func (*Listener) Serve(Handler) {}

// Stop has no use on this system.
func (*Listener) Stop() {}

// InUse has no use on this system.
func (*Listener) InUse() bool { return false }

// Close has no use on this system.
func (*Listener) Close() {}
