package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func TestBranchAgreesWithGit(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	env := environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q -b new unborn; git init -q -b a/b main; cd main
		mkdir below; git -c user.name=x -c user.email=x@example.com commit -q --allow-empty -m first
		git worktree add -q -b topic ../linked; git worktree add -q --detach ../detached`)
	setup.Dir, setup.Env = dir, env
	require.NoError(t, setup.Run())

	for folder, want := range map[string]string{"unborn": "new", "main/below": "a/b", "linked": "topic", "detached": ""} {
		got, err := In(filepath.Join(dir, folder), env).Branch(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got, folder)
	}
	own, common := Dirs(Top(filepath.Join(dir, "linked")))
	assert.Equal(t, filepath.Join(dir, "main/.git/worktrees/linked"), own)
	assert.Equal(t, filepath.Join(dir, "main/.git"), filepath.Clean(common))
}
