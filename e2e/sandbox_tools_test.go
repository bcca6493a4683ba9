//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// passes has the model run commands with nobody there to ask, each of which must succeed.
func (w *world) passes(launcher []string, commands ...string) {
	for i := range commands {
		commands[i] = "set -e; " + commands[i] + "; echo PASSED"
	}
	for i, told := range w.results(launcher, nil, commands...) {
		assert.Regexp(w.t, `(?m)^PASSED$`, told, commands[i])
	}
}

func TestGitsDailyWorkPassesWithNoQuestion(t *testing.T) {
	onEachMachine(t, func(_ *testing.T, w *world, launcher []string) {
		w.passes(launcher,
			"echo b >b; git add .; git commit -qm second", "git switch -qc topic; git mv b c; git commit -qam third",
			"echo x >>a; git stash -q; git switch -q main; git stash pop -q; git commit -qam fourth",
			"git merge -q --no-edit topic; git tag v1; git gc -q",
			"git worktree add -q trees/one -b one; cd trees/one; echo d >d; git add d; git commit -qm fifth",
			`git worktree remove trees/one; git clone -q . "$TMPDIR/clone"; git init -q nested; git -C nested status -s`,
		)
		// In a worktree, and in a folder of one, the repository lies outside the project.
		w.shell("git worktree add -q ../two -b two; mkdir ../two/sub")
		w.project = w.path("../two/sub")
		w.passes(launcher, "echo e >e; git add e; git commit -qm sixth; git switch -q topic")
	})
}

func TestAProjectInAFolderOfARepositoryRenamesFilesAcrossIt(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell("mkdir sub")
		w.project = w.path("sub")
		w.passes(launcher, "git mv ../a a", "git mv a ../b", "echo x >/proc/self/fd/1")
		told := w.results(launcher, nil, w.inFile("sh", "mkdir .pi"), w.inFile("sh", "mv ../sub ../old"))
		assert.Contains(t, told[0], inSandbox)
		assert.Contains(t, told[1], inSandbox)
		assert.Contains(t, w.results(launcher, []string{"--permission", "plan"}, "echo x >c")[0], inSandbox)

		w.shell("mkdir -p ../.pi/skills")
		w.project = w.path("../.pi/skills")
		w.passes(launcher, "echo x >c")
	})
}

func TestSubmodulesAtAnyDepthTakeCommitsAndNoHooks(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		const add = "git -c protocol.file.allow=always submodule add -q ~/lib "
		w.shell("git clone -q . ~/lib; " + add + "libs/one; cd libs/one; " + add + "inner")
		w.passes(launcher, "cd libs/one/inner; git commit --allow-empty -qm second")
		for _, module := range []string{".git/modules/libs/one", ".git/modules/libs/one/modules/inner"} {
			told := w.results(launcher, nil, w.inFile("sh", "echo x >"+module+"/hooks/pre-commit"))
			assert.Contains(t, told[0], "refused writing "+w.path(module))
		}
	})
}

func TestASubmoduleCanComeAndGoWithABranchAndBeMoved(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell(`git clone -q . ~/lib; git branch before; git -c protocol.file.allow=always submodule add -q ~/lib lib
			git commit -qm lib; git config submodule.recurse true; git switch -q before`)
		w.passes(launcher, "git switch main; git switch before; git switch main; git mv lib 'a#b'; git mv 'a#b' moved; git -C moved status; test -f moved/a")
		for _, attempt := range []string{
			"git config core.worktree ../project/moved", "git -C moved config core.worktree ../../hooks",
			"git -C moved config core.worktree ../../../.GIT", "git -C moved config core.worktree ../../..",
			"git -C moved config core.worktree ../../../..",
		} {
			assert.Contains(t, w.results(launcher, nil, w.inFile("sh", attempt))[0], inSandbox, attempt)
		}
	})
}

func TestGitAsksBeforeItWouldDoHalfItsWork(t *testing.T) {
	w := repositoryWorld(t)
	w.shell("git init -q --bare ../remote.git; git remote add origin ../remote.git; git init -q nested")
	push := "cd " + w.project + " && git push -u origin main"
	for _, told := range w.results(machines["root"], nil, "git branch -m new", "git submodule update --init", push) {
		assert.Contains(t, told, "changes git's settings")
	}
	w.passes(machines["root"], "git switch -ctopic", "git switch main", "git branch --sort -committerdate")

	rules := object{"version": 1, "unsandboxed": []string{"git push -u *"}}
	w.writeJSON(w.agentDir+"/archimedes/permissions.json", rules)
	told := w.results(machines["root"], nil, push, "git push -u origin main; cd "+w.path("nested"))
	assert.Contains(t, told[0], "set up to track")
	assert.Contains(t, told[1], "nobody is there to approve it")
}

