//go:build linux

package rewind_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// wrapGit restarts with a git that first runs a script, which has its arguments.
func (r *rig) wrapGit(script string) {
	r.restart(func() {
		env := r.world.Env
		r.sh(fmt.Sprintf("mkdir ../bin; cat >../bin/git <<'END'\n#!/bin/sh\n%s\nexec %q \"$@\"\nEND\nchmod +x ../bin/git",
			script, env.Program("git")))
		r.world.Env = env.With("PATH", filepath.Join(r.world.Home, "bin")+":"+env.Get("PATH"))
	})
}

func TestQuittingRightAfterAnUndoAcceptsNothing(t *testing.T) {
	r := newRig(t, twoFiles+"; echo mine >>a")
	before := r.disk()
	r.turn(bash("echo agent >>a; chmod 600 b"))
	r.command("/rewind-revert")
	// Once the files are back, git hangs until the end of the session stops it.
	r.wrapGit("if grep -q agent a && mkdir ../asked; then exec tail -f /dev/null; fi")
	r.command("/rewind-undo")
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(r.project, "../asked"))
		return err == nil
	}, time.Minute, time.Millisecond)
	r.restart()

	assert.Equal(t, []string{"a", "b"}, r.changed())
	r.command("/rewind-revert", overwrite)
	assert.Equal(t, before, r.disk())
}

func TestACommitRightAfterAnUndoCountsAsAccepted(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("echo agent >>a; echo agent >>b"))
	r.command("/rewind-revert")
	// Once the files are back, the person commits before git can be asked anything.
	r.wrapGit("if grep -q agent a && mkdir ../committed; then git commit -qm mine a; fi")
	r.command("/rewind-undo")
	assert.Equal(t, []string{"b"}, r.changed())
}

func TestAFailureOfGitNeitherAcceptsAChangeNorHidesACommit(t *testing.T) {
	for _, subcommand := range []string{"rev-parse", "log", "diff-tree", "ls-tree", "ls-files", "cat-file"} {
		t.Run(subcommand, func(t *testing.T) {
			r := newRig(t, twoFiles+"; echo mine >>b")
			r.turn(bash("echo agent >>b"))
			r.wrapGit(`case " $* " in *" ` + subcommand + ` "*) test -e ../broken && exit 128; esac`)
			r.turn(bash("echo 1 >>a; git commit -qm work a; echo 2 >>a; touch ../broken"))
			assert.Equal(t, []string{"a", "b"}, r.changed())

			r.sh("touch -t 200101010000 " + filepath.Join(r.store(), "ledger.json"))
			r.changed()
			ledger, err := os.Stat(filepath.Join(r.store(), "ledger.json"))
			require.NoError(t, err)
			assert.Equal(t, 2001, ledger.ModTime().Year(), "a save would have git asked again, without end")

			r.sh("rm ../broken")
			r.command("/rewind-revert", overwrite)
			assert.Equal(t, files{"a": "644 a\n1\n", "b": "644 b\nmine\n"}, r.disk())
		})
	}
}

func TestAFailingGitIsNotAskedForEachFile(t *testing.T) {
	r := newRig(t, twoFiles)
	r.wrapGit(`case " $* " in *" rev-parse "*) echo >>../asked; exit 128; esac`)
	r.turn(bash("for n in $(seq 40); do echo $n >$n; done"))
	assert.Len(t, r.changed(), 40)
	assert.Less(t, strings.Count(r.read("../asked"), "\n"), 10)
}

func TestTheFirstCommitCountsAsAccepted(t *testing.T) {
	r := newRig(t, "git init -q")
	r.turn(bash("echo agent >a; echo agent >b; git add a; git commit -qm first"))
	assert.Equal(t, []string{"b"}, r.changed())
}

func TestAmendingAcceptsOnlyWhatItAdds(t *testing.T) {
	r := newRig(t, twoFiles+"; echo mine >>a")
	r.turn(bash("echo agent >>a; echo agent >>b"))
	r.sh("git commit -q --amend -m more b")
	r.command("/rewind-revert", overwrite)
	assert.Equal(t, files{"a": "644 a\nmine\n", "b": "644 b\nagent\n"}, r.disk())
}

func TestTheCommitsBeforeAnOrphanBranchAreNotNew(t *testing.T) {
	r := newRig(t, twoFiles+"; git checkout -q --orphan fresh; git rm -q --cached a; echo mine >>a")
	r.turn(bash("echo agent >>a; echo agent >>b; git commit -qam first"))
	assert.Equal(t, []string{"a"}, r.changed())
	r.command("/rewind-revert", overwrite)
	assert.Equal(t, files{"a": "644 a\nmine\n", "b": "644 b\nagent\n"}, r.disk())
}

func TestAStoredHeadThatMayComeFromAFailureAcceptsNothing(t *testing.T) {
	r := newRig(t, twoFiles+"; echo mine >>a")
	r.turn(bash("echo agent >>a"))
	r.restart()
	ledger := filepath.Join(r.store(), "ledger.json")
	r.sh(`sed -i "s/$(git rev-parse HEAD)/none/" ` + ledger + `; grep -q '"none"' ` + ledger)
	r.restart()
	r.command("/rewind-revert", overwrite)
	assert.Equal(t, "a\nmine\n", r.read("a"))
}
