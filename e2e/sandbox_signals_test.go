//go:build e2e

package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// signalled copies a program of testdata/signals into the project, and returns the command that runs it.
func (w *world) signalled(interpreter, name string) string {
	code, err := os.ReadFile("testdata/signals/" + name)
	require.NoError(w.t, err)
	return w.inFile(interpreter, string(code))
}

func TestNoSignalFailsACallOnAFileOrASocket(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		busy := w.signalled(python, "busy.py")
		told := w.results(launcher, nil, busy+" children", busy+" timer", busy+" parent", busy+" thread", busy+" fork", busy+" paused")
		told = append(told, w.results(launcher, []string{"--permission", "full"}, busy+" timer")...)
		assert.Equal(t, slices.Repeat([]string{"0 failed"}, 7), trimmed(told))
	})
}

func TestNoSignalFailsADaemonsCallsOnceTheAgentHasEnded(t *testing.T) {
	w := repositoryWorld(t)
	daemon := w.signalled(python, "busy.py") + " daemon >result"
	w.results(machines["a user"], nil, "nohup setsid "+daemon+" 2>&1 &\nuntil [ -e up ]; do sleep 0.02; done")
	w.awaitDaemon()
	assert.Equal(t, "0 failed\n", w.read("result"))
}

func TestAnAlarmStillEndsAWait(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		assert.Equal(t, "read\nopen\nconnect\nconnect\n", w.results(launcher, nil, w.signalled(python, "waits.py"))[0])
	})
}

func TestAProgramGetsOnInAFloodOfSignals(t *testing.T) {
	w := repositoryWorld(t)
	w.shell(w.signalled("gcc -o flooded -x c", "flooded.c"))
	assert.Equal(t, "0 failed, 0 blocked, 0 late\n", w.results(machines["a user"], nil, "./flooded")[0])
}

func TestAFloodedDaemonIsLeftWithNoSignalBlocked(t *testing.T) {
	w := repositoryWorld(t)
	w.shell(w.signalled("gcc -o flooded -x c", "flooded.c"))
	for _, end := range []func(*client){func(c *client) { c.quit() }, (*client).kill, (*client).kill, (*client).kill} {
		w.shell("rm -f up go result")
		c := w.rpc(archimedes)
		c.result(running("nohup setsid ./flooded daemon >result 2>&1 &\nuntil [ -e up ]; do sleep 0.02; done"))
		end(c)
		w.write("go", "")
		w.eventually("the daemon has ended", func() bool { return w.read("result") != "" })
		assert.Contains(t, w.read("result"), " 0 blocked")
	}
}

func TestTheEndOfAChildThatIsIgnoredCutsNoWriteShort(t *testing.T) {
	w := repositoryWorld(t)
	var commands []string
	for _, steps := range []string{"handle spawn", "handle fork", "handle thread", "spawn handle", "catch spawn uncatch"} {
		commands = append(commands, w.signalled(python, "ignoring.py")+" "+steps+" | (head -c 1 >/dev/null; sleep 0.3; wc -c)")
	}
	assert.Equal(t, slices.Repeat([]string{"999999"}, 5), trimmed(w.results(machines["a user"], nil, commands...)))
}

func TestNeitherItsCommandsEndNorTheAgentsCutsADaemonsWriteShort(t *testing.T) {
	w := repositoryWorld(t)
	writing := w.inFile(python, `import os, signal, threading
signal.signal(signal.SIGCHLD, lambda *_: None)
writer = threading.Thread(target=os.write, args=(1, b"x" * 1000000))
writer.start()
while writer.is_alive(): pass`)
	for _, mode := range []string{"ask", "full"} {
		daemon := w.inFile("sh", writing+" | (head -c 1; touch up; until [ -e go ]; do sleep 0.02; done; wc -c >count; touch done)")
		for _, start := range []string{"nohup setsid ", "nohup "} {
			w.results(machines["a user"], []string{"--permission", mode},
				start+daemon+" >/dev/null 2>&1 &\nuntil [ -e up ]; do sleep 0.02; done")
			w.awaitDaemon()
			assert.Equal(t, "999999\n", w.read("count"), "%s, %s", mode, start)
		}
	}
}

func TestAProcessThatIsNotTracedSetsItsAlarmsHandlerWithoutFail(t *testing.T) {
	w := repositoryWorld(t)
	setting := w.inFile("perl", `$SIG{USR1} = sub { $caught++ }; $parent = $$;
		fork or do { select(undef, undef, undef, 0.001) while kill USR1 => $parent; exit };
		use POSIX; $failed += !sigaction(SIGALRM, POSIX::SigAction->new("IGNORE")) while $caught < 200;
		$SIG{USR1} = "IGNORE"; print $failed + 0`)
	assert.Equal(t, "0", w.results(machines["a user"], nil, setting)[0])
}

func TestASanitizerGetsAProcessThatHasOutlivedItsCommand(t *testing.T) {
	w := repositoryWorld(t)
	w.shell(w.signalled("gcc -o debugged -pthread -fsanitize=address -x c", "debugged.c"))
	for _, mode := range []string{"ask", "full"} {
		told := w.results(machines["a user"], []string{"--permission", mode},
			"rm -f up go done; (./debugged later >result 2>&1; touch done) & until [ -e up ]; do sleep 0.02; done",
			"touch go; until [ -e done ]; do sleep 0.02; done; cat result")
		assert.Contains(t, told[1], "LeakSanitizer: detected memory leaks", mode)
	}
}

func TestThreadsRunProgramsAndQueuedSignalsKeepTheirOrder(t *testing.T) {
	w := repositoryWorld(t)
	w.shell(w.signalled("gcc -o odd -pthread -x c", "odd.c"))
	told := w.results(machines["a user"], nil, "./odd exec", "./odd queue", "for n in $(seq 300); do ./odd race $n; done; echo done")
	assert.Equal(t, []string{"Linux", "20 in order", "done"}, trimmed(told))
}

func TestACommandWithHandlersEndsStopsAndGoesOnAsAnyOther(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		const handlers = `$| = 1; $SIG{CHLD} = sub {}; $SIG{USR1} = sub { print "caught\n" };`
		perl := func(code string) string { return w.inFile("exec perl", handlers+code) }
		told := w.results(launcher, nil,
			perl(`kill USR1 => $$; select(undef, undef, undef, 0.05); print "on\n"; exit 3`),
			perl(`kill KILL => $$`),
			perl(`use POSIX; $child = fork or do { kill STOP => $$; print "second\n"; exit 7 };
				waitpid $child, WUNTRACED; select(undef, undef, undef, 0.05); print "first\n";
				kill CONT => $child; wait; print $? >> 8`),
			perl(`exec "grep TracerPid /proc/self/status"`),
		)
		assert.Regexp(t, `^caught\non\s+.*code 3`, told[0])
		assert.Contains(t, told[1], "code 137")
		assert.Equal(t, []string{"first\nsecond\n7", "TracerPid:\t0"}, trimmed(told[2:]))
	})
}

func TestDebuggersGetAProcessWithHandlers(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell(w.signalled("gcc -o debugged -pthread -fsanitize=address -x c", "debugged.c"))
		told := w.results(launcher, nil, "./debugged leak", "./debugged child", "./debugged stopped", "./debugged new", "./debugged runner")
		assert.Contains(t, told[0], "LeakSanitizer: detected memory leaks") // which attaches to each thread
		assert.Equal(t, []string{"traced", "traced", "traced", "TracerPid:\t0"}, trimmed(told[1:]))
	})
}
