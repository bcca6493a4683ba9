//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fileScript returns the command for one of the scripts in testdata/files.
func (w *world) fileScript(name string) string {
	return python + " " + installed(w.t, "testdata/files/"+name+".py")
}

// assertSameOutside compares seeded calls in the sandbox with the same ones outside it.
func (w *world) assertSameOutside(launcher []string, seed int, user string) {
	calls := func(dir string) string {
		return fmt.Sprint(w.fileScript("random-calls"), " ", dir, " ", seed, " 2000 ", user)
	}
	inside, outside := fmt.Sprint("in", seed), fmt.Sprint("out", seed)
	w.passes(launcher, calls(inside))
	w.results(launcher, []string{"--permission", "full"}, "# unwatched\n"+calls(outside))
	want, got := strings.Split(w.read(outside+".log"), "\n"), strings.Split(w.read(inside+".log"), "\n")
	require.Len(w.t, want, 2001)
	require.Len(w.t, got, 2001)
	for i := range want {
		require.Equal(w.t, want[i], got[i], "call %d of seed %d", i, seed)
	}
}

func TestCallsOnFilesEndInTheSandboxAsTheyDoOutside(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.assertSameOutside(launcher, 1, "")
		w.assertSameOutside(launcher, 2, "")
		assert.Regexp(t, `Ran \d+ tests.*\s+OK\s*$`, w.results(launcher, nil, w.fileScript("rare-calls"))[0])
	})
}

func TestWhatHasGivenUpRootChangesFilesAsItsNewUser(t *testing.T) {
	w := repositoryWorld(t)
	for dir := w.project; strings.HasPrefix(dir, os.TempDir()+"/"); dir = filepath.Dir(dir) {
		require.NoError(t, os.Chmod(dir, 0o755))
	}
	w.assertSameOutside(machines["root"], 3, "1234")

	w.shell("mkdir -m 700 closed; mkdir -m 777 closed/open")
	told := w.results(machines["root"], nil, "setpriv --reuid 1234 mkdir closed/open/new", "mknod disk b 240 0")
	assert.Contains(t, told[0], "Permission denied")
	assert.Contains(t, told[1], "Operation not permitted")
}

func TestAProgramThatRacesTheListenerChangesNoProtectedFile(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		config, hook := w.read(".git/config"), w.write(".git/hooks/post-commit", "mine")
		assert.Contains(t, w.results(launcher, nil, w.fileScript("racer"))[0], "raced")
		assert.Equal(t, config, w.read(".git/config"))
		assert.FileExists(t, hook)
		for _, name := range []string{".mcp.json", ".pi", ".git/commondir", ".git/config.worktree", ".git/hooks/pre-commit"} {
			assert.Empty(t, w.glob(w.project, name))
		}
	})
}

func TestAProtectedFileThatThePersonMakesBesideABusyJobStays(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes)
	job := w.inFile("node", `const fs = require("fs")
		for (;;) fs.closeSync(fs.openSync("up", "a"))`)
	c.result(running(job + " >/dev/null 2>&1 & echo $! >pid; until [ -e up ]; do sleep 0.02; done"))
	w.shell("git init -q; mkdir .pi; echo {} >.mcp.json")
	c.result(running("for i in $(seq 200); do rm up; until [ -e up ]; do :; done; done; kill $(cat pid)"))
	w.shell("test -d .git -a -d .pi -a -f .mcp.json")
}

func TestAProgramInTheSandboxIsToldThatItCannotConfineItself(t *testing.T) {
	w := repositoryWorld(t)
	assert.Contains(t, w.results(machines["root"], nil, installed(t, string(archimedes))+" doctor")[0], "commands are not confined")
}

// Elsewhere, the user is root under another name, and so owns what /proc keeps for root.
func TestTheRareCallsWorkForAUserWhoIsNotRoot(t *testing.T) {
	w := repositoryWorld(t)
	script := w.write("rare.py", w.read(installed(t, "testdata/files/rare-calls.py")))
	c := w.sudoer("")
	assert.Regexp(t, `Ran \d+ tests.*\s+OK\s*$`, c.result(running(python+" "+script)))
}
