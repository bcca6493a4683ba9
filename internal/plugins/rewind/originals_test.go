//go:build linux

package rewind_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const withOriginals = twoFiles + `; echo build >.git/info/exclude
	mkdir build; echo mine >build/notes; echo mine >../outside
	touch -d yesterday build/notes ../outside`

func TestACopyOfWhatWentOffTheRecordGoesOnlyAfterAQuestion(t *testing.T) {
	for _, commands := range []string{
		"cp build/notes kept; rm -r build",
		"cp build/notes kept THEN rm -r build",
		"cp build/notes kept THEN echo new >t; mv t build/notes",
		"tar czf kept.tgz build --remove-files",
		"tar czf kept.tgz build THEN rm -r build",
		"cp ../outside kept THEN rm ../outside",
		"echo more >>../outside; mv ../outside kept",
		"cp ../outside kept; echo new >../outside",
	} {
		t.Run(commands, func(t *testing.T) {
			r := newRig(t, withOriginals)
			for command := range strings.SplitSeq(commands, " THEN ") {
				r.turn(bash(command))
			}
			r.restart()
			r.command("/rewind-revert", leave)
			assert.Contains(t, r.shown(), "maybe the only copy")
			kept, _ := filepath.Glob(filepath.Join(r.project, "kept*"))
			assert.Len(t, kept, 1)
		})
	}
}

func TestACleanBuildCastsNoDoubt(t *testing.T) {
	r := newRig(t, withOriginals)
	r.turn(bash("echo four >c"), bash("echo agent >a; rm -r build; mkdir build; cp a c build"))
	r.command("/rewind-revert")
	assert.Empty(t, r.asked)
	assert.Empty(t, r.changed())
}

func TestAPoppedStashGoesOnlyAfterAQuestion(t *testing.T) {
	r := newRig(t, twoFiles+"; echo mine >a; git stash -q; touch -d yesterday .git/logs/refs/stash")
	r.turn(bash("echo agent >b; git stash -q; git stash pop -q"))
	r.command("/rewind-revert")
	assert.Empty(t, r.asked, "the command's own stash")
	r.sh("touch -d yesterday .git/logs/refs/stash")
	r.turn(bash("git stash pop -q"))
	r.command("/rewind-revert", leave)
	assert.Contains(t, r.shown(), "maybe the only copy")
	assert.Equal(t, files{"a": "644 mine\n", "b": "644 b\n"}, r.disk())
}
