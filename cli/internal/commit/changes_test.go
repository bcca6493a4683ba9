//go:build unix

package commit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func TestOnlyTheProjectsOwnHookChoosesTheIndex(t *testing.T) {
	dir := t.TempDir()
	env := environ.Env{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	setUp := exec.Command("sh", "-ec", `git init -q other; git init -q own; cd own; echo 1 >staged; echo 2 >hooked
		git add staged; GIT_INDEX_FILE="$PWD/.git/next" git add hooked`)
	setUp.Dir, setUp.Env = dir, env
	require.NoError(t, setUp.Run())
	for hook, want := range map[string]string{"own": "A\thooked\n\n", "other": "A\tstaged\n\n"} {
		gitDir := filepath.Join(dir, hook, ".git")
		inHook := env.With("GIT_DIR", gitDir).With("GIT_INDEX_FILE", filepath.Join(gitDir, "next"))
		changes, err := Changes(t.Context(), inHook, filepath.Join(dir, "own"))
		require.NoError(t, err)
		assert.Regexp(t, "^"+want, changes)
	}
}
