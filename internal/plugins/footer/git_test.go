//go:build unix

package footer

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

// committed returns git in a new repository with the files a, b and c on main.
func committed(t *testing.T) reader {
	home := t.TempDir()
	g := reader{dir: home, env: environ.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}
	g.sh(t, `git config --global user.name test; git config --global user.email test@example.com
		git init -b main app; cd app; for f in a b c; do echo $f > $f; done; git add .; git commit -m one`)
	g.dir = filepath.Join(home, "app")
	return g
}

func (g reader) sh(t *testing.T, script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = g.dir, g.env
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestChangesAndCommitsAreCounted(t *testing.T) {
	g := committed(t)
	assert.Equal(t, repo{branch: "main", counted: true}, g.read(t.Context()))
	g.sh(t, `git commit --allow-empty -m theirs; git branch up; git reset HEAD~; git branch -u up
		git commit --allow-empty -m two; git commit --allow-empty -m three
		echo 1 >> a; git add a; echo 2 >> a; echo 1 >> b; rm c; touch "new
1 MM file"`)
	want := repo{branch: "main", counted: true, staged: 1, unstaged: 3, untracked: 1, ahead: 2, behind: 1}
	assert.Equal(t, want, g.read(t.Context()))
}

func TestAWorktreeADetachedHeadAndNoRepositoryAreKnown(t *testing.T) {
	g := committed(t)
	g.sh(t, "git worktree add --detach ../fix; mkdir ../fix/inner")
	g.dir = filepath.Join(g.dir, "..", "fix", "inner")
	linked := g.read(t.Context())
	assert.Equal(t, "fix", linked.worktree)
	assert.Regexp(t, "^@[0-9a-f]{7}$", linked.branch)

	g.dir = g.env.Home()
	assert.Zero(t, g.read(t.Context()))
}

func TestLookingRunsNoProgramOfTheRepositorysAndWritesNothing(t *testing.T) {
	const mark = `"touch $HOME/ran; cat"`
	for name, setup := range map[string]string{
		"a monitor":  `git config core.fsmonitor "touch $HOME/ran; false"`,
		"a filter":   `echo '* filter=x' > .git/info/attributes; git config filter.x.required true; git config filter.x.clean ` + mark,
		"an odd one": `echo '* filter=x=y' > .git/info/attributes; git config filter.x=y.clean ` + mark,
		"a hook":     `printf '#!/bin/sh\ntouch $HOME/ran' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change`,
		"a submodule's": `git clone . sub; git add sub; cd sub; touch -t 200101010000 a
			echo '* filter=x' > .git/info/attributes; git config filter.x.clean ` + mark,
	} {
		g := committed(t)
		g.sh(t, "("+setup+"); touch -t 200101010000 a; cp .git/index ../index")
		ran := filepath.Join(g.env.Home(), "ran")
		found := g.read(t.Context())
		assert.Equal(t, "main", found.branch, name)
		assert.Equal(t, name != "an odd one", found.counted, name)
		assert.NoFileExists(t, ran, name)
		g.sh(t, "cmp .git/index ../index; git status")
		assert.FileExists(t, ran, "plain git status does run %s", name)
	}
}
