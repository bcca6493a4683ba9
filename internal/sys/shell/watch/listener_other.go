//go:build !linux || !(amd64 || arm64)

package watch

import "errors"

// Listener has no use on this system.
type Listener struct{}

// Start starts nothing on this system.
func Start(bool, func()) (*Listener, error) { return nil, errors.ErrUnsupported }

// Inherit has no use on this system.
func Inherit([]int) *Listener { return nil }

// AwaitExit has no use on this system.
func AwaitExit(int) {}

// IsInWrite cannot be told on this system.
func (Process) IsInWrite() bool { return false }

// FDs has no use on this system.
func (*Listener) FDs() []int { return nil }

// Serve has no use on this system.
func (*Listener) Serve(Handler) {}

// Hold has no use on this system.
func (*Listener) Hold() func() { return nil }

// Stop has no use on this system.
func (*Listener) Stop() {}

// Traces has no use on this system.
func (*Listener) Traces() bool { return false }

// InUse has no use on this system.
func (*Listener) InUse() bool { return false }

// Close has no use on this system.
func (*Listener) Close() {}
