//go:build e2e

package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const untilGo = "until [ -e go ]; do sleep 0.01; done"

func inBackground(command string) scripted.Step {
	return call("bash", object{"command": command, "background": true})
}

// results returns the text of each result among some events.
func results(events []object) []string {
	return each(ofType(events, "tool_execution_end"), "result.content.0.text")
}

func TestAWaitIsInterruptedAndAJobStoppedFromTheList(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(inBackground("tail -f /dev/null"), call("wait", object{"seconds": 600, "description": "the deploy"}), say("Checking."), say("Noted."))
	s := w.terminal(100, 24, "Deploy it")
	s.await(`Waiting for "the deploy"`, "1 job")
	s.press("ctrl+alt+w")
	s.await("enter interrupt")
	s.mask(` +(\w+ left|for \d+s) │`, "  time │")
	s.snapshot("waits")
	s.press("i")
	s.awaitReply("Checking.")
	assert.Contains(t, string(w.lastRequest().Body), "The user interrupted the wait. Check now")

	s.submit("/waits")
	s.await("x stop")
	s.press("x")
	s.await("Nothing is waiting")
	s.press("escape")
	s.awaitReply("Noted.")
	s.snapshot("job-ended")
	assert.Contains(t, string(w.lastRequest().Body), "was stopped by the user")
}

func TestAJobsOutputIsWatchedAndStillReachesTheModel(t *testing.T) {
	w := dialogWorld(t, nil)
	w.model.Play(inBackground("seq 100; "+untilGo+"; printf '50%%\\r\\033[31mlistening\\n'; tail -f /dev/null"), say("Started."))
	s := w.terminal(100, 24, "Serve it")
	s.awaitReply("Started.")
	s.submit("/jobs")
	s.await("│ 100 ")
	w.write("go", "")
	s.await("│ listening")
	s.mask(` +for \d+s │`, "  time │")
	s.snapshot("job-output")
	s.press("pageup")
	s.await("│ 85 ")
	s.press("x")
	s.until("the model to hear", func() bool { return strings.Contains(string(w.lastRequest().Body), `99\n100\n`) })
}

func TestAJobEndsAWaitOrElseWakesTheAgentOnce(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(
		inBackground(untilGo+"; echo built; exit 3"), call("wait", object{"seconds": 600}),
		inBackground("until [ -e later ]; do sleep 0.01; done; echo again"),
	)
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:wait")
	c.send("prompt", "message", "Build")
	c.until("tool_execution_update")
	w.write("go", "")
	assert.Regexp(t, `^Job 1 .* exited with code 3\.\nbuilt$`, at(c.until("tool_execution_end"), "result.content.0.text"))
	c.until("agent_settled")

	w.write("later", "")
	c.until("agent_settled")
	assert.Zero(t, c.quit())
	assert.Len(t, w.model.Requests(), 5)
	assert.Equal(t, 2, strings.Count(string(w.lastRequest().Body), "exited with code"))
	assert.Contains(t, string(w.lastRequest().Body), `exited with code 0.\nagain`)
}

func TestJobsAreListedReadAndStoppedAndEndWithTheSession(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(
		inBackground("echo up; touch go; tail -f /dev/null"), inBackground("echo $$ >pid; exec tail -f /dev/null"),
		call("bash", object{"command": untilGo + "; until [ -s pid ]; do sleep 0.01; done"}),
		call("job", object{"action": "stop", "id": 1}), call("job", object{"action": "read", "id": 2}),
		call("job", object{"action": "list"}), call("wait", object{"seconds": 600, "job": 1}), call("job", object{"action": "read", "id": 9}),
	)
	c := w.rpc(archimedes)
	told := results(c.prompt("Serve"))
	assert.Regexp(t, `was stopped\.\nup$`, told[3])
	assert.Contains(t, told[4], "is running. There is no new output.")
	assert.Regexp(t, `^Job 1 .* was stopped\.\nJob 2 .* is running\.$`, told[5])
	assert.Contains(t, told[6], "was stopped")
	assert.Contains(t, told[7], "you have no job 9")

	pid, err := strconv.Atoi(strings.TrimSpace(w.read("pid")))
	require.NoError(t, err)
	c.do("new_session")
	assert.Eventually(t, func() bool { return syscall.Kill(pid, 0) != nil }, patience, time.Millisecond)
}

func TestAPlainClientEndsAWaitByChoiceOrBySteering(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("wait", object{"seconds": 600, "description": "CI"}), call("wait", object{"seconds": 600}))
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Wait")
	c.until("tool_execution_update")
	c.send("prompt", "message", "/waits")
	request := c.until("extension_ui_request")
	c.send("extension_ui_response", "id", request["id"], "value", "wait 1: CI")
	assert.Contains(t, at(c.until("tool_execution_end"), "result.content.0.text"), "interrupted")
	c.until("tool_execution_update")
	c.send("steer", "message", "Never mind")
	assert.Contains(t, at(c.until("tool_execution_end"), "result.content.0.text"), "a message has come")
}

func TestALongSleepIsRefusedOnlyWhereWaitIsOnOffer(t *testing.T) {
	w := quietWorld(t, nil)
	sleeps := call("bash", object{"command": "false && sleep 30"})
	w.model.Play(sleeps, say("Refused."), sleeps)
	assert.Contains(t, results(w.rpc(archimedes).prompt("Go"))[0], "Call wait")
	assert.Contains(t, results(w.rpc(archimedes, "--exclude-tools", "wait").prompt("Go"))[0], "Exit code 1")
}
