package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/shell/watch"
)

// pauser hands on the Pause of its command.
type pauser chan Pause

func (pauser) Begin(Command)         {}
func (pauser) Before(watch.Call)     {}
func (pauser) Unwatched(bool)        {}
func (p pauser) Started(pause Pause) { p <- pause }
func (pauser) Detach()               {}
func (pauser) End(bool)              {}

func TestAPauseFailsNoCallOfACommand(t *testing.T) {
	// Each child that is continued sends a SIGCHLD, just as its parent opens the file again.
	busy := command(t, `perl -e '$SIG{CHLD} = sub {};
		@children = map { fork or exec "sleep 600" } 1..12;
		$failed += !open(my $file, ">", "up") until -e "go";
		kill KILL => @children; print $failed + 0'`)
	started := make(pauser, 1)
	busy.Watch = func(context.Context) Watcher { return started }
	go func() {
		pause, up := <-started, filepath.Join(busy.Dir, "up")
		isAwake := func(pid int) bool { return !strings.EqualFold(string(statOf(pid)[0]), "T") }
		for range 200 {
			assert.Eventually(t, func() bool { return os.Remove(up) == nil }, time.Minute, time.Millisecond)
			pids, resume := pause()
			assert.Eventually(t, func() bool { return !slices.ContainsFunc(pids, isAwake) }, time.Minute, time.Millisecond)
			resume()
		}
		assert.NoError(t, os.WriteFile(filepath.Join(busy.Dir, "go"), nil, 0o600))
	}()
	require.Equal(t, "0", run(t, busy).Output)
}
