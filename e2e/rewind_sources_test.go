//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

const withIdentity = "export GIT_{AUTHOR,COMMITTER}_{NAME=T,EMAIL=t@example.com}; "

// rewindProject has the committed files a and b, a branch o with the file w, and work that git does not have.
func rewindProject(t *testing.T) (*world, *client) {
	w := newWorld(t)
	w.write("../.gitconfig", "[user]\nname = T\nemail = t@example.com\n")
	w.sh(`echo alpha >a; echo beta >b; git init -qb main; git add .; git commit -qm start
		git switch -qc o; echo branch work >w; echo changed >a; git rm -q b
		git add .; git commit -qm o; git switch -q main
		mkdir data ../docs; echo rows >data/x; echo first draft >u; echo second draft >v; echo letter >../docs/outside
		echo 'text=$(cat u); echo "$text" >kept' >copy.sh`)
	return w, w.rpc(archimedes, "--permission", "full")
}

// play takes steps that are separated by " / ". Each is the agent's command, or else the person's if it starts with
// "!".
func (w *world) play(c *client, steps string) {
	for step := range strings.SplitSeq(steps, " / ") {
		if script, byHand := strings.CutPrefix(step, "!"); byHand {
			w.sh(script)
		} else if strings.HasPrefix(step, "/") {
			c.slash(step, leaveAlone)
		} else {
			c.told(running(step))
		}
	}
}

func TestACopyWhoseSourceIsGoneIsRevertedOnlyAfterAQuestion(t *testing.T) {
	for _, steps := range []string{
		"cp u kept / !rm u",
		"cp u kept / !echo other >u",
		"cp u kept / !rm u / echo new >u",
		"date >t / !echo mine >>t / cp t kept / !rm t",
		"!echo old >kept / cat u v >kept / !echo other >u",
		"cp u t / mv t kept / !rm u",
		"cp u t / cat t v >kept; rm t / !rm u",
		"cp u kept / echo more >>kept / !rm u",
		"!echo old >kept / cat u >>kept / !rm u",
		"cp ../docs/outside kept / !rm ../docs/outside",
		"cat ../docs/out* >kept / !rm -r ../docs",
		"tar czf kept.tgz data / !rm -r data",
		"tar czf kept.tgz data / !echo other >data/x",
		"tar czf kept.tgz -C .. docs / !rm -r ../docs",
		"gzip -k u; mv u.gz kept.gz / !rm u",
		"sh copy.sh / !rm u",
		"!echo 'cat $(cat list) >>kept' >s; echo ../docs/outside >list / sh s / !rm ../docs/outside",
		"!echo 'cat $(cat list) >>kept' >s; echo data/x >list; echo old >kept / sh s / !echo other >data/x",
		"!mkdir -p z/z; mv u z/z; touch {1..5001}; sed -i 's|cat u|cat z/z/u|' copy.sh / sh copy.sh / !rm -r z",
		"!mkdir -p z/z; mv u z/z; touch z/{1..5001} / tar cf - z | gzip >kept / !rm -r z/z",
		"for f in $(find data -type f); do cat $f; done | gzip >kept / !echo other >data/x",
		"!echo mine >>a / git diff >kept / !git checkout -q a",
		"cat u v >kept / rm u v",
		"git show o:w >kept; git branch -D o",
		"git show o:w >kept / !git branch -D o",
		"!cp u kept; git add kept; git stash -q; rm u / git stash apply / !git stash drop",
	} {
		t.Run(steps, func(t *testing.T) {
			w, c := rewindProject(t)
			w.play(c, steps)
			before := w.sh("cksum kept*")
			name := strings.Fields(before)[2]
			assert.Contains(t, c.slash("/rewind-revert-file "+name, leaveAlone),
				"Left "+name+" alone: it may hold the only copy")
			assert.Equal(t, before, w.sh("cksum kept*"))
			if !strings.HasSuffix(steps, "rm u v") { // those come back with the rest
				assert.Regexp(t, name+" .*maybe the only copy", c.slash("/rewind-list", 0))
			}
		})
	}
}

