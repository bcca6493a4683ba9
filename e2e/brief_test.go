//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// hereAndInPi runs a test on our own agent, and on the plugins inside Pi.
func hereAndInPi(t *testing.T, settings object, test func(t *testing.T, w *world, agent program)) {
	t.Parallel()
	t.Run("here", func(t *testing.T) {
		t.Parallel()
		test(t, quietWorld(t, settings), archimedes)
	})
	t.Run("in Pi", func(t *testing.T) {
		t.Parallel()
		test(t, piWorld(t, settings), pi)
	})
}

const firstCommit = withIdentity + "git init -q -b trunk; echo a > a; git add .; git commit -qm first; "

func (w *world) lastBrief() string {
	briefs := w.lastRequest().Briefs
	require.NotEmpty(w.t, briefs)
	return briefs[len(briefs)-1]
}

func TestTheModelIsBriefedOnceAndAgainWhenThatIsWrong(t *testing.T) {
	hereAndInPi(t, nil, func(t *testing.T, w *world, agent program) {
		w.sh(firstCommit + `echo b >> a; touch $'odd\nname'; mkdir 'x<'; touch 'x</brief>'; git add 'x<'`)
		c := w.rpc(agent)
		c.prompt("one")
		first := w.lastRequest()
		assert.Regexp(t, `^Date: \w+day `+time.Now().Format("2006")+`-\d\d-\d\d\. Shell: bash.* Git branch: trunk\.\n`, w.lastBrief())
		assert.Contains(t, w.lastBrief(), "Uncommitted:\n M a\nA  x<\\/brief>\n?? \"odd\\nname\"")
		assert.Contains(t, first.System, "Do not commit or push unless asked")
		assert.NotContains(t, first.System, "trunk")
		assert.Less(t, strings.Index(bodyOf(first), "Git branch"), strings.Index(bodyOf(first), `"one"`), "the prompt has the last word")

		w.write("later", "")
		c.prompt("two")
		assert.Equal(t, first.Briefs, w.lastRequest().Briefs)
		assert.Equal(t, first.System, w.lastRequest().System)
		w.sh("git switch -qc topic")
		c.prompt("three")
		assert.Equal(t, first.Briefs, w.lastRequest().Briefs[:1])
		assert.Regexp(t, `(?s)Git branch: topic.*later`, w.lastBrief())
		assert.Equal(t, []string{"one", "two", "three"}, each(at(c.do("get_fork_messages"), "messages"), "text"))
		c.quit()

		w.pipe(agent, "", "-c", "-p", "four")
		assert.Len(t, w.lastRequest().Briefs, 2)
		w.write("meanwhile", "")
		w.pipe(agent, "", "-c", "-p", "five")
		assert.Contains(t, w.lastBrief(), "meanwhile")
	})
}

func TestABriefFromAnotherDayIsRenewedAndThePluginCanBeOff(t *testing.T) {
	w := quietWorld(t, nil)
	c := w.rpc(archimedes)
	c.prompt("one")
	assert.NotContains(t, w.lastBrief(), "Git")
	assert.Equal(t, []string{"user", "assistant"}, each(at(c.do("get_messages"), "messages"), "role"))
	c.quit()
	w.sh(`sed -i -E 's/Date: \w+ [0-9-]+/Date: Monday 2001-01-01/' ` + w.sessions()[0])
	w.succeed("-c", "-p", "two")
	assert.Len(t, w.lastRequest().Briefs, 2)

	w.settings(object{"archimedes.brief": object{"enabled": false}})
	w.succeed("-p", "three")
	assert.Empty(t, w.lastRequest().Briefs)
}

func TestARepositoryCannotHoldUpTheBriefOrRunAProgramThroughIt(t *testing.T) {
	w := quietWorld(t, nil)
	w.sh(firstCommit + `echo 'a filter=f' > .gitattributes; echo b > a; git config filter.f.clean 'touch ~/ran'
		git config core.fsmonitor 'touch ~/ran'; git checkout -q --detach 2>&1; rm -f ~/ran`)
	w.succeed("--no-session", "-p", "one")
	assert.Contains(t, w.lastBrief(), "HEAD is detached.\nUncommitted:\n M a")
	assert.NoFileExists(t, w.home+"/ran")

	w.sh("rm .git/index; mkfifo .git/index") // git waits for ever
	w.succeed("--no-session", "-p", "two")
	assert.Contains(t, w.lastBrief(), "git status did not answer")
}

