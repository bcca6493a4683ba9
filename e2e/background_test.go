//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

func slowAsyncSubagent() scripted.Step {
	return call("subagent", object{"task": "slow", "async": true, "notifyOnComplete": true})
}

func (c *client) awaitNotice(part string) {
	for {
		if message, _ := c.until("extension_ui_request")["message"].(string); strings.Contains(message, part) {
			return
		}
	}
}

func TestSavingASettingEndsNoJobAndNoSubagent(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Slow answer"))
	w.cast(cast{
		"Go":   {inBackground(untilGo + "; echo built"), say("Started."), slowAsyncSubagent(), say("Delegated."), say("Heard."), say("Built.")},
		"slow": {slow},
	})
	s := w.terminal(100, 30, "Go")
	s.awaitReply("Started.")
	switchPlugin := func() {
		s.submit("/plugins")
		s.await("always")
		before := w.read(w.agentDir + "/settings.json")
		s.pick("image-paste")
		w.eventually("the switch is saved", func() bool { return w.read(w.agentDir+"/settings.json") != before })
		s.press("escape")
		s.awaitGone("always")
	}
	switchPlugin()
	s.submit("/reload")
	s.await("Reloaded.", "1 job")
	s.submit("More")
	s.await("Delegated.")
	w.awaitRequests("slow", 1)
	s.awaitStill(restTime)
	switchPlugin()
	s.await("once no subagent is at work")
	release()
	s.awaitReply("Heard.")
	w.write("go", "")
	s.awaitReply("Built.")
	assert.Contains(t, lastWords(w.awaitRequests("Go", 5)), "Slow answer")
	assert.Contains(t, lastWords(w.awaitRequests("Go", 6)), "exited with code 0.\nbuilt")
}

func TestAnAsyncSubagentOutlivesAnAbort(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Slow answer"))
	w.cast(cast{"Go": {slowAsyncSubagent(), hangs}, "slow": {slow}})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	w.awaitPID()
	c.send("abort")
	c.awaitNotice("subagents in the background go on")
	release()
	assert.Regexp(t, `(?s)completed.*Slow answer`, lastWords(w.awaitRequests("Go", 3)))
}

func TestWorkFromARewoundBranchWakesNobodyAndIsToldOnItsOwn(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Slow answer"))
	w.cast(cast{"Go": {inBackground(untilGo + "; echo built"), slowAsyncSubagent()}, "slow": {slow}})
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:wait", "-e", "builtin:subagent")
	c.prompt("Go")
	left := at(c.do("get_branch"), "leafId")
	c.do("navigate_tree", "entryId", at(c.do("get_fork_messages"), "messages.0.entryId"))
	w.write("go", "")
	c.awaitNotice("It is from a version that you left")
	release()
	c.awaitNotice("subagents of a version that you left")
	c.prompt("Other")
	assert.Equal(t, []string{"Other"}, prompts(w.lastRequest()))

	c.do("navigate_tree", "entryId", left)
	c.prompt("Back")
	c.prompt("Again")
	assert.Len(t, w.requestsOf("Go"), 5)
	for _, news := range []string{`exited with code 0.\nbuilt`, "Slow answer"} {
		assert.Equal(t, 1, strings.Count(string(w.lastRequest().Body), news), news)
	}
}

func TestWorkThatEndedWithItsSessionIsToldToBoth(t *testing.T) {
	w := quietWorld(t, nil)
	w.cast(cast{"Go": {inBackground("exec tail -f /dev/null"), slowAsyncSubagent()}, "slow": {hangs}})
	c := w.rpc(archimedes)
	c.prompt("Go")
	w.awaitPID()
	c.do("new_session")
	c.do("switch_session", "sessionPath", w.sessions()[0])
	c.prompt("Well?")
	assert.Regexp(t, `Job 1 .* is no longer running`, string(w.lastRequest().Body))
	assert.Contains(t, string(w.lastRequest().Body), "It ended when the session was left")
	assert.Zero(t, c.quit())
	assert.Contains(t, c.stderr.String(), "the background jobs and subagents of the session that you left are stopped")
}

func TestRewindKeepsWhatAJobAndTheAgentChangedAcrossAReload(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("kept", "mine\n")
	w.model.Play(
		inBackground(untilGo+"; echo job > kept"), say("Started."),
		call("bash", object{"command": "echo agent > later"}), say("Wrote."), say("Built."),
	)
	s := w.terminal(100, 30, "Go")
	s.awaitReply("Started.")
	s.submit("/reload")
	s.await("Reloaded.", "1 job")
	s.submit("More")
	s.awaitReply("Wrote.")
	w.write("go", "")
	s.awaitReply("Built.")
	s.quit()

	w.run("-c", "-p", "/rewind-revert")
	assert.Equal(t, "mine\n", w.read("kept"))
	assert.NoFileExists(t, w.path("later"))
}