func TestOrdinaryWorkIsRevertedWithoutAQuestion(t *testing.T) {
	for _, steps := range []string{
		"echo x >new / !rm u",
		"cat >new <<END\nsee u and v\nEND / !rm u",
		"sed -i s/a/A/ a b / !rm u; echo mine >v",
		"cp u new / !rm v",
		"cat u v >new / rm u v",
		"cp u new; sed -i s/d/D/ u",
		"sed -i s/d/D/ u / cp u new / sed -i s/f/F/ u",
		"wc u >new / !echo mine >t; mv t v; echo more >>data/x",
		"!touch .u.swp / wc u >new / !rm .u.swp",
		"mkdir -p data; wc u >>a / !rm data/x",
		"date >t / sort t >new / rm t",
		"git show o:w >new",
		"!echo 'sed -i \"s/^/  /\" $(ls [uv])' >format / sh format",
		"python3 -c \"open('new', 'w').write(open('u').read() + 'more')\"",
		"date >../t; sort ../t >../s; mv ../s ../t; mv ../t new",
		"t=$(mktemp); grep -v alpha $(ls u) >$t; echo more >>$t; mv $t u",
		"mkdir ../d; date >../d/t; mv ../d ../e; date >>../e/t; cat ../e/t >new; rm -r ../e",
		"git log main >new; git status >>new / !git commit -q --amend -m other",
		"cp -a u new; touch a; chmod +x b new; install -m 700 a bin",
	} {
		t.Run(steps, func(t *testing.T) {
			w, c := rewindProject(t)
			w.play(c, steps)
			assert.Regexp(t, `^Reverted [^\n]*\n$`, c.slash("/rewind-revert", leaveAlone))
			assert.Equal(t, "There are no changed files.\n", c.slash("/rewind-list", 0))
		})
	}
}

func TestWhatThePersonDoesDuringACommandIsRevertedOnlyAfterAQuestion(t *testing.T) {
	for name, deeds := range map[string][3]string{
		"a save that is moved in":                  {":", "echo mine >../saved", "mv ../saved kept"},
		"a save that is copied in":                 {":", "echo mine >../saved", "cat ../saved >kept; rm ../saved"},
		"a save over its file, which is moved in":  {"date >../t", "echo mine >../t", "mv ../t kept"},
		"a save over its file, which is copied in": {"date >../t", "echo mine >>../t", "cat ../t >kept; rm ../t"},
		"a save by a rename over its file":         {"date >../t", "echo mine >../t~; mv ../t~ ../t", "mv ../t kept"},
		"a save over its file that was moved":      {"date >../s; mv ../s ../t", "echo mine >../t", "mv ../t kept"},
		"a save in its directory": {
			"mkdir ../d; date >../d/t; mv ../d ../e", "echo mine >../e/t", "mv ../e/t kept",
		},
		"a deletion": {"cp u kept", "rm u", ":"},
		"a chmod":    {"echo agent >>kept", "chmod 700 kept", ":"},
		"a chmod after its own": {
			"echo agent >>kept; chmod 600 kept", "chmod 700 kept", "echo more >>kept",
		},
		"a chmod before sed": {"echo agent >>kept", "chmod 700 kept", "sed -i s/a/A/ kept"},
	} {
		t.Run(name, func(t *testing.T) {
			w, c := rewindProject(t)
			w.write("kept", "old\n")
			w.model.Play(running(pausing(deeds[0], deeds[2])))
			c.do("prompt", "message", "Work")
			w.awaitPause()
			w.sh(deeds[1] + "; touch ../go")
			c.until("agent_settled")
			before := w.sh("stat -c %a kept; cat kept")
			assert.Contains(t, c.slash("/rewind-revert", leaveAlone), "Left kept alone")
			assert.Equal(t, before, w.sh("stat -c %a kept; cat kept"))
		})
	}
}