func TestGitRecordsAndForgetsUpstreamsInTheSandbox(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.shell("git clone -q . ~/lib; git -C ~/lib branch topic; git remote add origin ~/lib; git fetch -q origin")
		w.shell("git -c protocol.file.allow=always submodule add -q ~/lib lib; git commit -qm lib; git branch old")
		config := w.read(".git/config")
		const upstream = "; git rev-parse --abbrev-ref @{u}"
		told := w.results(launcher, nil,
			"git submodule update; git branch -qd old; echo done",
			"git switch -q topic 2>/dev/null"+upstream, "git switch -qc new --track origin/main"+upstream,
			"git branch -q -u origin/topic"+upstream, "git switch -q main; git branch -qd topic new; echo done",
			w.inFile("sh", "git config branch.main.remote ./planted"),
			w.inFile("sh -e", "ln -s ~/lib/.git/config .git/config.lock; mv .git/config.lock .git/config"))
		assert.Equal(t, []string{"done", "origin/topic", "origin/main", "origin/topic", "done"}, trimmed(told[:5]))
		assert.Contains(t, told[5], inSandbox)
		assert.Contains(t, told[6], inSandbox)
		assert.Equal(t, config, w.read(".git/config"))

		w.shell("rm .git/config.lock")
		w.writeJSON(w.rulesFile(), object{"deny": []string{"> .git/config"}})
		assert.Contains(t, w.results(launcher, nil, "git switch topic")[0], inSandbox)
		assert.Equal(t, config, w.read(".git/config"))
	})
}

func TestASavedRuleLetsAPushOutOfAChainAndNothingElse(t *testing.T) {
	w := repositoryWorld(t)
	w.shell("git init -q --bare ../remote.git; git remote add origin ../remote.git")
	w.writeJSON(w.rulesFile(), object{"unsandboxed": []string{"git push -u *"}})
	job := w.inFile("sh", "echo x >~/out")
	told := w.results(machines["a user"], nil,
		"git push --set-upstream origin main",
		"git switch -qc topic && git add -A && git commit -qm \"$(cat <<'E'\nsecond\nE\n)\" && "+
			"git push -u origin topic 2>&1 | tail -n 1 && git log -1 --format=%s origin/topic",
		job+" && git push -u origin main:never", "git push -u origin main; "+job,
		"ln -s ~/out log && git push -u origin main >log", "git push -u --force origin main")
	assert.Contains(t, told[0], "set up to track 'origin/main'")
	assert.Equal(t, "branch 'topic' set up to track 'origin/topic'.\nsecond\n", told[1])
	assert.Contains(t, told[2], inSandbox)
	assert.Regexp(t, "(?s)set up to track.*"+inSandbox, told[3])
	assert.Contains(t, told[4], "nobody is there to approve it")
	assert.Contains(t, told[5], "nobody is there to approve it")
	assert.NoFileExists(t, w.path("../out"))
	assert.NoFileExists(t, w.path("../remote.git/refs/heads/never"))
}

func TestAnAgentDirectoryInTheProjectLetsGitAddAllButItsKeys(t *testing.T) {
	w := repositoryWorld(t)
	require.NoError(t, os.CopyFS(w.path("agent"), os.DirFS(w.agentDir)))
	w.env = append(w.env, "PI_CODING_AGENT_DIR="+w.path("agent"))
	w.write("agent/auth.json", "{}")
	w.write("b", "")
	staged := w.results(machines["a user"], []string{"--no-session"}, "git add -A && git diff --cached --name-only")
	assert.Equal(t, []string{"agent/settings.json", "b"}, strings.Fields(staged[0]))

	// What is hidden is not taken for deleted.
	w.shell("git add agent/models.json; git commit -qm models")
	assert.Contains(t, w.results(machines["a user"], nil, "git add -A")[0], "which hides agent/models.json")
	w.shell("git ls-files --error-unmatch agent/models.json")
}

