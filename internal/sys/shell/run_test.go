//go:build unix

package shell

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func command(t *testing.T, script string) Command {
	return Command{
		Script: script, Dir: t.TempDir(), Env: environ.Env{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()},
	}
}

func run(t *testing.T, command Command) Result {
	t.Helper()
	result, err := Run(t.Context(), command)
	require.NoError(t, err)
	return result
}

func pidsIn(t *testing.T, output string) (pids []int) {
	for word := range strings.FieldsSeq(output) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	require.NotEmpty(t, pids)
	return pids
}

func running(pid int) bool {
	_, running := parentOf(pid)
	return running
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 10*time.Second, 5*time.Millisecond)
}

func TestRunReportsOutputAndExit(t *testing.T) {
	for script, want := range map[string]Result{
		"echo out; echo err >&2; exit 3": {Output: "out\nerr\n", ExitCode: 3, TotalLines: 2, TotalBytes: 8},
		"kill -TERM $$":                  {ExitCode: 143},
		"cat; read line":                 {ExitCode: 1},
		"test -t 0 || test -t 1 || (: </dev/tty) 2>/dev/null": {ExitCode: 1},
	} {
		assert.Equal(t, want, run(t, command(t, script)), script)
	}
	assert.Contains(t, run(t, command(t, "--help")).Output, "not found", "a leading dash is no option")
}

func TestRunUsesOnlyTheGivenSurroundings(t *testing.T) {
	t.Setenv("OUTER", "leaked")
	c := command(t, `echo "$PWD|$GIVEN|$SETUP|$OUTER"`)
	c.Env, c.Prefix, c.ShellPath = c.Env.With("GIVEN", "a"), "SETUP=b", "sh"
	assert.Equal(t, c.Dir+"|a|b|\n", run(t, c).Output)
}

func TestRunSaysWhyItCannotStart(t *testing.T) {
	for want, c := range map[string]Command{
		"shellPath":         {Script: "true", Dir: t.TempDir(), ShellPath: "/no/bash"},
		"working directory": {Script: "true", Dir: filepath.Join(os.DevNull, "below")},
		"NUL":               {Script: "echo \x00", Dir: t.TempDir()},
	} {
		_, err := Run(t.Context(), c)
		assert.ErrorContains(t, err, want)
	}
}

func TestLongCommandRunsWhole(t *testing.T) {
	c := command(t, "wc -c <<'END'\n"+strings.Repeat("123456789\n", 30_000)+"END\ncat; exit 7")
	result := run(t, c)
	assert.Equal(t, "300000", strings.TrimSpace(result.Output))
	assert.Equal(t, 7, result.ExitCode)
	left, _ := os.ReadDir(c.Env.Get("TMPDIR"))
	assert.Empty(t, left)
}

func TestAbortKillsTheWholeTreeBeforeTheNextStep(t *testing.T) {
	// The second child has a process group of its own.
	c := command(t, "sleep 100 & a=$!; set -m; (sleep 100; touch next) & set +m; echo $$ $a $!; sleep 100; touch next")
	ctx, abort := context.WithCancel(t.Context())
	c.OnOutput = func(string) { abort() }
	result, err := Run(ctx, c)
	require.NoError(t, err)
	assert.True(t, result.Cancelled)
	assert.False(t, result.TimedOut)
	for _, pid := range pidsIn(t, result.Output) {
		eventually(t, func() bool { return !running(pid) })
	}
	assert.NoFileExists(t, filepath.Join(c.Dir, "next"))

	c.Script = "touch next"
	result, _ = Run(ctx, c)
	assert.True(t, result.Cancelled)
	assert.NoFileExists(t, filepath.Join(c.Dir, "next"), "nothing starts after an abort")
}

func TestAbortWakesNoJobThatOutlivesAHangup(t *testing.T) {
	// Waking is a race, which one of many jobs is likely to win.
	c := command(t, `set -m
		for i in {1..200}; do (trap ': >next' HUP; sleep 100 & wait; : >next) & jobs="$jobs $!"; done
		echo $jobs; wait`)
	ctx, abort := context.WithCancel(t.Context())
	c.OnOutput = func(string) { abort() }
	result, err := Run(ctx, c)
	require.NoError(t, err)
	for _, pid := range pidsIn(t, result.Output) {
		eventually(t, func() bool { return !running(pid) })
	}
	assert.NoFileExists(t, filepath.Join(c.Dir, "next"))
}

func TestAbortKillsAChildInAnotherSession(t *testing.T) {
	c := command(t, `perl -MPOSIX -e 'setsid; $| = 1; print "$$\n"; sleep 100'; true`)
	ctx, abort := context.WithCancel(t.Context())
	c.OnOutput = func(string) { abort() }
	result, _ := Run(ctx, c)
	pid := pidsIn(t, result.Output)[0]
	eventually(t, func() bool { return !running(pid) })
}