func TestASourceThatIsSavedDuringTheCommandCounts(t *testing.T) {
	w, c := rewindProject(t)
	w.model.Play(running(pausing("echo x >first", "cat late u >kept")))
	c.do("prompt", "message", "Work")
	w.awaitPause()
	w.sh("echo mine >late; touch ../go")
	c.until("agent_settled")
	w.sh("rm late")
	assert.Contains(t, c.slash("/rewind-revert", leaveAlone), "Left kept alone")
}

func TestASaveOverACommandsTemporaryFileCountsAsASource(t *testing.T) {
	w, c := rewindProject(t)
	w.model.Play(running(pausing("date >../t; date >first", "cat ../t >kept")))
	c.do("prompt", "message", "Work")
	w.awaitPause()
	w.sh("echo mine >../t; touch ../go")
	c.until("agent_settled")
	w.sh("rm ../t")
	assert.Contains(t, c.slash("/rewind-revert", leaveAlone), "Left kept alone")
}

func TestWhatASwitchOrAFastForwardBringsIsAccepted(t *testing.T) {
	for steps, want := range map[string]string{
		"git switch -q o":                              "changed\nbranch work\n",
		"git merge -q --ff-only o":                     "changed\nbranch work\n",
		"git switch -q o; echo agent >>a":              "changed\nbranch work\n",
		"!echo mine >a / git switch -q -f o":           "mine\nbranch work\n",
		"!git merge -q o / git reset -q --hard HEAD~1": "changed\nbranch work\n",
	} {
		t.Run(steps, func(t *testing.T) {
			w, c := rewindProject(t)
			w.play(c, steps)
			assert.NotContains(t, c.slash("/rewind-revert", leaveAlone), "Overwrite")
			assert.Equal(t, want, w.sh("cat a w; test ! -e b"))
		})
	}
}

func TestTheTreeMarksAnAcceptedCopyWhoseSourceIsGone(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write("../outside", "a letter\n")
	w.model.Play(running("cp ../outside kept"))
	s := w.terminal(100, 26)
	s.exchange("Copy it", "Copied.")
	s.submit("/rewind-accept")
	s.await("Accepted kept.")
	require.NoError(t, os.Remove(w.path("../outside")))
	s.submit("/tree")
	s.awaitSelection("Copied.")
	s.press("home")
	s.awaitSelection("Copy it")
	s.press("enter")
	s.pick("No summary")
	s.await("delete  kept  -1  maybe the only copy")
}

func TestWritesUnderAnotherNameAreReverted(t *testing.T) {
	for _, steps := range []string{
		"exec 3<u; echo x >/dev/fd/3",
		"exec 3<u; echo x >>/proc/self/fd/3",
		"echo x <u >/dev/stdin",
		"ln u h; echo x >>h",
		"ln u h / echo x >>h; chmod 600 h",
		"!ln u data/h / echo x >>data/h",
		"!ln u ../h / echo x >>../h",
	} {
		t.Run(steps, func(t *testing.T) {
			w, c := rewindProject(t)
			w.play(c, steps)
			require.Contains(t, w.read("u"), "x")
			assert.NotContains(t, c.slash("/rewind-revert", leaveAlone), "Overwrite")
			assert.Equal(t, "644\nfirst draft\n", w.sh("stat -c %a u; cat u; test ! -e h"))
		})
	}
	w, c := rewindProject(t)
	w.play(c, "!ln u ../docs/h / echo x >>u")
	assert.Contains(t, c.slash("/rewind-list", 0),
		"Not recorded: what changed under the other names of hard-linked files.")
}

// No event tells of a save through a hard link elsewhere, just as none tells of any save off Linux.
func TestASaveBetweenAnEditAndItsResultIsNotTheAgents(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.Link(w.write("file", ""), w.path("../twin")))
	twin, err := os.OpenFile(w.path("../twin"), os.O_RDWR, 0)
	require.NoError(t, err)
	defer twin.Close()
	c := w.rpc(archimedes)
	for tries, inTime := 0, false; !inTime; tries++ {
		require.Less(t, tries, 20)
		w.write("file", "old\n"+strings.Repeat("0123456789abcde\n", 1<<19))
		w.model.Play(editStep("file", "old", "new"))
		c.do("prompt", "message", "Work")
		require.Eventually(t, func() bool {
			var first [1]byte
			_, _ = twin.ReadAt(first[:], 0)
			return first[0] == 'n'
		}, patience, 50*time.Microsecond)
		_, err = twin.WriteAt([]byte("own"), 0)
		require.NoError(t, err)
		c.until("agent_settled")
		inTime = strings.Contains(c.slash("/rewind-revert", leaveAlone), "the change may not be the agent's")
		require.Equal(t, "own", w.read("file")[:3])
		c.slash("/rewind-accept", 0)
	}
}

