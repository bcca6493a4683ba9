//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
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
		assert.Regexp(w.t, `PASSED\s*$`, told, commands[i])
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

func TestBuildsAndTestsPassWithNoQuestion(t *testing.T) {
	w := repositoryWorld(t)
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

		"Makefile": "out: a\n\tcp a $$(mktemp) && cp a out\n",
	} {
		w.write(name, content)
	}
	w.passes(machines["a user"],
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
