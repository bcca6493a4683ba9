//go:build linux

package rewind_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/sys/shell"
	"archimedes/plugin"
	"archimedes/protocol"
	"archimedes/tool"
)

func TestMain(m *testing.M) {
	shell.Main()
	m.Run()
}

// resume lets the command of pause go on to its end.
func (r *rig) resume() {
	r.write("../go", "")
	next[*protocol.AgentSettled](r)
	require.NoError(r.t, os.Remove(filepath.Join(r.project, "../go")))
}

func TestWhatIsSavedDuringACommandStays(t *testing.T) {
	for name, c := range map[string]struct {
		first, save, then string
		want              files
		asks              bool
	}{
		"other files": {"echo agent >a", "echo mine >b; echo mine >c", ":", files{
			"a": "644 a\n", "b": "644 mine\n", "c": "644 mine\n",
		}, false},
		"before its touch": {":", "echo mine >a", "echo agent >>a", files{"a": "644 mine\n", "b": "644 b\n"}, false},
		"after its touch":  {"echo agent >a", "echo mine >a", ":", files{"a": "644 mine\n", "b": "644 b\n"}, true},
		"by a rename": {
			"sed -i s/a/agent/ a", "echo mine >t; mv t a", ":",
			files{"a": "644 mine\n", "b": "644 b\n"},
			true,
		},
		"between touches": {
			"echo 1 >a", "echo mine >>a", "echo 2 >>a",
			files{"a": "644 1\nmine\n2\n", "b": "644 b\n"},
			true,
		},
		"while it is open": {
			"exec 3>>a", "echo mine >>a", "echo agent >&3",
			files{"a": "644 a\nmine\nagent\n", "b": "644 b\n"},
			true,
		},
		"what it deleted": {"rm a", "echo mine >a", ":", files{"a": "644 mine\n", "b": "644 b\n"}, true},
		"and then moved": {
			"echo agent >c", "echo mine >c", "mv c d",
			files{"a": "644 a\n", "b": "644 b\n", "d": "644 mine\n"},
			true,
		},
		"unwatched": {
			"# unwatched\n:", "echo mine >c", ":",
			files{"a": "644 a\n", "b": "644 b\n", "c": "644 mine\n"},
			true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, twoFiles)
			r.pause(c.first, c.then)
			r.sh(c.save)
			r.resume()
			r.command("/rewind-revert", leave)
			assert.Equal(t, c.want, r.disk())
			assert.Equal(t, c.asks, len(r.asked) > 0)
		})
	}
}

func TestASaveAfterAMoveAcrossFileSystemsStays(t *testing.T) {
	r := newRig(t, twoFiles)
	r.pause("f=$(mktemp -p /dev/shm); echo agent >$f; mv $f a", ":")
	r.sh("echo mine >t; mv t a")
	r.resume()
	r.command("/rewind-revert", leave)
	assert.Equal(t, "mine\n", r.read("a"))
}

func TestCommandsAreTakenBackUnasked(t *testing.T) {
	const setup = `printf 'data\n.env\n*.db\n' >.gitignore; mkdir -p data/deep; echo 1 >data/one; echo 2 >data/deep/two
		echo key >.env; echo example >.env.example; echo rows >dev.db; yes line | head -c 17000000 >big; ln -s a link; `
	for _, script := range []string{
		"gzip -1 big", "mv big huge", "mv big huge; echo more >>huge", "cat big >new; rm big", "echo small >big",
		"mv a big", "chmod 600 big",
		"mv data results", "mv data results; echo more >>results/one", "rm -r data", "cp .env.example .env",
		"rm -f .env dev.db",
		"mv a t; mv b a; mv t b", "sed -i s/a/x/ a", "echo x >link", "cd data; echo x >../a; ln ../b hard",
		"truncate -s 0 a",
		"tar cf ../t.tar data; rm -r data; mkdir x; tar xf ../t.tar -C x", "echo x >../t; mv ../t a",
		"exec 3>t; mv t a; echo x >&3",
		"cp -a data copy; touch a; install -m 700 a bin",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			start := setup + twoFiles
			if !strings.Contains(script, "big") {
				start = strings.Replace(start, "17000000", "17", 1)
			}
			r := newRig(t, strings.Replace(start, "git add .", "git add a b", 1))
			before := r.disk()
			r.turn(bash(script))
			after := r.disk()
			require.NotEmpty(t, differing(before, after))
			for _, way := range []struct {
				command string
				want    files
			}{{"/rewind-revert", before}, {"/rewind-undo", after}, {"/rewind-redo", before}} {
				told := r.command(way.command)
				require.Empty(t, r.asked, way.command)
				require.Empty(t, differing(way.want, r.disk()), told)
			}
			r.sh("test $(stat -c %h big) = 1")
		})
	}
}

