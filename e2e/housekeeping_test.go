//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"archimedes/internal/sys/environ"
)

func (w *world) glob(pattern ...string) []string {
	paths, err := filepath.Glob(filepath.Join(pattern...))
	require.NoError(w.t, err)
	return paths
}

// artifacts counts the transcripts, the directories of rewind copies and the output logs.
func (w *world) artifacts() []int {
	return []int{
		len(w.glob(w.agentDir, "archimedes/fleet/*.jsonl")),
		len(w.glob(w.agentDir, "archimedes/rewind/v*", strings.Repeat("?", 32))),
		len(w.glob(environ.Env(w.env).Get("TMPDIR"), "archimedes-bash-*")),
	}
}

// busySession stores a session that has one of each, and returns its file.
func (w *world) busySession(name string) string {
	w.model.Play(writeStep(name, "text"), call("bash", object{"command": "seq 5000"}), delegating("Help"),
		say("Helped."), say("Done."))
	w.succeed("-n", name, "-p", "Work")
	sessions := w.sessions()
	return sessions[len(sessions)-1]
}

func TestDeletingASessionRemovesWhatOnlyItUses(t *testing.T) {
	w := dialogWorld(t, nil)
	w.busySession("Kept")
	w.busySession("Doomed")
	require.Equal(t, []int{2, 2, 2}, w.artifacts())
	require.NoError(t, os.RemoveAll(filepath.Join(w.agentDir, "archimedes", "belongings-v1")),
		"as if Pi had written them")

	s := w.terminal(100, 24, "--resume")
	s.awaitSelection("Doomed")
	s.press("ctrl+d")
	s.pick("Delete it")
	s.await("Deleted.")
	assert.Equal(t, []int{1, 1, 1}, w.artifacts())
}

func TestASessionDeletedByHandIsSweptUpOnceNoForkUsesIt(t *testing.T) {
	w := newWorld(t)
	original := w.busySession("Original")
	require.Zero(t, w.pipe(pi, "", "--fork", original, "-p", "More").code)
	fork := w.sessions()[1]
	nextStart := func() []int {
		w.succeed("--no-session", "-p", "Hello")
		return w.artifacts()
	}
	require.NoError(t, os.Remove(original))
	assert.Equal(t, []int{1, 1, 1}, nextStart(), "the fork uses them")

	moved := filepath.Join(filepath.Dir(fork), "renamed.jsonl")
	require.NoError(t, os.Rename(fork, moved))
	assert.Equal(t, []int{1, 1, 1}, nextStart(), "a session that was moved is not deleted")

	holder := w.rpc(archimedes, "--session", moved)
	holder.do("get_state")
	require.NoError(t, os.Remove(moved))
	assert.Equal(t, 1, nextStart()[0], "its next entry would bring an open session back")
	require.Zero(t, holder.quit())

	assert.Equal(t, []int{0, 0, 0}, nextStart())
	assert.Empty(t, w.glob(w.agentDir, "archimedes/belongings-v1/*"))
}

func TestAProjectChoosesTheSessionDirectoryOnlyOnceItIsTrusted(t *testing.T) {
	w := newWorld(t)
	w.writeJSON(".pi/settings.json", object{"sessionDir": "public"})
	for _, args := range [][]string{{"-p", "Undecided"}, {"--no-approve", "-c", "-p", "Refused"}} {
		require.Zero(t, w.run(args...).code)
		assert.NoDirExists(t, w.path("public"))
	}
	w.succeed("--approve", "-c", "-p", "Trusted")
	assert.Equal(t, []string{"Undecided", "Refused", "Trusted"}, prompts(w.lastRequest()),
		"the earlier session is still found")

	w.writeJSON(filepath.Join(w.agentDir, "trust.json"), object{w.project: true})
	w.succeed("-p", "New")
	assert.Len(t, w.glob(w.path("public"), "*.jsonl"), 1)
}

func TestAnInstructionFileThatIsNotUTF8IsNamed(t *testing.T) {
	w := newWorld(t)
	latin1, unmarked := w.write("AGENTS.md", "Never push. Caf\xe9."),
		w.write(filepath.Join(w.home, "CLAUDE.md"), "H\x00i\x00")
	got := w.run("-p", "Hello")
	assert.Contains(t, got.stderr, latin1+" is not UTF-8")
	assert.Contains(t, got.stderr, unmarked+" is not UTF-8")
	assert.Contains(t, w.lastRequest().System, "Never push. Caf\ufffd.")
	assert.NotContains(t, w.lastRequest().System, "\x00")
}

