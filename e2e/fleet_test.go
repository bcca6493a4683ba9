//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// cast has the replies of each agent, under its first prompt. Past its last, an agent says "done".
type cast map[string][]scripted.Step

func (w *world) cast(parts cast) {
	w.model.Respond(func(request scripted.Request) scripted.Step {
		played := len(slices.DeleteFunc(slices.Clone(request.Messages), func(m scripted.Message) bool { return m.Role != "assistant" }))
		if steps := parts[prompts(request)[0]]; played < len(steps) {
			return steps[played]
		}
		return say("done")
	})
}

// requestsOf returns those of the agent with that first prompt.
func (w *world) requestsOf(prompt string) []scripted.Request {
	return slices.DeleteFunc(w.model.Requests(), func(r scripted.Request) bool { return prompts(r)[0] != prompt })
}

func (w *world) awaitRequests(prompt string, count int) scripted.Request {
	w.t.Helper()
	require.Eventually(w.t, func() bool { return len(w.requestsOf(prompt)) >= count }, patience, time.Millisecond)
	return w.requestsOf(prompt)[count-1]
}

func lastWords(request scripted.Request) string {
	return request.Messages[len(request.Messages)-1].Text
}

func delegating(tasks ...string) scripted.Step {
	var list []object
	for _, task := range tasks {
		list = append(list, object{"task": task})
	}
	return call("subagent", object{"tasks": list})
}

func directing(action, target string, members ...any) scripted.Step {
	args := object{"action": action, "target": target}
	for i := 0; i < len(members); i += 2 {
		args[members[i].(string)] = members[i+1]
	}
	return call("subagent_fleet", args)
}

var hangs = call("bash", object{"command": "echo $$ >pid; exec tail -f /dev/null"})

func (w *world) castTheFleet() {
	w.cast(cast{
		"Ship the parser": {todos("in_progress", "Delegate", "pending", "Merge"), delegating("Write the lexer", "Write the docs", "Run the fuzzer"), say("Shipped.")},
		"Write the lexer": {todos("completed", "Tokens", "in_progress", "Strings"), call("bash", object{"command": untilGo}), say("The lexer reads **raw** strings.")},
		"Write the docs":  {todos("in_progress", "Outline"), delegating("Pick a format"), say("The docs are in Markdown.")},
		"Pick a format":   {call("bash", object{"command": "until [ -e ask ]; do sleep 0.01; done"}), asking(object{"question": "Which format?", "options": []string{"Markdown", "HTML"}}), say("Markdown.")},
		"Run the fuzzer":  {{Text: "Fuzzing now.", Calls: hangs.Calls}},
	})
}

func TestTheFleetAllTogether(t *testing.T) {
	w := quietWorld(t, nil)
	w.castTheFleet()
	s := w.terminal(100, 44)
	w.model.Charge(scripted.Usage{Input: 10_000}) // 3 cents
	s.submit("Ship the parser")
	s.mask(`(?m)· [ \d]\ds( │)?$`, "·  0s$1")
	s.mask(`run [a-z2-7]{12}`, "run aaaaaaaaaaaa")
	s.mask(`1 \+ \d+`, "1 + pid")
	s.await("Todos 0/2", "general #1 1/2", "general #2 0/1", "└ ◉ general #4  ○ bash", "$0.24")
	s.snapshot("fleet-working")

	w.write("ask", "")
	s.awaitQuestion("Which format?")
	s.await("for the agent general #2/general #4")
	s.press("enter")
	s.await("The docs are in Markdown.")

	s.press("ctrl+alt+f")
	s.await("2 running · 2 completed")
	s.press("s")
	s.typeText("Mind raw strings")
	s.await("Steer #1 › Mind raw strings")
	s.snapshot("fleet-panel")
	s.press("enter")
	s.await("✓ Sent to general #1, which reads it at its next step.")
	s.press("up", "i")
	s.await("▎ Run the fuzzer", "Fuzzing now.")
	s.until("the call's time", func() bool { return clockMask.pattern.MatchString(s.text()) })
	s.press("x")
	s.await("The command was aborted")
	s.await("■ general #3")
	s.snapshot("fleet-inspector")
	s.press("escape", "escape")
	s.awaitGone("esc close")

	w.write("go", "")
	s.awaitReply("Shipped.")
	assert.Equal(t, "Mind raw strings", lastWords(w.awaitRequests("Write the lexer", 3)))
	require.Len(t, w.model.Requests(), 13)
	s.await("$0.39", "2 completed · 1 stopped · 100k tokens · $0.30")
	s.awaitGone("general #1 1/2")
	s.snapshot("fleet-done")
	s.quit()

	s = w.terminal(100, 44, "-c")
	w.model.Charge(scripted.Usage{Input: 10_000})
	s.await("$0.39")
	s.submit("/fleet-inspect 4")
	s.await("▎ Pick a format", "› Markdown")
	s.press("f")
	s.submit("Why?")
	s.await("▎ Why?", "done")
	assert.NotContains(t, s.text(), "$0.", "the inspector has the footer's place too")
	s.press("escape")
	s.await("$0.42")
}