func TestTheLastCopyGoesOnlyAfterAQuestion(t *testing.T) {
	for name, work := range map[string]func(r *rig) (revert string){
		"moved in": func(r *rig) string { r.turn(bash("mv ../outside kept")); return "/rewind-revert" },
		"copied in": func(r *rig) string {
			r.turn(bash("cat ../outside >kept; rm ../outside"))
			return "/rewind-revert"
		},
		"one file of two": func(r *rig) string {
			r.turn(bash("rev a b >kept; rm a"))
			return "/rewind-revert-file kept"
		},
		"the deletion accepted": func(r *rig) string {
			r.turn(bash("rev a b >kept; rm a"))
			r.command("/rewind-accept-file a")
			return "/rewind-revert"
		},
		"edited, copied and deleted": func(r *rig) string {
			r.turn(bash("echo agent >c"))
			r.write("c", "mine\n")
			r.turn(bash("gzip <c >kept"), bash("rm c"))
			return "/rewind-revert"
		},
		"too large to copy": func(r *rig) string {
			r.sh("truncate -s 600M big")
			r.turn(bash("head -c 9 big >kept; : >big"))
			return "/rewind-revert-file kept"
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, twoFiles+"; echo mine >../outside")
			r.command(work(r), leave)
			assert.Contains(t, r.shown(), "maybe the only copy")
			assert.FileExists(t, filepath.Join(r.project, "kept"))
		})
	}
}

func TestBothEndsOfAMoveGoTogether(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("mv a c; mv b d"), bash("mv c e"))
	r.command("/rewind-revert-file e")
	assert.Equal(t, files{"a": "644 a\n", "d": "644 b\n"}, r.disk())
	r.command("/rewind-accept-file b")
	assert.Empty(t, r.changed())
}

func TestABuildFloodsNothing(t *testing.T) {
	r := newRig(t, "printf 'target\\ngen\\n*.o\\n.env\\n' >.gitignore; echo key >.env; "+twoFiles)
	r.turn(bash(`mkdir -p node_modules/x target gen
		touch node_modules/x/{1..300} target/{1..300} gen/{1..300} {1..300}.o
		rm .env; echo agent >a`))
	assert.Equal(t, `2 files changed +1 -2
  1  deleted   .env  -1
  2  modified  a     +1 -1
Not recorded: what commands changed in node_modules.
Not recorded: what commands changed in target.
Not recorded: the ignored files that a command made by the hundred.
`, r.command("/rewind-list"))
	assert.Len(t, history.Records(r.host.Branch())[0].Changes, 2)
	r.command("/rewind-revert")
	assert.Equal(t, "key\n", r.read(".env"))
	assert.Contains(t, r.command("/rewind-revert"),
		"No change is on record.\nNot recorded: what commands changed in node_modules.")
	r.command("/rewind-accept")
	assert.Equal(t, "There are no changed files.\n", r.command("/rewind-list"))
}

