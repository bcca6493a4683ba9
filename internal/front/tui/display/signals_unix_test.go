//go:build unix

package display

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestSuspendingStopsTheWholeProgramWhileItStartsOthers(t *testing.T) {
	const isChild, times = "SUSPENDING_CHILD", 20
	if os.Getenv(isChild) != "" {
		go func() {
			for t.Context().Err() == nil {
				_ = exec.CommandContext(t.Context(), "true").Run()
			}
		}()
		for range times {
			Suspend()
		}
		return
	}

	// The first start of a process differs from the later ones.
	for range 20 {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		t.Cleanup(cancel)
		child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env, child.SysProcAttr = append(os.Environ(), isChild+"=1"), &syscall.SysProcAttr{Setpgid: true}
		child.Cancel = func() error { return syscall.Kill(-child.Process.Pid, syscall.SIGKILL) }
		require.NoError(t, child.Start())
		for range times {
			var status syscall.WaitStatus
			_, err := syscall.Wait4(child.Process.Pid, &status, syscall.WUNTRACED, nil)
			require.NoError(t, err)
			require.True(t, status.Stopped(), "a shell would never get its terminal back")
			require.NoError(t, syscall.Kill(-child.Process.Pid, syscall.SIGCONT))
		}
		require.NoError(t, child.Wait())
	}
}