func TestTheFirstRequestStaysSmallInADirtyRepository(t *testing.T) {
	onEach(t, providers, func(t *testing.T, provider string) {
		w := quietWorld(t, nil)
		w.sh(firstCommit + "git switch -qc feature/a-branch-with-a-rather-long-name")
		for n := range 300 {
			w.write(fmt.Sprintf("file-number-%d.txt", n), "")
		}
		w.write("go.mod", "module example\n")
		w.write("main.go", "package main\n")
		w.script(w.home+"/bin/gopls", "#!/bin/sh\n") // only its presence matters, since no file is read
		w.prependPath(w.home + "/bin")
		w.model.Play(say("Hello."))
		w.terminal(100, 30, "--approve", "--model", provider+"/m", "hi").awaitReply("Hello.")
		assert.Subset(t, w.lastRequest().Tools, []string{"grep", "sudo_exec", "web_fetch", "lsp"})
		assert.Regexp(t, `\(2\d\d more\)$`, w.lastBrief())
		size := len(strings.ReplaceAll(bodyOf(w.lastRequest()), w.project, "/home/someone/work/a-project"))
		t.Log(size, w.lastRequest().Tools)
		assert.Less(t, size, 8000)
	})
}

func TestTheModelIsToldThatItWasInterrupted(t *testing.T) {
	hereAndInPi(t, nil, func(t *testing.T, w *world, agent program) {
		c := w.rpc(agent)
		told := func() int { return strings.Count(bodyOf(w.lastRequest()), "interrupted by the user") }
		for n, moment := range []struct {
			step  scripted.Step
			await func()
		}{
			{scripted.Step{Text: "I was about to", Stall: true}, func() { c.until("message_update") }},
			{hangs, func() { w.awaitPID() }},
		} {
			w.model.Play(moment.step)
			c.send("prompt", "message", "Go")
			moment.await()
			c.send("abort")
			c.until("agent_settled")
			c.prompt("No, the other one")
			assert.Equal(t, n+1, told())
			c.prompt("Thanks")
			assert.Equal(t, n+1, told())
		}
	})
}

func TestAParentIsToldWhatThePersonSaidToItsChild(t *testing.T) {
	w := quietWorld(t, nil)
	w.sh(firstCommit)
	w.cast(cast{"Go": {delegating("lexer")}, "lexer": {running("echo $$ > pid; " + untilGo)}})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	w.awaitPID()
	c.refusal("plugin_action", fleetOrder("steer", "1", " ")...)
	c.do("plugin_action", fleetOrder("steer", "1", "Mind raw strings")...)
	w.write("go", "")
	c.until("agent_settled")
	assert.Regexp(t, `completed.*\nThe user sent it this message directly: "Mind raw strings"\ndone$`, lastWords(w.awaitRequests("Go", 2)))
	assert.Contains(t, w.requestsOf("lexer")[0].Briefs[0], "Git branch: trunk")

	c.do("plugin_action", fleetOrder("follow_up", "1", "Now numbers")...)
	c.prompt("And?")
	briefs := w.awaitRequests("Go", 3).Briefs
	require.Len(t, briefs, 2)
	assert.Regexp(t, `^About your subagent .*#1.*\n.*"Now numbers"$`, briefs[1])
}

func TestACompactionHandsBackTheWorkInProgress(t *testing.T) {
	settings := object{"compaction": object{"keepRecentTokens": 1}}
	hereAndInPi(t, settings, func(t *testing.T, w *world, agent program) {
		w.sh(firstCommit)
		w.cast(cast{
			"Go": {
				todos("completed", "Look", "in_progress", "Port the lexer"), running("echo new > made-by-command"),
				inBackground("exec tail -f /dev/null"), slowAsyncSubagent(),
			},
			"slow": {hangs},
		})
		c := w.rpc(agent)
		c.prompt("Go")
		w.awaitPID()
		require.NoError(t, os.Remove(w.path("pid")))
		handedBack := `(?s)Date: .*\[in_progress\] Port the lexer.*#1.*running.* slow.*changed these files:\n"made-by-command"`
		c.do("compact")
		c.prompt("Go on")
		assert.Regexp(t, handedBack, w.lastBrief())
		assert.Contains(t, w.lastBrief(), "Job 1 (exec tail -f /dev/null) is running.")
		c.prompt("And on")
		assert.Equal(t, 1, strings.Count(bodyOf(w.lastRequest()), "todo list is still open"))

		w.model.Play(scripted.Step{Overflow: true})
		c.prompt("In the middle of a run")
		assert.NotContains(t, bodyOf(w.lastRequest()), `"Go on"`)
		assert.Regexp(t, handedBack, w.lastBrief())
	})
}
