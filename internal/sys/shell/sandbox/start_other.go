//go:build !darwin && (!linux || !(amd64 || arm64))

package sandbox

import (
	"errors"
	"os/exec"
)

// Main has nothing to do here.
func Main(func(session int)) {}

// Available returns the level that holds here.
func Available() Level { return None }

// Start starts nothing on this system.
func Start(*exec.Cmd, *Policy, Hooks) (*Box, error) { return nil, errors.ErrUnsupported }
