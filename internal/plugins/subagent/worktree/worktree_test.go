//go:build unix

package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

type project struct {
	*testing.T
	dir  string
	env  environ.Env
	tree Tree
}

// open runs a script in a new repository, and opens a worktree from its directory sub.
func open(t *testing.T, script string) *project {
	home := t.TempDir()
	tree := Tree{Dir: filepath.Join(home, "trees", "one"), Branch: "archimedes/one"}
	p := &project{T: t, dir: t.TempDir(), tree: tree}
	p.env = environ.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	const commit = "commit() { git add -A; git -c user.name=T -c user.email=t@example.org commit -qm x; }; "
	p.sh(p.dir, "git init -q; mkdir sub; "+commit+script)
	require.NoError(t, p.tree.Open(t.Context(), p.env, filepath.Join(p.dir, "sub")))
	return p
}

func (p *project) sh(dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, p.env
	out, err := cmd.CombinedOutput()
	require.NoError(p, err, string(out))
	return string(out)
}

func (p *project) close() Handed {
	handed, err := p.tree.Close(p.Context(), p.env, "Work")
	require.NoError(p, err)
	return handed
}

func TestTheProjectIsCopiedAsItIsAndLeftAlone(t *testing.T) {
	for name, history := range map[string]string{"with a commit": "echo 0 >a; commit; ", "without": ""} {
		t.Run(name, func(t *testing.T) {
			const failingHook = "printf '#!/bin/sh\nexit 1' >.git/hooks/pre-commit; chmod +x .git/hooks/*"
			p := open(t, history+"echo 1 >a; git add a; echo 2 >a; echo new >sub/b; "+failingHook)
			assert.Equal(t, "2\nnew\n", p.sh(p.tree.WorkDir(), "cat ../a b; rm b; echo 3 >c"))
			assert.Regexp(t, `(?s)sub/b .*sub/c .*2 files changed`, p.close().Stat)
			assert.NoDirExists(t, p.tree.Dir)
			assert.Equal(t, "1\n2\nnew\n3\n", p.sh(p.dir, "git show :a; cat a sub/b; git show archimedes/one:sub/c"))
		})
	}
}

func TestTheWorkIsTakenWholeFromAnyDirectoryAndWithAnyDiffSettings(t *testing.T) {
	p := open(t, "echo 1 >a; commit; git config diff.noprefix true; git config color.ui always")
	p.sh(p.tree.WorkDir(), "echo 2 >../a; echo 3 >b")
	p.close()
	assert.Equal(t, "2\n3\n", p.sh(filepath.Join(p.dir, "sub"), p.tree.Take()+"; cat ../a b"))
}

func TestAStoredPathDoesNotChooseTheProject(t *testing.T) {
	p, other := open(t, "echo mine >a; commit"), open(t, "echo other >a; commit")
	p.close()
	other.close()
	p.tree.Repo, p.tree.Base = other.tree.Repo, other.tree.Base
	require.Error(t, p.tree.Open(t.Context(), p.env, p.dir))
	assert.NoDirExists(t, p.tree.Dir)
}

func TestWhatNoCommitHoldsKeepsTheWorktree(t *testing.T) {
	p := open(t, "echo '*.log' >.gitignore; commit")
	p.sh(p.tree.Dir, "echo precious >run.log")
	assert.Equal(t, Handed{Kept: true}, p.close())

	p.sh(p.tree.Dir, "rm run.log; git checkout -q --detach; echo more >a")
	_, err := p.tree.Close(t.Context(), p.env, "Work")
	require.ErrorContains(t, err, "left its branch")
	assert.FileExists(t, filepath.Join(p.tree.Dir, "a"))
}

func TestAnIdleWorktreeLeavesNothingAndCanBeOpenedAgain(t *testing.T) {
	p := open(t, "echo 1 >a; commit")
	assert.Zero(t, p.close())
	assert.Empty(t, p.sh(p.dir, "git branch --list 'archimedes/*'"))
	require.NoError(t, p.tree.Open(t.Context(), p.env, p.dir))
	assert.FileExists(t, filepath.Join(p.tree.Dir, "a"))
}

func TestARepositoryWithoutACommitIsLeftOutAndNeverRemoved(t *testing.T) {
	p := open(t, "echo 1 >a; commit; echo 2 >a; git init -q 'sub/fresh [1]'; echo x >'sub/fresh [1]/x'")
	assert.Equal(t, "2\n", p.sh(p.tree.Dir, "cat a; echo 3 >a; git init -q own; echo precious >own/file"))
	handed := p.close()
	assert.True(t, handed.Kept)
	assert.Equal(t, "3\nprecious\n", p.sh(p.tree.Dir, "git show archimedes/one:a; cat own/file"))
}
