//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheModelIsToldOfAHiddenFileThatTheOutputDoesNotName(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		key := w.write(filepath.Join(w.home, ".ssh", "work"), "unseen")
		w.shell("ln -s ~/.ssh keys")
		told := w.results(launcher, nil,
			w.inFile("sh", "cat keys/work"), w.inFile("sh", "cd; cat .ssh/work; echo done"),
			w.inFile("sh", "cat ~/.pi/agent/mcp-auth.json"))
		assert.Contains(t, told[0], "refused reading "+key)
		assert.Contains(t, told[1], "refused reading "+key+". It carried on")
		assert.NotContains(t, told[2], "refused reading", "there is no such file")
	})
}

func TestTheModelIsToldThatAnOpenedPathCannotBeRemovedOrMade(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		note := w.write(filepath.Join(w.home, "notes", "a"), "mine")
		cache := filepath.Join(w.home, ".cache", "pre-commit") // whose tool is not on the PATH
		w.env = append(w.env, "PATH=/usr/bin:/bin")
		w.shell("mkdir -p ~/.cache")
		w.writeJSON(w.rulesFile(), object{"allow": []string{"> ~/notes/a"}})
		told := w.results(launcher, nil, w.inFile("sh", "rm ~/notes/a"), w.inFile("sh", "mkdir "+cache))
		assert.Contains(t, told[0], "refused writing "+note)
		assert.Contains(t, told[1], "refused writing "+cache)
		assert.FileExists(t, note)
	})
}

func TestAFileInMemoryIsWrittenByItsName(t *testing.T) {
	onEachMachine(t, func(_ *testing.T, w *world, launcher []string) {
		w.passes(launcher, w.inFile(python, `import os, subprocess
fd = os.memfd_create("out")
subprocess.run(["sort", "-o", f"/dev/fd/{fd}", "a"], pass_fds=[fd], check=True)
assert os.read(fd, 9) == b"a\n"`))
	})
}
