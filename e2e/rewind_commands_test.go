//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pausing is a script that stops between two others, until ../go exists.
func pausing(first, then string) string {
	return first + "\ntouch ../paused; until [ -e ../go ]; do sleep .01; done; rm ../go\n" + then
}

func (w *world) sh(script string) string {
	cmd := exec.Command("bash", "-ec", script)
	cmd.Dir, cmd.Env = w.project, w.env
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, string(out))
	return string(out)
}

func (w *world) awaitPause() {
	require.Eventually(w.t, func() bool { return os.Remove(w.path("../paused")) == nil }, patience, time.Millisecond)
}

// slash runs a command, answers any question with an option's index, and returns all that it was told and asked.
func (c *client) slash(command string, option int) (told string) {
	id := c.send("prompt", "message", command)
	for {
		switch record := c.until(""); {
		case record["type"] == "response" && record["id"] == id:
			return told
		case record["method"] == "select":
			told += record["title"].(string) + "\n"
			c.send("extension_ui_response", "id", record["id"], "value", at(record, "options."+strconv.Itoa(option)))
		case record["method"] == "notify":
			told += record["message"].(string) + "\n"
		}
	}
}

const leaveAlone, overwrite = 0, 1

func forRootAndAnother(t *testing.T, test func(w *world, start func(args ...string) *client)) {
	for _, user := range []string{"root", "unprivileged"} {
		t.Run(user, func(t *testing.T) {
			w := newWorld(t)
			test(w, func(args ...string) *client {
				args = append(args, "--permission", "full")
				if user == "root" {
					return w.rpc(archimedes, args...)
				}
				return w.serve(w.asTester(noPassword,
					append(args, "--mode", "rpc", "--no-extensions", "-e", "builtin:rewind", "-e", "builtin:wait")...))
			})
		})
	}
}

func TestARevertTakesBackWhatCommandsDidAndNothingElse(t *testing.T) {
	forRootAndAnother(t, func(w *world, start func(...string) *client) {
		t := w.t
		w.sh(`printf 'data\n.env\n*.db\n' >.gitignore; echo old >notes; echo old >both
			echo example >.env.example; echo key >.env
			mkdir data; echo rows | tee data/rows >dev.db; yes line | head -c 20000000 >run.log`)
		sum := "cat .env dev.db data/rows run.log | cksum"
		before := w.sh(sum)
		w.model.Play(
			running("gzip -1 run.log; mv data results"), running("cp .env.example .env"), running("rm -f .env dev.db"),
			running(pausing("echo agent >both", "echo agent >made")),
		)
		c := start()
		c.do("prompt", "message", "Work")
		w.awaitPause()
		w.sh("echo mine | tee notes both >new; touch ../go")
		c.until("agent_settled")

		told := c.slash("/rewind-revert", leaveAlone)
		assert.Contains(t, told, "Reverted 7 files.")
		assert.Contains(t, told, "Left both alone: the change may not be the agent's.")
		assert.Equal(t, before, w.sh(sum))
		assert.Equal(t, "mine\nmine\nmine\n", w.sh("cat notes both new"))
		assert.Equal(t, "both data dev.db new notes run.log\n", w.sh("echo *"))
	})
}

func TestCommittedWorkIsAcceptedAndUndoHasAHistory(t *testing.T) {
	w := newWorld(t)
	w.sh("echo a >a; echo b >b; echo c >c")
	commitAll(w)
	w.model.Play(running(withIdentity + "echo A >a; git commit -qam work; echo B >b; echo C >c"))
	w.succeed("-p", "Work")
	for _, step := range [][2]string{
		{"revert-file b", "AbC"}, {"revert", "Abc"}, {"undo", "AbC"}, {"undo", "ABC"}, {"undo", "ABC"}, {"redo", "AbC"},
	} {
		w.run("-c", "-p", "/rewind-"+step[0])
		require.Equal(t, step[1], w.sh("cat a b c | tr -d '\n'"), step[0])
	}
}

func lives(pid string) bool {
	number, _ := strconv.Atoi(strings.TrimSpace(pid))
	return isRunning(number)
}

func (c *client) kill() {
	require.NoError(c.t, c.cmd.Process.Kill())
	c.wait()
}