func TestTheSandboxIsBlamedOnlyForWhatItDid(t *testing.T) {
	w := repositoryWorld(t)
	told := w.results(machines["a user"], nil,
		w.inFile("sh", "{ echo name >/proc/self/comm; } 2>/dev/null; exit 1"),
		w.inFile("sh", "touch ~/history 2>/dev/null; mkdir ~/cache 2>/dev/null; echo 3 passed, 0 failed"),
		w.inFile("sh", "git config user.name Other; true"),
		w.inFile(python, "import os, tempfile\nos.rename(tempfile.mkstemp()[1], 'moved')"),
	)
	assert.NotContains(t, told[0], inSandbox)
	assert.NotContains(t, told[1], inSandbox)
	assert.Contains(t, told[2], "It carried on")
	assert.Contains(t, told[3], "but not rename or link them")

	told = w.results(machines["a user"], []string{"--permission", "plan"}, "git status; grep absent a", "git add .")
	assert.NotContains(t, told[0], inSandbox)
	assert.Contains(t, told[1], "refused writing "+w.path(".git/index.lock"))
}

func TestBuildsAndTestsPassWithNoQuestion(t *testing.T) {
	slow(t)
	onEachMachine(t, buildAndTest)
}

func buildAndTest(t *testing.T, w *world, launcher []string) {
	w.lifespan = 6 * patience
	w.env = append(w.env, "GOTOOLCHAIN=local", "GOPROXY=off", "CGO_ENABLED=0", "npm_config_update_notifier=false",
		"PATH="+installed(t, "../.tools/rust/bin")+":"+installed(t, "../.tools/node/bin")+":"+os.Getenv("PATH"))
	for name, content := range map[string]string{
		"go/go.mod":  "module m\n",
		"go/main.go": "package main\n\nfunc main() { println(1) }\n",

		"js/package.json":  `{"scripts": {"test": "node -e \"require('dep')\""}}`,
		"dep/package.json": `{"name": "dep", "version": "1.0.0"}`, "dep/index.js": "", "dep/.mcp.json": "{}",

		"py/setup.py":  "import setuptools\nsetuptools.setup(name='lib', py_modules=['lib'])\n",
		"py/lib.py":    "answer = 42\n",
		"py/test_a.py": "import lib, multiprocessing\ndef test_a(tmp_path):\n    multiprocessing.Lock()\n    (tmp_path / 'f').write_text(str(lib.answer))\n",

		"rs/Cargo.toml": "[package]\nname = \"rs\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "rs/src/lib.rs": "#[test]\nfn passes() {}\n",

		"Makefile": "include .env\nout: a\n\ttest $(PORT) && cp a $$(mktemp) && cp a out\n", ".env": projectSecrets,
	} {
		w.write(name, content)
	}
	w.passes(launcher,
		"cd go; go run .; test -d ~/.cache/go-build/00",
		"cd js; npm pack -s ../dep; npm install --offline --no-audit dep-1.0.0.tgz; npm test; test -d ~/.npm/_cacache",
		"cd py; "+python+" -m venv --system-site-packages .venv; .venv/bin/pip install -q --no-index --no-build-isolation .",
		"cd py; .venv/bin/python -m pytest -q",
		"cd rs; cargo test -q --offline",
		"make",
	)
}

func TestServersAreReachedFromBothSides(t *testing.T) {
	w := repositoryWorld(t)
	redis := exec.CommandContext(t.Context(), "redis-server", "--port", "0", "--unixsocket", w.path("db.sock"), "--save", "")
	require.NoError(t, redis.Start())
	t.Cleanup(func() { _ = redis.Wait() })
	w.model.Play(running(ownServer+`; cat "$TMPDIR/log"`), say("it runs"),
		running("until redis-cli -s db.sock ping; do sleep 0.1; done"))
	c := w.rpc(archimedes)
	c.prompt("serve")
	page, err := http.Get(regexp.MustCompile(`http://[^)]*`).FindString(w.lastResult()) + "a")
	require.NoError(t, err)
	defer page.Body.Close()
	body, _ := io.ReadAll(page.Body)
	assert.Equal(t, "a\n", string(body))

	c.prompt("query")
	assert.True(t, strings.HasSuffix(strings.TrimSpace(w.lastResult()), "PONG"), w.lastResult())
	assert.Zero(t, c.quit())
}

