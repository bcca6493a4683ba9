//go:build unix

// Package fulldisk lets a test meet writes that fail part of the way through.
package fulldisk

import (
	"flag"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Isolate runs the test again in a process of its own, and reports true only there. The limit that During sets would
// also hit other tests, and the log that "go test" keeps.
func Isolate(t *testing.T) bool {
	const marker = "isolated"
	if flag.Arg(0) == marker {
		return true
	}
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$",
		marker).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

// During runs work while no file can be written past room bytes.
func During(t *testing.T, room uint64, work func()) {
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}))
	defer func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	work()
}