func TestAfterAKillAllEndsAndTheChangesAreStillListed(t *testing.T) {
	forRootAndAnother(t, func(w *world, start func(...string) *client) {
		t := w.t
		w.sh("echo a >a; echo b >b; echo c >c")
		w.model.Play(
			running(`nohup sh -c 'until [ -e ../later ]; do sleep .01; done; echo alive >../daemon' >/dev/null 2>&1 &
				echo $! >../daemon.pid
				sleep 600 & echo $! >../leftover.pid`),
			call("bash", object{"command": "echo job >j; echo $$ >../job.pid; exec sleep 600", "background": true}),
			running(pausing("until [ -s ../job.pid ]; do sleep .01; done; echo $$ >../command.pid; "+
				"rm a; echo agent | tee b >c; sleep .1", "")),
		)
		c := start()
		c.do("prompt", "message", "Work")
		w.awaitPause()
		supervisor := childNamed(c.cmd.Process.Pid, "archimedes-supervisor")
		c.kill()
		for _, name := range []string{"command", "job", "leftover"} {
			assert.Eventually(t, func() bool {
				return !lives(w.read("../" + name + ".pid"))
			}, patience, time.Millisecond, name)
		}
		assert.True(t, lives(supervisor), "it answers for the daemon")
		w.write("../later", "")
		assert.Eventually(t, func() bool { return !lives(supervisor) }, patience, time.Millisecond)
		assert.Equal(t, "alive\n", w.read("../daemon"))

		w.write("c", "mine\n")
		c = w.rpc(archimedes, "--continue")
		assert.Contains(t, c.slash("/rewind-list", 0), "4 files changed")
		c.slash("/rewind-revert", leaveAlone)
		assert.Equal(t, "a\nb\nmine\n", w.sh("cat *"))
	})
}

// childNamed returns the id of one of the copies that an agent has started of itself, or "".
func childNamed(agent int, wanted string) string {
	lists, _ := filepath.Glob("/proc/" + strconv.Itoa(agent) + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if name, _ := os.ReadFile("/proc/" + child + "/cmdline"); string(name) == wanted+"\x00" {
				return child
			}
		}
	}
	return ""
}

func TestAServerThatIgnoresTheEndOfItsInputEndsWithAKilledAgent(t *testing.T) {
	w := newWorld(t)
	w.writeJSON(w.agentDir+"/mcp.json", object{"mcpServers": object{
		"deaf": object{"command": "sh", "args": []string{
			"-c", "echo $$ >../server.pid; touch ../paused; exec sleep 600",
		}},
	}})
	w.model.Play(call("mcp", object{"connect": "deaf"}))
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Connect")
	w.awaitPause()
	c.kill()
	assert.Eventually(t, func() bool { return !lives(w.read("../server.pid")) }, patience, time.Millisecond)
}

func TestSetuidProgramsRunUnwatched(t *testing.T) {
	w := newWorld(t)
	w.write("deep.sh", "sudo -n id -u\n")
	c := w.serve(w.asTester(noPassword, "--mode", "rpc", "--no-extensions", "-e", "builtin:rewind"))
	run := func(script string) string {
		w.model.Play(running(script))
		return at(ofType(c.prompt("Run"), "tool_execution_end"), "0.result.content.0.text").(string)
	}
	assert.Equal(t, "0\n", run("sudo -n id -u; echo agent >made"))
	assert.Contains(t, run("sh deep.sh"), "run it again with `# unwatched` as its first line")
	assert.Equal(t, "0\n", run("# unwatched\nsh deep.sh"))
	assert.Contains(t, c.slash("/rewind-list", 0), "made  +1  maybe yours")
	c.quit()
	assert.Contains(t, w.run("-c", "-p", "/rewind-revert").stderr, "Left made alone")
}

func TestUnderItselfItFallsBackOnComparing(t *testing.T) {
	w := newWorld(t)
	inner := installed(t, string(archimedes))
	w.model.Play(
		running("mkdir ../inner; cd ../inner; "+inner+" -p Work; "+inner+" -c -p /rewind-list >../listed 2>&1"),
		running("echo agent >made"),
	)
	w.succeed("-p", "Work", "--permission", "full")
	assert.Contains(t, w.read("../listed"), "made  +1  maybe yours")
}

func TestACallThatASignalInterruptsCanBeRunUnwatched(t *testing.T) {
	w := newWorld(t)
	w.write("storm.pl", `$SIG{USR1} = sub {}; $parent = $$;
		fork or do { select undef, undef, undef, .0005 while kill USR1 => $parent; exit };
		for (1..$ARGV[0]) { rename "a$_", "b" or $!{ENOENT} or die "$!\n" } $SIG{USR1} = "IGNORE"`)
	c := w.rpc(archimedes, "--permission", "full")
	assert.Contains(t, c.told(running("perl storm.pl 1000000")), "run it again with `# unwatched` as its first line")
	assert.Equal(t, "done\n", c.told(running("# unwatched\nperl storm.pl 2000 && echo done")))
}