func TestGitIsAskedAboutBeforeItWouldMoveProtectedFilesHalfway(t *testing.T) {
	w := repositoryWorld(t)
	w.shell("git switch -qc servers; echo {} >.mcp.json; git add .; git commit -qm servers; git switch -q main")
	w.write(".pi/notes.md", "mine")
	w.model.Play(running("git stash -u"), running("git stash pop"), running("git switch servers"))
	c := w.rpc(archimedes, "--no-approve")
	c.send("prompt", "message", "go")
	for range 3 {
		assert.Contains(t, c.reply("select", "value", "Allow once")["title"], "can make code run later")
	}
	c.until("agent_settled")
	assert.Equal(t, "mine", w.read(".pi/notes.md"))
	w.shell(`test -e .mcp.json; test -z "$(git stash list)"`)
}

// In the sandbox, git would make the branch without its worktree, or forget a worktree and leave its files.
func TestAWorktreeBesideTheProjectCostsOneQuestion(t *testing.T) {
	w := repositoryWorld(t)
	w.shell("git worktree add -q ../old; git worktree add -q trees/inner; mkdir ../granted")
	w.writeJSON(w.rulesFile(), object{"allow": []string{"> ~/granted/*"}})
	for _, told := range w.results(machines["a user"], nil, "git worktree add -b fix ../fix main",
		"git worktree remove ../old", "git worktree move trees/inner ~/inner") {
		assert.Contains(t, told, "changes a file outside the project")
	}
	w.passes(machines["a user"], "git worktree add ~/granted/one", "git worktree lock ../old; git worktree unlock ../old")

	w.model.Play(running("git worktree add ../fix"), running("git worktree remove ../old"))
	c := w.rpc(archimedes)
	c.send("prompt", "message", "go")
	c.reply("select", "value", "Always allow")
	assert.Equal(t, "git worktree *", c.reply("editor", "value", "git worktree *")["prefill"])
	c.until("agent_settled")
	assert.FileExists(t, w.path("../fix/a"))
	assert.NoDirExists(t, w.path("../old"))
	assert.Contains(t, w.results(machines["root"], nil, "git worktree remove -f ../fix")[0], "nobody is there")
}

func TestGitIsAskedAboutHoweverItWouldComeToATrackedProtectedFile(t *testing.T) {
	w := repositoryWorld(t)
	w.shell(`echo {} >.mcp.json; git add .; git commit -qm servers; git branch behind
		git switch -qc other; echo "{ }" >.mcp.json; git commit -qam other; git switch -q main
		git remote add origin .; git update-ref refs/remotes/origin/theirs other; git branch -qu origin/theirs
		echo "{  }" >.mcp.json; git stash -q; echo x >>a; git stash -q`)
	asks := func(commands ...string) {
		for i, told := range w.results(machines["a user"], nil, commands...) {
			assert.Contains(t, told, "can make code run later", commands[i])
		}
	}
	asks("git switch -", "git checkout theirs", "git rebase other", "git merge other", "git stash pop 1",
		"git stash apply stash@{1}", "git pull --rebase", "git pull origin theirs")
	w.passes(machines["a user"], "git stash pop", "git stash", "git switch behind", "git switch -")

	w.shell(`echo "{ }" >.mcp.json; echo y >>a`)
	asks("git stash", "git stash push -m mine .", "git stash save mine")
	w.passes(machines["a user"], "git stash list", "git stash push a", "git stash pop", "git commit -am mine",
		"git merge behind")

	w.project = filepath.Dir(w.write("service/main.go", ""))
	asks("git switch behind")
}

func TestAPullThatBringsAProtectedFileChangesNothing(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		theirs := w.dirIn("/tmp")
		w.shell("git clone -q . " + theirs + "; git remote add origin " + theirs + "; git fetch -q; git branch -qu origin/main")
		commit := func(change string) {
			w.shell("cd " + theirs + "; " + change + "; git add .; git -c user.name=T -c user.email=t@example.com commit -qm more")
		}
		commit("echo one >>a")
		w.passes(launcher, "git pull")
		commit("echo two >>a; echo {} >.mcp.json")
		pulls := func(lines ...string) {
			for _, line := range lines {
				told := w.results(launcher, nil, w.inFile("sh", line))[0]
				assert.Contains(t, told, "that would change .pi, .mcp.json", line)
				assert.NotContains(t, w.read("a"), "two", line)
				assert.NoDirExists(t, w.path(".git/rebase-merge"), line)
				assert.NoFileExists(t, w.path(".git/MERGE_HEAD"), line)
				w.shell("git diff --quiet HEAD")
			}
		}
		pulls("git pull", "git pull --rebase", "git fetch && git merge origin/main")
		w.shell("echo mine >mine; git add mine; git commit -qm mine")
		pulls("git pull --no-rebase --no-edit", "git pull --rebase")
	})
}
