//go:build e2e

package e2e

import (
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The command kills the agent as the first thing that it does, which is often before the agent has learned its id.
func TestAKillAsACommandStartsLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]string{"confined": "", "watched": "", "unwatched": "# unwatched\n"} {
		t.Run(name, func(t *testing.T) {
			w, mode := newWorld(t), "full"
			if name == "confined" {
				mode = "ask"
			}
			w.settings(object{"archimedes.permission": object{"dangerousPatterns": []string{"^never$"}}})
			// The file names the process, since a watched command could write none in time.
			followed := w.write("followed", "")
			for round := range 30 {
				ending := []string{"exec env -i", "exec &>/dev/null"}[round%2] + " tail -f " + followed
				w.model.Play(running(start + "kill -9 $PPID; " + ending))
				c := w.rpc(archimedes, "--permission", mode)
				c.send("prompt", "message", "go")
				said, _ := io.ReadAll(c.stdout)
				require.NotContains(t, string(said), "agent_settled")
				c.wait()
				isGone := func() bool { return !anyProcessHas(followed) }
				require.Eventually(t, isGone, patience, time.Millisecond, ending)
			}
		})
	}
}

func anyProcessHas(argument string) bool {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		if line, _ := os.ReadFile("/proc/" + process.Name() + "/cmdline"); strings.Contains(string(line), argument) {
			return true
		}
	}
	return false
}

func TestTheSpawnerIsOutOfReachKeepsNothingAndIsReplaced(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		c := w.serve(w.behind(launcher, "--mode", "rpc"))
		assert.Empty(t, childNamed(c.cmd.Process.Pid, "archimedes-sandbox"), "nothing is started before it is needed")
		c.told(running("true"))
		spawner := childNamed(c.cmd.Process.Pid, "archimedes-sandbox")
		require.NotEmpty(t, spawner)

		// A command has the rights of the thread that forked it, for as long as that lasts.
		peek := "for t in /proc/" + spawner + "/task/*; do : <$t/mem && echo opened; done 2>/dev/null; echo looked"
		for range 30 {
			assert.Equal(t, "looked", strings.TrimSpace(c.told(running(peek))))
		}
		assert.Equal(t, "0 1 2 3", strings.TrimSpace(c.told(running("echo $(ls /proc/self/fd)"))), "3 is that of ls")
		assert.Eventually(t, func() bool {
			open, err := os.ReadDir("/proc/" + spawner + "/fd")
			return err == nil && len(open) < 12
		}, patience, time.Millisecond)

		pid, _ := strconv.Atoi(spawner)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		awaitExitOf(t, pid)
		assert.Contains(t, c.told(running(w.inFile("sh", "echo x >~/out"))), inSandbox)

		spawner = childNamed(c.cmd.Process.Pid, "archimedes-sandbox")
		require.True(t, lives(spawner))
		assert.Zero(t, c.quit())
		assert.Eventually(t, func() bool { return !lives(spawner) }, patience, time.Millisecond)
	})
}