func TestAnInspectorThatOpensDuringACallShowsItsOutputSoFar(t *testing.T) {
	w := quietWorld(t, nil)
	w.cast(cast{
		"Delegate": {delegating("Count")},
		"Count":    {call("bash", object{"command": "echo $((6 * 7)) so far; " + untilGo})},
	})
	s := w.terminal(100, 30)
	s.submit("Delegate")
	s.await("general #1")
	for range 2 { // the second time, the output surely came before
		s.submit("/fleet-inspect 1")
		s.await("42 so far")
		s.press("escape")
		s.awaitGone("42 so far")
	}
}

func TestAgentFilesChooseThePromptToolsAndModel(t *testing.T) {
	w := quietWorld(t, nil)
	w.write(filepath.Join(w.agentDir, "agents", "a.md"), "\ufeff---\r\nName: scout\r\ndescription: Looks\r\ntools:\r\n  - Read\r\n  - grep\r\nsystemPrompt: replace\r\n---\r\nONLY-THIS")
	w.write(filepath.Join(w.agentDir, "agents.local.json"), `{"scout": {"model": "messages/other"}} // mine`)
	w.write(".pi/agents/p.md", "---\nname: local\ndescription: The project's\n---\nPROJECT-BODY")
	w.cast(cast{"Go": {
		call("subagent", object{"agent": "local", "task": "x"}), call("subagent", object{"task": "x", "model": "completions/nope"}),
		call("subagent", object{"agent": "Scout", "task": "/permission full"}),
	}, "Trusted": {call("subagent", object{"agent": "local", "task": "Mine", "cwd": "."})}})
	told := results(w.rpc(archimedes).prompt("Go"))
	assert.Contains(t, told[0], "The agents are: explore, general, scout")
	assert.Contains(t, told[1], "The models are: completions/m")
	child := w.awaitRequests("/permission full", 1)
	assert.Equal(t, "other", child.Model)
	assert.Equal(t, []string{"read", "grep"}, child.Tools)
	assert.True(t, strings.HasPrefix(child.System, "ONLY-THIS"))

	w.rpc(archimedes, "--approve").prompt("Trusted")
	child = w.awaitRequests("Mine", 1)
	assert.Contains(t, child.System, "PROJECT-BODY")
	assert.False(t, strings.HasPrefix(child.System, "PROJECT-BODY"))
	assert.NotContains(t, child.Tools, "sudo_exec")
}

func TestAsyncResultsAreFetchedOrDeliveredTogether(t *testing.T) {
	w := quietWorld(t, nil)
	slow, release := held(say("Slow answer"))
	w.cast(cast{
		"Go": {
			call("subagent", object{"task": "fetched", "async": true}), directing("result", "1", "wait", true),
			call("subagent", object{"async": true, "notifyOnComplete": true, "tasks": []object{{"task": "slow"}, {"task": "failing"}}}),
		},
		"fetched": {say("Fetched answer")}, "slow": {slow}, "failing": {{Status: http.StatusBadRequest, Body: "No such thing"}},
	})
	c := w.rpc(archimedes, "--no-extensions", "-e", "builtin:subagent")
	assert.Contains(t, results(c.prompt("Go"))[1], "Fetched answer")
	release()
	c.until("agent_settled")
	assert.Regexp(t, `(?s)^\[general #2.*completed.*Slow answer\n\n\[general #3.*failed.*No such thing`, lastWords(w.awaitRequests("Go", 5)))
	assert.Zero(t, c.quit())
	assert.Len(t, w.requestsOf("Go"), 5)
}

