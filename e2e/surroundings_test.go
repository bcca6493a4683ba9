//go:build e2e

package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheModelsCommandsWaitForNoPerson(t *testing.T) {
	w := quietWorld(t, nil)
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(locked.Close)
	window := w.write(filepath.Join(w.home, "window"), "#!/bin/sh\ntouch ~/opened\n")
	require.NoError(t, os.Chmod(window, 0o755))
	w.write(filepath.Join(w.home, ".gitconfig"), "[user]\nname=T\nemail=t@example.org\n[sequence]\neditor="+window)
	w.env = append(w.env, "GIT_EDITOR="+window, "VISUAL="+window, "GIT_ASKPASS="+window, "SSH_ASKPASS="+window)
	w.git("init")
	for _, name := range []string{"one", "two"} {
		w.write(name, name)
		w.git("add", name)
		w.git("commit", "-m", name)
	}
	c := w.rpc(archimedes, "--permission", "full")
	bash := func(command string) string { return c.result(call("bash", object{"command": command})) }
	assert.Contains(t, bash("git revert --edit HEAD && git rebase -i HEAD~2 && $VISUAL one && git log -1 --format=%s"), `Revert "two"`)
	assert.Contains(t, bash("git -c sequence.editor='sed -i 2d' rebase -qi HEAD~2 && git log -1 --format=is:%s"), "is:two")
	assert.Contains(t, bash("git ls-remote "+locked.URL), "terminal prompts disabled")
	assert.NoFileExists(t, filepath.Join(w.home, "opened"))

	c.do("bash", "command", "git commit --amend")
	assert.FileExists(t, filepath.Join(w.home, "opened"), "the person's own command gets their editor")
}

func TestCommandsOutliveTheWorkingDirectoryAndRunInNoOther(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("notes", "kept")
	c := w.rpc(archimedes, "--permission", "full")
	c.do("get_state")
	moved := filepath.Join(w.home, "moved")
	require.NoError(t, os.Rename(w.project, moved))
	bash := func(command string) string { return c.result(call("bash", object{"command": command})) }

	assert.Regexp(t, `^kept\n.*`+w.project+` has been renamed or deleted`, bash("cat ~/moved/notes"))
	assert.Regexp(t, `^kept\n`, bash("cd ~/moved && cat notes"))
	assert.Regexp(t, `(?s)new: No such file.*renamed or deleted.*Exit code 1`, bash("rm -f notes ../moved/notes; echo x >new"))
	assert.FileExists(t, filepath.Join(moved, "notes"))

	require.NoError(t, os.Rename(moved, w.project))
	assert.Equal(t, "kept", bash("cat notes"))
}

func TestAWorktreeIgnoresTheVariablesOfAGitHook(t *testing.T) {
	w := newWorld(t)
	w.write("a", "1")
	w.git("init")
	w.git("add", "a")
	w.git("commit", "-m", "First")
	w.git("init", "fresh")
	w.env = append(w.env, "GIT_DIR="+w.path(".git"), "GIT_INDEX_FILE="+w.path(".git/index"))
	index := w.read(".git/index")
	w.cast(cast{
		"Go":   {call("subagent", object{"task": "Work", "isolation": "worktree"})},
		"Work": {call("bash", object{"command": "echo 2 >b && git add b"})},
	})
	w.succeed("-p", "Go")
	assert.Contains(t, w.lastResult(), "1 file changed")
	assert.Equal(t, index, w.read(".git/index"))
}