// killARevert kills reverts until one is caught at a moment when something holds, and still does afterwards.
func (w *world) killARevert(setup, script string, holds func() bool) {
	for tries := 0; tries == 0 || !holds(); tries++ {
		require.Less(w.t, tries, 20)
		w.sh(setup)
		w.model.Play(running(script))
		w.succeed("-p", "Work", "--permission", "full")
		cmd := w.command(archimedes, "-c", "-p", "/rewind-revert")
		require.NoError(w.t, cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for len(ended) == 0 && !holds() {
			time.Sleep(20 * time.Microsecond)
		}
		_ = cmd.Process.Kill()
		<-ended
	}
}

func TestAnySessionClearsUpAfterAKilledRevert(t *testing.T) {
	w := newWorld(t)
	temporary := func() []string { return w.glob(w.project, ".archimedes-*") }
	w.killARevert("for i in {1..40}; do echo $i >$i; done", "rm *", func() bool { return len(temporary()) > 0 })
	w.succeed("-p", "Hello")
	assert.Empty(t, temporary())
}

func TestAHardLinkedFileThatAKilledRevertToreIsMended(t *testing.T) {
	w := newWorld(t)
	require.NoError(t, os.Link(w.write("file", ""), w.path("../twin")))
	twin, err := os.Open(w.path("../twin"))
	require.NoError(t, err)
	defer twin.Close()
	const size = 15_000_000
	w.killARevert("yes old | head -c 15000000 >file", "yes new | head -c 15000000 >file", func() bool {
		var first, last [3]byte
		_, _ = twin.ReadAt(first[:], 0)
		_, _ = twin.ReadAt(last[:], size-4)
		return string(first[:]) == "old" && string(last[:]) == "new"
	})
	assert.Contains(t, w.run("-c", "-p", "/rewind-revert").stderr, "has its earlier content again")
	w.sh("yes old | head -c 15000000 | cmp - ../twin")
}

func TestGoBuildsAndTestsUnderTheWatcher(t *testing.T) {
	w := newWorld(t)
	settings, err := exec.Command("go", "env", "GOCACHE", "GOROOT").Output()
	require.NoError(t, err)
	cache, root, _ := strings.Cut(strings.TrimSpace(string(settings)), "\n")
	w.env = environ.Env(w.env).With("GOCACHE", cache).With("GOFLAGS", "-trimpath").With("CGO_ENABLED", "0")
	w.write("go.mod", "module lever\n")
	w.write("main.go", "package main\nfunc main() {   println(\"short\") }\n")
	w.write("main_test.go", "package main\nimport \"testing\"\nfunc TestMain_(t *testing.T) { t.TempDir(); main() }\n")
	commitAll(w)
	c := w.rpc(archimedes, "--permission", "full")
	told := c.told(running("PATH=" + root + `/bin:$PATH; sed -i s/short/long/ main.go; gofmt -w .
		go build && go test -count=1 -coverprofile=cover.out ./... && ./lever`))
	require.Regexp(t, `ok\s+lever.*\slong`, told)
	assert.Contains(t, c.slash("/rewind-list", 0), "4 files changed")
	assert.Regexp(t, `Reverted 2 files`, c.slash("/rewind-revert", leaveAlone))
	assert.Equal(t, "?? cover.out\n?? lever\n", w.sh("git status --porcelain"), "the tests may have copied anything")
	assert.Regexp(t, `Reverted 2 files`, c.slash("/rewind-revert", overwrite))
	assert.Empty(t, w.sh("git status --porcelain"))
}