func TestAVeryLongProjectPathKeepsItsOwnSessions(t *testing.T) {
	w := newWorld(t)
	deep := strings.Repeat("資料と実験の記録/", 12)
	one, other := filepath.Dir(w.write("a/"+deep+"f", "")), filepath.Dir(w.write("b/"+deep+"f", ""))
	for _, w.project = range []string{one, other, one} {
		w.succeed("-c", "-p", "Hello")
	}
	assert.Len(t, w.sessions(), 2)
	assert.Equal(t, []string{"Hello", "Hello"}, prompts(w.lastRequest()))
}

func TestARenamedProjectGivesAWayOn(t *testing.T) {
	w := newWorld(t)
	w.write("notes", "mine")
	c := w.rpc(archimedes, "--permission", "full")
	c.prompt("Before")
	was, id := w.project, at(c.do("get_state"), "sessionId").(string)
	w.project += "-renamed"
	require.NoError(t, os.Rename(was, w.project))

	for _, path := range []string{"new", "sub/new", filepath.Join(was, "new")} {
		assert.Contains(t, c.told(writeStep(path, "text")), "has been renamed or deleted: use absolute paths")
	}
	assert.Contains(t, c.told(readStep("notes")), "has been renamed or deleted")
	assert.NoDirExists(t, was)
	c.told(writeStep(w.path("new"), "text"))
	assert.Equal(t, "text", w.read("new"))
	require.Zero(t, c.quit())
	assert.Equal(t, 1, strings.Count(c.stderr.String(), "archimedes --fork "+id), c.stderr.String())

	assert.Contains(t, w.run("--session", id, "-p", "After").stderr,
		"no longer exists: "+was+"; continue it here with --fork "+id)
	advice := regexp.MustCompile(`--fork (\S+)`).FindStringSubmatch(w.run("-c", "-p", "After").stderr)
	require.NotNil(t, advice)
	w.succeed("--fork", advice[1], "-p", "After")
	assert.Equal(t, "Before", prompts(w.lastRequest())[0])
}