func TestAChildOutlivesItsTurnForResultsThatItWillBeSent(t *testing.T) {
	w := quietWorld(t, object{"archimedes.subagent": object{"maxRunning": 1}})
	w.cast(cast{
		"Go":     {delegating("middle", "middle")},
		"middle": {call("subagent", object{"task": "leaf", "async": true, "notifyOnComplete": true}), call("wait", object{"seconds": 0}), say("Waiting."), say("Heard.")},
		"leaf":   {call("bash", object{"command": untilGo + "; echo $TMPDIR"})},
	})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	w.awaitRequests("middle", 3)
	w.write("go", "")
	assert.Contains(t, at(c.until("tool_execution_end"), "result.content.0.text"), "Heard.")
	first, second := lastWords(w.awaitRequests("leaf", 2)), lastWords(w.awaitRequests("leaf", 4))
	assert.NotEqual(t, first, second, "each has its own scratch directory")
	assert.DirExists(t, strings.TrimSpace(first))
	assert.Zero(t, c.quit())
	assert.NoDirExists(t, strings.TrimSpace(first))
}

func (w *world) awaitPID() (pid int) {
	require.Eventually(w.t, func() bool {
		text, _ := os.ReadFile(w.path("pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	}, patience, time.Millisecond)
	return pid
}

func TestAbortingTheRootEndsEveryDescendantsCommands(t *testing.T) {
	w := quietWorld(t, nil)
	w.cast(cast{"Go": {delegating("middle")}, "middle": {{Text: "So far.", Calls: delegating("leaf").Calls}}, "leaf": {hangs}})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	pid := w.awaitPID()
	c.send("abort")
	assert.Regexp(t, `(?s)stopped.*Its last words:\nSo far\.`, at(c.until("tool_execution_end"), "result.content.0.text"))
	assert.Error(t, syscall.Kill(pid, 0))
}

func TestAfterAKillAChildIsInterruptedAndGoesOn(t *testing.T) {
	w := quietWorld(t, nil)
	stalled, release := held(say("Never"))
	defer release()
	w.cast(cast{
		"Go":   {delegating("work")},
		"work": {call("bash", object{"command": "echo step one"}), stalled},
	})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	w.awaitRequests("work", 2)
	require.NoError(t, c.cmd.Process.Kill())
	c.wait()

	w.model.Play(directing("list", ""), directing("follow_up", "1", "message", "Go on"))
	w.cast(cast{"Go": {3: directing("result", "1", "wait", true)}, "work": {1: say("Finished")}})
	told := results(w.rpc(archimedes, "-c").prompt("Again"))
	assert.Contains(t, told[0], "interrupted")
	assert.Contains(t, told[2], "Finished")
	resumed := w.awaitRequests("work", 3)
	assert.Equal(t, []string{"work", "Go on"}, prompts(resumed))
	assert.Contains(t, string(resumed.Body), "step one")
}

// agree answers the next form, which must have that in its title.
func (c *client) agree(title string, confirmed bool) {
	c.t.Helper()
	form := c.until("form_opened")
	assert.Contains(c.t, at(form, "questions.0.title"), title)
	c.send("form_response", "id", form["id"], "answers", []object{{"confirmed": confirmed}})
}

func TestDepthIsCappedAndThePersonGrantsMore(t *testing.T) {
	w := quietWorld(t, object{"archimedes.subagent": object{"maxDelegationDepth": 0, "depthGrantCeiling": 1}})
	grant := func(depth int) scripted.Step {
		return call("request_depth_grant", object{"cap": depth, "reason": "Big"})
	}
	w.cast(cast{
		"Go":  {delegating("one")},
		"one": {delegating("never"), grant(2), grant(1), delegating("two")},
		"two": {call("request_depth_exception", object{"reason": "Once"}), delegating("three"), delegating("never")},
	})
	c := w.rpc(archimedes)
	c.do("hello")
	c.send("prompt", "message", "Go")
	c.agree("down to depth 1, in place of 0", true)
	c.agree("once from depth 2", true)
	c.until("agent_settled")

	fleetTools := func(request scripted.Request) []string {
		return slices.DeleteFunc(request.Tools, func(name string) bool { return name != "subagent" && !strings.HasPrefix(name, "request_") })
	}
	assert.Equal(t, []string{"subagent"}, fleetTools(w.awaitRequests("Go", 1)))
	assert.Equal(t, []string{"request_depth_grant", "request_depth_exception"}, fleetTools(w.awaitRequests("one", 1)))
	assert.Contains(t, lastWords(w.awaitRequests("one", 3)), "from 0 to 1")
	assert.Equal(t, []string{"subagent", "request_depth_grant"}, fleetTools(w.awaitRequests("one", 4)))
	assert.Equal(t, []string{"request_depth_exception"}, fleetTools(w.awaitRequests("three", 1)))
	assert.Empty(t, w.requestsOf("never"))
}

func TestAnAgentCanOnlyTightenTheDepth(t *testing.T) {
	w := quietWorld(t, object{"archimedes.subagent": object{"maxDelegationDepth": 1}})
	w.cast(cast{
		"Go":    {call("subagent", object{"task": "tight", "maxDelegationDepth": 0}), call("subagent", object{"task": "loose", "maxDelegationDepth": 9})},
		"loose": {delegating("leaf")},
	})
	w.succeed("-p", "Go")
	assert.NotContains(t, w.awaitRequests("tight", 1).Tools, "subagent")
	assert.NotContains(t, w.awaitRequests("leaf", 1).Tools, "subagent")
	assert.NotContains(t, w.awaitRequests("leaf", 1).Tools, "request_depth_exception", "nobody could grant it")
}

func TestThePersonIsAskedAtTheCapsOnNumberAndSpending(t *testing.T) {
	w := quietWorld(t, object{"archimedes.subagent": object{"maxSubagents": 1, "maxDollars": 1}})
	dear := call("bash", object{"command": "true"})
	dear.Usage = &scripted.Usage{Output: 100_000} // $1.50
	w.models(object{"contextWindow": 10_000_000})
	w.cast(cast{"Go": {delegating("a", "b"), delegating("dear", "idle")}, "dear": {dear, dear}, "idle": {hangs}})
	c := w.rpc(archimedes)
	c.do("hello")
	c.send("prompt", "message", "Go")
	c.agree("Allow 2 subagents", false)
	c.agree("Allow 2 subagents", true)
	c.agree("spent $1.5", true)
	c.agree("spent $3.0", false)
	c.until("agent_settled")
	told := results(c.seen)
	assert.Contains(t, told[0], "nothing was started")
	assert.Equal(t, 2, strings.Count(told[1], "stopped at the cap on spending"))
}

func TestOneChildsRateLimitHoldsTheOthersBack(t *testing.T) {
	w := quietWorld(t, object{"retry": object{"enabled": false, "baseDelayMs": 60_000}, "archimedes.subagent": object{"maxRunning": 2}})
	w.cast(cast{
		"Go": {call("subagent", object{"task": "limited"}), call("subagent", object{"tasks": []object{
			{"task": "same provider"}, {"task": "other provider", "model": "messages/m"},
		}})},
		"limited":        {{Status: http.StatusTooManyRequests, Body: "Slow down"}},
		"other provider": {call("bash", object{"command": "true"})},
	})
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	w.awaitRequests("other provider", 2)
	c.do("abort")
	assert.Empty(t, w.requestsOf("same provider"))
}

func TestAChildIsBoundByTheGateAndItsEditsAndWaitsAreThePersons(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("kept/a.txt", "old\n")
	w.cast(cast{"Go": {delegating("middle")}, "middle": {delegating("leaf")}, "leaf": {
		call("bash", object{"command": "rm -rf kept"}), editStep("kept/a.txt", "old", "new"), call("wait", object{"seconds": 600}),
	}})
	c := w.rpc(archimedes)
	c.do("hello")
	c.send("prompt", "message", "Go")
	form := c.until("form_opened")
	assert.Equal(t, object{"plugin": "permission", "agent": "general #1/general #2"}, form["asker"])
	c.send("form_response", "id", form["id"], "cancelled", true)
	for at(c.until("plugin_state"), "state.entries.0.agent") != "general #1/general #2" {
		continue
	}
	c.send("plugin_action", "plugin", "wait", "action", "end", "data", object{"kind": "wait", "id": 1})
	c.until("agent_settled")
	assert.Equal(t, "new\n", w.read("kept/a.txt"))
	c.do("prompt", "message", "/rewind-revert")
	assert.Equal(t, "old\n", w.read("kept/a.txt"))

	w.cast(cast{"Go": {delegating("middle")}, "middle": {delegating("planner")}, "planner": {call("write", object{"path": "kept/a.txt", "content": ""})}})
	w.succeed("--permission", "plan", "-p", "Go")
	assert.Contains(t, lastWords(w.awaitRequests("planner", 2)), "plan mode is on")
	assert.Equal(t, "old\n", w.read("kept/a.txt"))
}

func TestAWorktreeSeesUncommittedWorkAndHandsBackABranch(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("a.txt", "committed\n")
	w.git("init", "--quiet")
	w.git("add", ".")
	w.git("commit", "--quiet", "--message", "Start")
	w.write("a.txt", "uncommitted\n")
	w.cast(cast{
		"Go": {
			call("subagent", object{"isolation": "worktree", "tasks": []object{{"task": "edit"}, {"task": "look"}}}),
			directing("follow_up", "1", "message", "More"), directing("result", "1", "wait", true),
		},
		"edit": {call("write", object{"path": "b.txt", "content": "b\n"}), say("Wrote"), call("bash", object{"command": "cat b.txt >>a.txt"})},
	})
	c := w.rpc(archimedes)
	told := results(c.prompt("Go"))
	assert.Regexp(t, `(?s)b\.txt \| 1 \+.*It changed no file`, told[0])
	assert.Equal(t, "uncommitted\n", w.read("a.txt"))
	assert.NoFileExists(t, w.path("b.txt"))

	_, take, _ := strings.Cut(told[2], "To take it: ")
	take, _, _ = strings.Cut(take, "\n")
	listed := c.do("bash", "command", take+"; git worktree list | wc -l; git branch | wc -l; git status --short")
	assert.Equal(t, "1\n2\n M a.txt\n?? b.txt\n", at(listed, "output"))
	assert.Equal(t, "uncommitted\nb\n", w.read("a.txt"))
}

// BenchmarkFleet has 500 children stream at once, and times keys against the same screen when it is idle.
func BenchmarkFleet(b *testing.B) {
	const children = 500
	w := quietWorld(b, object{"archimedes.subagent": object{"maxRunning": children, "maxSubagents": children}})
	tasks := make([]string, children)
	for i := range tasks {
		tasks[i] = fmt.Sprint("Task ", i)
	}
	var streaming sync.WaitGroup
	w.model.Respond(func(request scripted.Request) scripted.Step {
		if prompts(request)[0] == "Go" {
			return delegating(tasks...)
		}
		streaming.Done()
		return scripted.Step{Text: strings.Repeat(prose, 200), Pace: 160 * time.Millisecond} // 50 tokens a second
	})
	for b.Loop() {
		streaming.Add(children)
		s := onScreen(w, archimedes)
		idle := s.medianEcho("αβγδεζηθικλμνξο")
		s.press("ctrl+u")
		s.submit("Go")
		streaming.Wait()
		busy := s.medianEcho("абвгдежзиклмноп")
		_, memory := spent(b, s.cmd.Process.Pid)
		s.kill()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(idle, "idle-echo-ms")
		b.ReportMetric(busy, "echo-ms")
		b.ReportMetric(memory, "MB")
	}
}
