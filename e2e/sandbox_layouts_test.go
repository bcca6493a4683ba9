//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// cannotWrite has a script that the gate does not see try each file.
func (w *world) cannotWrite(launcher []string, files ...string) {
	var commands []string
	for _, file := range files {
		commands = append(commands, w.inFile("sh", "echo >>"+file))
	}
	for i, told := range w.results(launcher, nil, commands...) {
		assert.Contains(w.t, told, "refused writing", files[i])
	}
}

func TestGitsHooksAndSettingsAreProtectedForEachWorkTree(t *testing.T) {
	onEachMachine(t, func(_ *testing.T, w *world, launcher []string) {
		w.shell(`git worktree add -q ../two; git worktree add -q ../three; git worktree add -q ../gone; rm -r ../gone
			git clone -q . ../lib; cd ../two; git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib`)
		repository := w.path(".git")
		w.project = w.path("../two")
		w.cannotWrite(launcher, repository+"/config.worktree", repository+"/worktrees/two/modules/lib/hooks/pre-commit",
			repository+"/worktrees/two/modules/lib/config", repository+"/worktrees/three/commondir",
			repository+"/worktrees/three/config.worktree")
		w.shell("cd ../three; echo staged >new; git add new")
		w.results(launcher, nil, w.inFile("sh", "git worktree remove --force ../three"))
		w.shell(`cd ../three; [ "$(git status --short)" = "A  new" ]; git reflog exists HEAD`)
		w.passes(launcher, "git -C lib switch -qc topic; git commit -qm more --allow-empty; git gc -q", "git worktree add -q inner",
			"git worktree remove inner; git worktree prune; [ $(git worktree list | wc -l) = 3 ]")
	})
}

func TestHooksAndSettingsThatGitsSettingsNameAreProtected(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell(`git branch before; mkdir "my hooks"; touch "my hooks/pre-push" team.conf; git add .; git commit -qm hooks
			git config core.hooksPath "my hooks"; git config include.path ../team.conf; git config includeIf.onbranch:x.path ../local.conf`)
		w.cannotWrite(launcher, "'my hooks/pre-push'", "'my hooks/pre-commit'", "team.conf", "local.conf")
		for _, told := range w.results(launcher, nil, "git switch before", "echo >team.conf") {
			assert.Contains(t, told, "can make code run later")
		}

		w.shell("git config core.hooksPath .husky/_")
		w.passes(launcher, w.inFile("sh -e", "git config core.hooksPath .husky/_; mkdir -p .husky/_; echo >.husky/_/h"))
		for _, hooks := range []string{".", "/dev/null", "node_modules/hooks"} {
			w.shell("mkdir -p node_modules/hooks; git config core.hooksPath " + hooks)
			w.passes(launcher, "ls >/dev/null; "+w.inFile("sh -e", "echo >>a; rmdir node_modules/hooks"))
		}
	})
}

func TestACacheIsMadeForAToolOffThePathAndWhereItsSettingsPutIt(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.write(filepath.Join(w.home, ".npmrc"), "; mine\r\ncache = ${HOME}/npm-cache\r\n")
		w.shell("GOENV=~/.config/go/env go env -w GOCACHE=$HOME/go-cache GOPATH=$HOME/one:$HOME/two")
		w.write("tools/deno", "#!/bin/sh\nmkdir ~/.cache/deno/deps\n")
		c := w.serve(w.behind(launcher, "--mode", "rpc"))
		for _, command := range []string{
			"chmod +x tools/deno; tools/deno", "npm cache verify && test -d ~/npm-cache/_cacache", "go list errors",
			"go list errors", // whose cache has been removed meanwhile
		} {
			assert.Regexp(t, "(?m)^PASSED$", c.result(running(command+" && echo PASSED")), command)
			w.shell("rm -rf ~/go-cache")
		}
		assert.Equal(t, []string{filepath.Join(w.home, "one")}, w.glob(w.home, "one*"))
	})
}
