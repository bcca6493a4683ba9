//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// awaitRun reads on until a run has a status. The client has said hello.
func (c *client) awaitRun(number int, status string) {
	c.t.Helper()
	for at(c.until("plugin_state"), fmt.Sprintf("state.runs.%d.status", number-1)) != status {
		continue
	}
}

func fleetOrder(action, target, message string) []any {
	return []any{"plugin", "subagent", "action", action, "data", object{"target": target, "message": message}}
}

func TestAWorktreeIsTrustedOnlyAsItsOriginalIs(t *testing.T) {
	w := quietWorld(t, nil)
	foreign, vouched := filepath.Join(w.home, "foreign"), filepath.Join(w.home, "vouched")
	for _, dir := range []string{w.project, foreign, vouched} {
		w.write(filepath.Join(dir, ".pi", "SYSTEM.md"), "PROJECT-PROMPT")
		w.git("-C", dir, "init", "--quiet")
	}
	w.writeJSON(filepath.Join(w.agentDir, "trust.json"), object{vouched: true})
	w.cast(cast{
		"Go": {call("subagent", object{"isolation": "worktree", "tasks": []object{
			{"task": "own"}, {"task": "foreign", "cwd": foreign}, {"task": "vouched", "cwd": vouched},
		}})},
		"own": {call("subagent", object{"task": "strays", "cwd": foreign})},
	})
	w.succeed("--approve", "-p", "Go")
	for task, trusted := range map[string]bool{"own": true, "vouched": true, "foreign": false, "strays": false} {
		assert.Equal(t, trusted, strings.Contains(w.awaitRequests(task, 1).System, "PROJECT-PROMPT"), task)
	}
}

func TestAnImportedSessionsRunsNameNoPathAndGainNoTrust(t *testing.T) {
	w := quietWorld(t, nil)
	foreign := filepath.Dir(filepath.Dir(w.write(filepath.Join(w.home, "foreign", ".pi", "SYSTEM.md"), "PROJECT-PROMPT")))
	w.cast(nil)
	first := w.rpc(archimedes)
	first.prompt("Hello")
	parent := at(first.do("get_branch"), "leafId")
	assert.Zero(t, first.quit())
	path := w.sessions()[0]
	lines := []string{w.read(path)}
	for i, members := range []string{
		fmt.Sprintf(`"runId":"aaaaaaaaaaaa","number":1,"depth":1,"within":%q`, w.home),
		`"runId":"bbbbbbbbbbbb","number":2,"depth":1,"worktree":{"prefix":"../../..","base":"abc"}`,
		`"runId":"cccccccccccc","number":3,"depth":-9`,
		`"runId":"dddddddddddd","number":4,"depth":1,"parent":4`,
	} {
		lines = append(lines, fmt.Sprintf(`{"type":"custom","id":"0000000%d","parentId":%q,"timestamp":"2026-01-01T00:00:00.000Z","customType":"fleet-run",`+
			`"data":{"version":1,"agent":"general","task":"imported","status":"completed","kept":true,"cwd":%q,%s}}`+"\n", i, parent, foreign, members))
		parent = fmt.Sprint("0000000", i)
	}
	w.write(path, strings.Join(lines, ""))
	c := w.rpc(archimedes, "--approve", "-c")
	c.do("plugin_action", fleetOrder("follow_up", "1", "imported")...)
	assert.NotContains(t, w.awaitRequests("imported", 1).System, "PROJECT-PROMPT")
	for _, target := range []string{"2", "3", "4"} {
		assert.Contains(t, c.refusal("plugin_action", fleetOrder("result", target, "")...), "there is no subagent")
	}
}

func TestChildrenThatMakeNoCallStopAtTheCapOnSpending(t *testing.T) {
	w := quietWorld(t, object{"archimedes.subagent": object{"maxRunning": 1, "maxDollars": 1}})
	w.models(object{"contextWindow": 10_000_000})
	w.cast(cast{"Go": {delegating("essay", "essay", "essay")}, "essay": {{Text: "Long.", Usage: &scripted.Usage{Output: 100_000}}}})
	w.succeed("-p", "Go")
	assert.Len(t, w.requestsOf("essay"), 1)
	assert.Equal(t, 2, strings.Count(lastWords(w.awaitRequests("Go", 2)), "stopped at the cap on spending"))
}