func TestTimeoutEndsEndlessOutput(t *testing.T) {
	c := command(t, "yes")
	c.Timeout = 150 * time.Millisecond
	result := run(t, c)
	assert.True(t, result.TimedOut)
	assert.False(t, result.Cancelled)
	assert.Equal(t, 137, result.ExitCode)
	assert.LessOrEqual(t, len(result.Output), 2*MaxLines)
}

func TestBackgroundServerOutlivesItsCommandUntilReaped(t *testing.T) {
	c := command(t,
		`(trap '' HUP; while :; do echo log; [ -e ping ] && echo log && touch pong; sleep .01; done) & echo $!`)
	c.Leftovers = new(Leftovers)
	t.Cleanup(c.Leftovers.Reap)
	server := pidsIn(t, run(t, c).Output)[0]
	require.NoError(t, os.WriteFile(filepath.Join(c.Dir, "ping"), nil, 0o600))
	eventually(t, func() bool { _, err := os.Stat(filepath.Join(c.Dir, "pong")); return err == nil })
	c.Leftovers.Reap()
	eventually(t, func() bool { return !running(server) })
}

func TestReapSparesWhatWasDetachedOnPurpose(t *testing.T) {
	// With a handler here, children do not inherit an ignored SIGHUP from whatever runs the tests.
	_, stop := signal.NotifyContext(t.Context(), syscall.SIGHUP)
	defer stop()
	c := command(t, `sleep 100 >log 2>&1 & echo $!
		nohup sh -c 'touch up; exec sleep 100' >log 2>&1 & echo $!
		until [ -e up ]; do sleep .01; done`)
	c.Leftovers = new(Leftovers)
	pids := pidsIn(t, run(t, c).Output)
	t.Cleanup(func() { _ = syscall.Kill(pids[1], syscall.SIGKILL) })
	c.Leftovers.Reap()
	eventually(t, func() bool { return !running(pids[0]) })
	assert.True(t, running(pids[1]))
}

func TestSlowListenerLosesNoOutput(t *testing.T) {
	c := command(t, "sleep 100 & seq 30000")
	c.Leftovers = new(Leftovers)
	defer c.Leftovers.Reap()
	c.OnOutput = func(string) { time.Sleep(lingerTime + 10*time.Millisecond) }
	assert.Equal(t, 30000, run(t, c).TotalLines)
}

func TestProgressShowsOutputWhileTheCommandRuns(t *testing.T) {
	c := command(t, "echo first; until [ -e seen ]; do sleep .01; done")
	c.OnProgress = func(soFar Result) {
		assert.NoError(t, os.WriteFile(filepath.Join(c.Dir, "seen"), []byte(soFar.Output), 0o600))
	}
	run(t, c)
	seen, _ := os.ReadFile(filepath.Join(c.Dir, "seen"))
	assert.Equal(t, "first\n", string(seen))
}

func TestLongOutputKeepsItsEndAndSavesTheWhole(t *testing.T) {
	result := run(t, command(t, "seq 100000"))
	var all strings.Builder
	for i := range 100000 {
		fmt.Fprintln(&all, i+1)
	}
	assert.True(t, result.Truncated)
	_, lastLines, _ := strings.Cut(all.String(), "\n98000\n")
	assert.Equal(t, lastLines, result.Output)
	saved, err := os.ReadFile(result.FullOutputPath)
	require.NoError(t, err)
	assert.True(t, all.String() == string(saved))
	info, _ := os.Stat(result.FullOutputPath)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}

func TestOneHugeLineIsCutBetweenCharacters(t *testing.T) {
	result := run(t, command(t, `yes 😀 | head -50000 | tr -d '\n'; echo; echo done`))
	assert.True(t, result.MidLine)
	assert.True(t, utf8.ValidString(result.Output))
	assert.True(t, strings.HasSuffix(result.Output, "😀\ndone\n"))
	assert.InDelta(t, MaxBytes-2, len(result.Output), 2)
}

func TestUnwritableTempDirStillGivesTheTail(t *testing.T) {
	c := command(t, "seq 5000")
	c.Env = c.Env.With("TMPDIR", filepath.Join(c.Dir, "gone"))
	result := run(t, c)
	assert.True(t, strings.HasSuffix(result.Output, "\n5000\n"))
	assert.Empty(t, result.FullOutputPath)
	assert.Contains(t, result.FullOutputError, "no such file")
}

func TestOutputIsStdoutAndKeepsItOutOfErrors(t *testing.T) {
	output := func(script string) (string, error) {
		c := command(t, script)
		return Output(t.Context(), c.Env, c.Dir, script)
	}
	value, err := output("echo noise >&2; echo ' secret '")
	require.NoError(t, err)
	assert.Equal(t, "secret", value)

	_, err = output(`echo secret; printf 'first\n\033[31mvault is locked\n' >&2; exit 2`)
	assert.EqualError(t, err, "the command exited with code 2: vault is locked")
	_, err = output("yes secret")
	assert.EqualError(t, err, "the command was stopped: it printed over 1 MB")
}

func BenchmarkRun(b *testing.B) {
	c := Command{Script: "echo ok", Dir: b.TempDir()}
	for b.Loop() {
		_, _ = Run(b.Context(), c)
	}
}