// killWhen kills an agent during a prompt, at the first moment when something holds. It reports false if the run
// settles first.
func (w *world) killWhen(holds func() bool) (inTime bool) {
	cmd := w.command(archimedes, "-n", "Doomed", "-p", "Work")
	require.NoError(w.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !holds() {
		time.Sleep(50 * time.Microsecond)
	}
	_ = cmd.Process.Kill()
	return <-ended != nil
}

func TestAKilledWorktreeSubagentHoldsUpNoOther(t *testing.T) {
	w := newWorld(t)
	w.write("file", "text")
	commitAll(w)
	isolated := call("subagent", object{"task": "Help", "isolation": "worktree"})
	// This git stops in the middle of making the worktree, until its parent is gone.
	reached := filepath.Join(w.home, "reached")
	wrapper := w.write(filepath.Join(w.home, "bin", "git"), `#!/bin/sh
case "$*" in *"worktree add"*) [ -e `+reached+` ] || { touch `+reached+`; exec tail --pid=$PPID -s 0.1 -f /dev/null; };; esac
PATH=${PATH#*:} exec git "$@"`)
	require.NoError(t, os.Chmod(wrapper, 0o755))
	w.env = environ.Env(w.env).With("PATH", filepath.Dir(wrapper)+":"+os.Getenv("PATH"))
	w.model.Play(isolated)
	require.True(t, w.killWhen(func() bool { return len(w.glob(reached)) > 0 }))

	assert.Contains(t, w.rpc(archimedes).told(isolated, say("Helped."), say("Done.")), "Helped.")
}

func TestAKilledGitLeavesNoHalfOfAWorktree(t *testing.T) {
	w := newWorld(t)
	w.write("file", "text")
	w.write(".gitattributes", "file filter=slow\n")
	commitAll(w)
	// This filter holds up the checkout, and names the two processes of git and itself.
	w.write("../filter", `if [ -e ~/hold ]; then echo $(ps -o ppid= $PPID) $PPID $$ >~/p; mv ~/p ~/pids; exec sleep 60; fi; cat`)
	w.sh(`git config filter.slow.smudge '. ~/filter'`)
	awaitGit := func() {
		require.Eventually(t, func() bool { return len(w.glob(w.home, "pids")) > 0 }, patience, time.Millisecond)
	}
	killGit := func() { w.sh("kill -9 $(cat ../pids); rm ../hold ../pids") }
	isolated := call("subagent", object{"task": "Help", "isolation": "worktree"})
	isTidy := func() {
		assert.Equal(t, "1\n1\n", w.sh("git worktree list | wc -l; git branch | wc -l"))
		assert.Len(t, w.glob(w.agentDir, "archimedes/fleet/worktrees/*"), 1, "the lock's file")
	}

	c := w.rpc(archimedes)
	w.write("../hold", "")
	w.model.Play(isolated)
	c.do("prompt", "message", "Work")
	awaitGit()
	killGit()
	c.until("agent_settled")
	isTidy()

	w.write("../hold", "")
	w.model.Play(isolated)
	c.do("prompt", "message", "Work")
	awaitGit()
	c.kill()
	killGit()
	require.Contains(t, w.sh("git worktree list"), "locked")
	assert.Contains(t, w.rpc(archimedes).told(isolated, say("Helped."), say("Done.")), "Helped.")
	isTidy()
}

func TestAKillDuringAWriteIsClearedUpAtTheNextStart(t *testing.T) {
	filler := strings.Repeat("0123456789abcde\n", 1<<20)
	before, after := "old\n"+filler, "newer\n"+filler
	// interrupt kills edits of the file until one is caught in the middle.
	interrupt := func(w *world, begun func() bool, caught func() bool) {
		require.Eventually(t, func() bool {
			w.write("file", before)
			w.model.Play(editStep("file", "old", "newer"))
			return w.killWhen(begun) && caught()
		}, patience, time.Millisecond)
	}
	tear := func(w *world) {
		require.NoError(t, os.Link(w.write("file", ""), w.path("twin")))
		file, err := os.Open(w.path("twin"))
		require.NoError(t, err)
		defer file.Close()
		interrupt(w, func() bool {
			var first [1]byte
			_, _ = file.ReadAt(first[:], 0)
			return first[0] == 'n'
		}, func() bool { return len(w.glob(w.agentDir, "archimedes/backups/*.target")) > 0 })
		// The kill may have come after the last byte, while the disk was awaited.
		w.write("file", after[:1<<20]+before[1<<20:])
	}

	t.Run("a torn file is mended", func(t *testing.T) {
		w := newWorld(t)
		tear(w)
		assert.Contains(t, w.run("-p", "Hello").stderr, "has its earlier content again")
		assert.True(t, w.read("twin") == before)
		assert.Empty(t, w.glob(w.agentDir, "archimedes/backups/*"))
	})
	t.Run("a file that was saved since is left", func(t *testing.T) {
		w := newWorld(t)
		tear(w)
		w.write("file", "the person's")
		complaint, backups := w.run("-p", "Hello").stderr, w.glob(w.agentDir, "archimedes/backups/*")
		assert.Equal(t, "the person's", w.read("twin"))
		require.Len(t, backups, 1)
		assert.Contains(t, complaint, backups[0])
		assert.True(t, w.read(backups[0]) == before)
	})
	t.Run("no temporary file stays", func(t *testing.T) {
		w := newWorld(t)
		temporary := func() string {
			for _, record := range w.glob(w.agentDir, "archimedes/backups/*.target") {
				if path, _ := os.ReadFile(record); filepath.Dir(string(path)) == w.project {
					return string(path)
				}
			}
			return ""
		}
		recorded := func() bool { return temporary() != "" }
		interrupt(w, recorded, recorded)
		w.write(temporary(), "as a kill just before the rename leaves it")
		w.succeed("-p", "Hello")
		assert.Equal(t, []string{w.path("file")}, w.glob(w.project, "*"))
	})
}

func TestASettledRunIsOnTheDisk(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes, "-n", "Named")
	c.told(call("bash", object{"command": "true"}))
	file, err := os.Open(w.sessions()[0])
	require.NoError(t, err)
	defer file.Close()
	var pages unix.Cachestat_t
	require.NoError(t, unix.Cachestat(uint(file.Fd()), new(unix.CachestatRange), &pages, 0))
	assert.NotZero(t, pages.Cache)
	assert.Zero(t, pages.Dirty)
}

func TestASessionOfTheFirstReleaseIsSweptUpWithoutBeingOpened(t *testing.T) {
	w := newWorld(t)
	doomed := w.busySession("Doomed")
	w.busySession("Kept")
	elsewhere := filepath.Join(t.TempDir(), "elsewhere.jsonl")
	require.NoError(t, os.Rename(w.busySession("In a directory that we are not told of"), elsewhere))
	for _, list := range w.glob(w.agentDir, "archimedes/belongings-*") {
		require.NoError(t, os.RemoveAll(list), "that release kept none")
	}
	w.succeed("--no-session", "-p", "Hello")
	require.Equal(t, []int{3, 3, 3}, w.artifacts())

	require.NoError(t, os.Remove(doomed))
	w.succeed("--no-session", "-p", "Hello")
	assert.Equal(t, []int{2, 2, 2}, w.artifacts())

	// Nothing tells this one from a session that was deleted before the upgrade.
	unclaimed := regexp.MustCompile(`\S+/fleet/(\S+)\.jsonl`).FindAllStringSubmatch(w.run("doctor").stdout, -1)
	require.Len(t, unclaimed, 1)
	assert.FileExists(t, unclaimed[0][0])
	assert.Contains(t, w.read(elsewhere), unclaimed[0][1])
}