func TestCommittedWorkCountsAsAccepted(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("echo agent >a; echo agent >c; rm b; git add -A; git commit -qm work; echo loose >d"))
	assert.Equal(t, []string{"d"}, r.changed())

	r.turn(bash("echo 1 >>a"), bash("git commit -qam more; echo 2 >>a"))
	r.sh("git add d; git commit -qm mine")
	r.command("/rewind-revert")
	assert.Equal(t, files{"a": "644 agent\n1\n", "c": "644 agent\n", "d": "644 loose\n"}, r.disk())

	r.write("a", "uncommitted\n")
	r.turn(bash("git reset -q --hard HEAD~2"))
	r.command("/rewind-revert")
	assert.Equal(t, "uncommitted\n", r.read("a"), "a reset accepts nothing")
}

func TestUndoGoesFurtherBackEachTime(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("echo A >a; echo B >b"))
	for _, step := range [][2]string{
		{"revert-file a", "a\nB\n"},
		{"revert-file b", "a\nb\n"},
		{"undo", "a\nB\n"},
		{"undo", "A\nB\n"},
		{"undo", "A\nB\n"},
		{"redo", "a\nB\n"},
		{"redo", "a\nb\n"},
		{"redo", "a\nb\n"},
	} {
		r.restart()
		r.command("/rewind-" + step[0])
		require.Equal(t, step[1], r.read("a")+r.read("b"), step[0])
	}
}

func TestWhatACommandLeavesRunningGoesOnAndIsNamed(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("(until [ -e ../go ]; do sleep .01; done; echo late >a; touch ../done) &"))
	r.write("../go", "")
	require.Eventually(t, func() bool {
		_, err := os.Stat(r.project + "/../done")
		return err == nil
	}, time.Minute, time.Millisecond)
	assert.Equal(t, "late\n", r.read("a"))
	assert.Contains(t, r.command("/rewind-list"), "Not recorded: what a process changes that a command left running.")
}

func TestASaveJustAfterAnEditIsNotTheAgents(t *testing.T) {
	r := newRig(t, twoFiles)
	// As the editor plugin does, this one takes its time over the result before rewind sees it.
	plugin.AfterCall.On(r.host, func(context.Context, tool.Call) error {
		r.write("a", "mine\n")
		return nil
	})
	r.turn(edit("a", "a", "agent"))
	r.command("/rewind-revert", leave)
	assert.Equal(t, "mine\n", r.read("a"))
}

func TestAJobsChangesAreListedWhileItRuns(t *testing.T) {
	r := newRig(t, twoFiles)
	r.turn(bash("echo agent >b"))
	job, started := r.host.Shell("echo job >a; echo up; sleep 600"), make(chan string, 1)
	job.Background, job.OnOutput = true, func(chunk string) { started <- chunk }
	r.host.Go(func(ctx context.Context) { _, _ = shell.Run(ctx, job) })
	<-started
	r.command("/rewind-revert")
	assert.Equal(t, files{"a": "644 a\n", "b": "644 b\n"}, r.disk())
	r.write("a", "mine\n")
	r.restart()
	assert.Empty(t, r.changed())
}

func TestAListingMissesNoChangeThatAJobIsJustMaking(t *testing.T) {
	const each = "for i in $(seq 100); do "
	for name, change := range map[string]string{
		"write": "echo job >$i/a", "removal": "rm $i/a", "move": "mv $i/a $i/b", "move of a directory": "mv $i $i.moved",
		"mode": "chmod +x $i/a",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, each+"mkdir $i; echo mine $i >$i/a; done")
			before := r.disk()
			job := r.host.Shell(each + change + "; done")
			job.Background = true
			var ended atomic.Bool
			r.host.Go(func(ctx context.Context) {
				_, _ = shell.Run(ctx, job)
				ended.Store(true)
			})
			for !ended.Load() {
				r.changed()
			}
			require.NotEqual(t, before, r.disk())
			r.command("/rewind-revert")
			assert.Empty(t, r.asked)
			assert.Equal(t, before, r.disk())
		})
	}
}
