package shell

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/shell/watch"
)

// pauser hands on the Pause of its command.
type pauser chan Pause

func (pauser) Begin(Command)         {}
func (pauser) Before(watch.Call)     {}
func (pauser) Unwatched(bool)        {}
func (p pauser) Started(pause Pause) { p <- pause }
func (pauser) Pauses() bool          { return true }
func (pauser) Detach()               {}
func (pauser) End(bool)              {}

// whilePausing runs a script, and has meanwhile pause it for the file "notes" once it has made "up". It then makes "go".
func whilePausing(t *testing.T, script string, meanwhile func(in func(name string) string, pause func() ([]int, func()))) string {
	paused, started := command(t, script), make(pauser, 1)
	paused.Watch = func(context.Context) Watcher { return started }
	in := func(name string) string { return filepath.Join(safefile.RealPath(paused.Dir), name) }
	go func() {
		pause := <-started
		meanwhile(in, func() ([]int, func()) {
			assert.Eventually(t, func() bool { return os.Remove(in("up")) == nil }, time.Minute, time.Millisecond)
			paused := pause([]string{in("notes")})
			return paused.PIDs, paused.Resume
		})
		assert.NoError(t, os.WriteFile(in("go"), nil, 0o600))
	}()
	return run(t, paused).Output
}

func awaitStates(t *testing.T, pids []int, holds func(state string) bool) {
	isElse := func(pid int) bool { fields := statOf(pid); return len(fields) > 0 && !holds(string(fields[0])) }
	assert.Eventually(t, func() bool { return !slices.ContainsFunc(pids, isElse) }, time.Minute, time.Millisecond)
}

func TestAPauseStopsThoseThatHaveTheFileOpenAndFailsNoneOfTheirCalls(t *testing.T) {
	// Each child that is continued sends a SIGCHLD, just as its parent opens a file again.
	output := whilePausing(t, `exec perl -e '$SIG{CHLD} = sub {};
		@children = map { fork or do { sleep 1 while 1 } } 1..12;
		until (-e "go") { $failed += !open(my $file, ">", "up"); 1 for 1..1000 }
		kill KILL => @children; print $failed + 0' 3>>notes`,
		func(_ func(string) string, pause func() ([]int, func())) {
			for range 200 {
				pids, resume := pause()
				assert.Len(t, pids, 13)
				// The parent's call may have been held before it could stop.
				awaitStates(t, pids[1:], func(state string) bool { return strings.EqualFold(state, "T") })
				resume()
			}
		})
	assert.Equal(t, "0", output)
}

func TestAPausedCommandReadsWhatIsSavedMeanwhile(t *testing.T) {
	output := whilePausing(t, `echo old >notes; touch up; until [ -e read ]; do :; done; read text <notes; echo $text; mkdir done`,
		func(in func(string) string, pause func() ([]int, func())) {
			_, resume := pause()
			defer resume()
			assert.NoError(t, os.WriteFile(in("read"), nil, 0o600))
			assert.Never(t, func() bool { return os.Remove(in("done")) == nil }, 200*time.Millisecond, time.Millisecond)
			assert.NoError(t, os.WriteFile(in("notes"), []byte("new\n"), 0o600))
		})
	assert.Equal(t, "new\n", output)
}

func TestAPauseGoesUnnoticedByOtherProcesses(t *testing.T) {
	const waits = `touch up; until [ -e go ]; do sleep 0.01; done`
	const writes = `perl -e 'syswrite STDOUT, "x" x 1000000' | (head -c 1 >/dev/null; ` + waits + `; wc -c)`
	for script, want := range map[string]string{
		writes:                   "999999\n",
		"3>notes " + writes:      "999999\n",
		"# unwatched\n" + writes: "999999\n",
		`sleep 600 3>notes & kill -STOP $!; ` + waits + `; cut -d" " -f3 /proc/$!/stat; disown; kill -KILL $!`: "T\n",
	} {
		output := whilePausing(t, script, func(_ func(string) string, pause func() ([]int, func())) {
			pids, resume := pause()
			awaitStates(t, pids, func(state string) bool { return state != "R" })
			resume()
		})
		assert.Equal(t, want, output, script)
	}
}

func TestNoProcessOfAPausedCommandReadsAFileThatIsHalfSaved(t *testing.T) {
	// More processes than processors leave many waiting to run, in an open that has been let go on.
	const read = `perl -e 'until (-e "go") { open my $file, "<", "notes"; print "torn" if <$file> ne "whole"; close $file; open $file, ">", "up" }'`
	script := fmt.Sprintf(`printf whole >notes; for n in $(seq %d); do %s & (until [ -e go ]; do :; done) & done; wait`, runtime.NumCPU()+1, read)
	output := whilePausing(t, script, func(in func(string) string, pause func() ([]int, func())) {
		for range 100 {
			pids, resume := pause()
			if !slices.ContainsFunc(pids, func(pid int) bool { return hasOpen(pid, []string{in("notes")}) }) { // as the editor checks
				assert.NoError(t, os.Truncate(in("notes"), 0))
				time.Sleep(5 * time.Millisecond) // it is a slow save
				assert.NoError(t, os.WriteFile(in("notes"), []byte("whole"), 0o600))
			}
			resume()
		}
	})
	assert.Empty(t, output)
}