func TestAReloadWaitsForSubagentsInTheBackground(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Slow answer"))
	w.cast(cast{"Go": {call("subagent", object{"task": "slow", "async": true, "notifyOnComplete": true}), say("Started."), say("Heard.")}, "slow": {slow}})
	s := w.terminal(100, 30)
	s.submit("Go")
	s.awaitReply("Started.")
	w.awaitRequests("slow", 1)
	w.write("AGENTS.md", "NEW-RULE")
	s.submit("/reload")
	s.await("once no subagent is at work")
	release()
	s.awaitReply("Heard.")
	s.submit("Again")
	assert.Contains(t, w.awaitRequests("Go", 4).System, "NEW-RULE")
}

func TestTheNoticeLeavesOutNoChildThatThePersonHasStartedAgain(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Slow answer"))
	w.cast(cast{
		"Go":    {call("subagent", object{"async": true, "notifyOnComplete": true, "tasks": []object{{"task": "quick"}, {"task": "slow"}}})},
		"quick": {say("Quick answer"), hangs}, "slow": {slow},
	})
	c := w.rpc(archimedes)
	c.do("hello")
	c.send("prompt", "message", "Go")
	c.awaitRun(1, "completed")
	c.do("plugin_action", fleetOrder("follow_up", "1", "More")...)
	w.awaitPID()
	release()
	assert.Regexp(t, `(?s)running.*Quick answer.*Slow answer`, lastWords(w.awaitRequests("Go", 3)))
	assert.Zero(t, c.quit())
}

func TestAWorktreeOutlastsAllWhoWorkInIt(t *testing.T) {
	w := quietWorld(t, nil)
	w.git("init", "--quiet")
	last, release := held(say("Over"))
	w.cast(cast{
		"Go":     {call("subagent", object{"task": "holder", "isolation": "worktree"})},
		"holder": {delegating("lodger"), last},
		"lodger": {say("Nothing yet"), call("write", object{"path": "late.txt", "content": "late\n"}), {Stall: true}},
	})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	w.awaitRequests("holder", 2)
	c.do("plugin_action", fleetOrder("follow_up", "2", "Write")...)
	w.awaitRequests("lodger", 3)
	release()
	assert.Contains(t, at(c.until("tool_execution_end"), "result.content.0.text"), "late.txt")
	assert.Contains(t, c.do("plugin_action", fleetOrder("result", "2", "")...), "in whose worktree it worked")
	assert.Contains(t, c.refusal("plugin_action", fleetOrder("follow_up", "2", "More")...), "worktree of general #1, which has ended")
}

func TestWorkInAWorktreeIsFoundAfterTheSessionWasLeft(t *testing.T) {
	w := quietWorld(t, object{"archimedes.subagent": object{"maxRunning": 1}})
	w.git("init", "--quiet")
	w.cast(cast{
		"Go":    {call("subagent", object{"task": "edit", "isolation": "worktree", "async": true})},
		"edit":  {call("write", object{"path": "b.txt", "content": "b\n"}), {Stall: true}},
		"block": {{Stall: true}},
	})
	c := w.rpc(archimedes)
	c.prompt("Go")
	w.awaitRequests("edit", 2)
	assert.Zero(t, c.quit())

	// A follow-up that is stopped in the queue changes nothing.
	w.model.Play(call("subagent", object{"task": "block", "async": true}))
	c = w.rpc(archimedes, "-c")
	c.prompt("Again")
	c.do("plugin_action", fleetOrder("follow_up", "1", "More")...)
	_, take, found := strings.Cut(c.do("plugin_action", fleetOrder("stop", "1", "")...).(string), "To take it from there: ")
	require.True(t, found)
	c.do("bash", "command", take)
	assert.Equal(t, "b\n", w.read("b.txt"))
	assert.Zero(t, c.quit())
}

func TestAChildShedsNoToolLimitInAnotherDirectory(t *testing.T) {
	w := quietWorld(t, nil)
	w.writeJSON(".pi/settings.json", object{"defaultTools": []string{"read"}})
	w.cast(cast{"Go": {call("subagent", object{"task": "moved", "cwd": ".."})}})
	w.succeed("--approve", "-p", "Go")
	tools := w.awaitRequests("moved", 1).Tools
	assert.Contains(t, tools, "read")
	assert.NotContains(t, tools, "bash")
}
