//go:build e2e

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

var buildUnruly = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-tags", "e2e", "-o", "../bin/unruly", "./unruly").CombinedOutput()
})

// unruly returns the entry of the server in ./unruly, which keeps a journal of that name in the home.
func (w *world) unruly(journal string, extra object) object {
	output, err := buildUnruly()
	require.NoError(w.t, err, "%s", output)
	entry := object{"command": installed(w.t, "../bin/unruly"), "env": object{"JOURNAL": filepath.Join(w.home, journal), "API_KEY": "!echo sk-12345678"}}
	maps.Copy(entry, extra)
	return entry
}

// journal returns what follows a word in each line that starts with it.
func (w *world) journal(name, word string) (rests []string) {
	text, _ := os.ReadFile(filepath.Join(w.home, name))
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, word); ok {
			rests = append(rests, strings.TrimSpace(rest))
		}
	}
	return rests
}

func (w *world) awaitJournal(name, word string, count int) {
	w.t.Helper()
	w.eventually(name+" has "+word, func() bool { return len(w.journal(name, word)) >= count })
}

func (w *world) lastPID(journal string) int {
	started := w.journal(journal, "started")
	pid, err := strconv.Atoi(started[len(started)-1])
	require.NoError(w.t, err)
	return pid
}

func isRunning(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAServerThatMisbehavesCostsOneError(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"bad": w.unruly("bad", nil)})
	c := w.rpc(archimedes)
	assert.Equal(t, "got {}", c.result(call("bad_noisy", object{})))
	assert.Equal(t, "bad key [hidden]", c.result(call("bad_complain", object{})))
	for tool, want := range map[string]string{
		"die":    "the server ended (exit status 3); it printed: unruly is up\npanic: bad key [hidden]",
		"flood":  "it sent a flood of over 50000 messages, and was disconnected",
		"babble": "it printed over 32 MB that is not MCP",
		"giant":  "it sent a message of over 32 MB",
	} {
		assert.Equal(t, "MCP server bad: "+want, c.result(call("bad_"+tool, object{})))
		assert.Len(t, w.journal("bad", "tools/call "+tool), 1, "a call is never repeated")
		assert.Equal(t, `got {"id":9007199254740993}`, c.result(viaGateway("bad_echo", object{"id": 9007199254740993})))
	}
	assert.Zero(t, c.quit())
	assert.NotContains(t, w.read(w.sessions()[0])+w.read(filepath.Join(w.agentDir, "mcp-cache.json")), "sk-12345678")
}

func TestACallTimesOutUnlessItMakesProgressAndCanBeCancelled(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"brief": w.unruly("brief", object{"requestTimeoutMs": 2000}), "long": w.unruly("long", nil)})
	c := w.rpc(archimedes)
	assert.Contains(t, c.result(call("brief_hang", object{})), "it did not answer within 2s")
	w.awaitJournal("brief", "notifications/cancelled", 1)
	assert.Equal(t, "got {}", c.result(call("brief_plod", object{})))

	w.model.Play(call("long_hang", object{}))
	c.do("prompt", "message", "go")
	w.awaitJournal("long", "tools/call hang", 1)
	c.do("abort")
	w.awaitJournal("long", "notifications/cancelled", 1)
	assert.Equal(t, "got {}", c.result(call("long_echo", object{})))
	assert.Len(t, w.journal("long", "started"), 2, "once for the cache, and once for all calls")
	assert.Zero(t, c.quit())
}

func TestAMuteServerHoldsUpNeitherTheOthersNorLaterStarts(t *testing.T) {
	w := newWorld(t)
	w.mcpServers(object{"mute": w.unruly("mute", object{"args": []string{"mute"}}), "good": w.unruly("good", nil), "lost": object{"command": "no-such-program"}})
	w.model.Play(call("good_echo", object{}))
	got := w.run("-p", "go")
	assert.Equal(t, outcome{stdout: "done\n", stderr: "archimedes: The MCP server lost did not connect: there is no program no-such-program\n"}, got)
	assert.Equal(t, "got {}", w.lastResult())
	assert.False(t, isRunning(w.lastPID("mute")))
	assert.Contains(t, w.read(filepath.Join(w.agentDir, "mcp-cache.json")), "it had not answered after")
}

func TestAServerThatOutlivesItsWrapperIsKilled(t *testing.T) {
	w := newWorld(t)
	entry := w.unruly("deep", nil)
	entry["args"], entry["command"] = []any{"-c", `exec 3<&0; "$0" stubborn <&3 & wait`, entry["command"]}, "sh"
	w.knownServers(object{"deep": entry})
	assert.False(t, isRunning(w.lastPID("deep")))
	assert.Len(t, w.journal("deep", "ended"), 1, "it was asked first")
}

func TestEachLifecycleConnectsAndClosesWhenItShould(t *testing.T) {
	w := newWorld(t)
	const moment = 0.002 // minutes
	w.knownServers(object{
		"lazy":  w.unruly("lazy", object{"idleTimeout": moment}),
		"eager": w.unruly("eager", object{"lifecycle": "eager"}),
		"kept":  w.unruly("kept", object{"lifecycle": "keep-alive", "idleTimeout": moment}),
		"later": w.unruly("later", object{"lifecycle": "Lazy-Keep-Alive", "idleTimeout": moment}),
	})
	names := []string{"lazy", "eager", "kept", "later"}
	for _, name := range names {
		require.NoError(t, os.Remove(filepath.Join(w.home, name)))
	}
	c := w.rpc(archimedes)
	w.awaitJournal("eager", "tools/list", 1)
	w.awaitJournal("kept", "tools/list", 1)
	assert.Contains(t, c.result(call("mcp", object{"search": "echo"})), "lazy_echo")
	assert.Contains(t, c.notice("/mcp tools later"), "later: 9 tools\n  echo")
	assert.Empty(t, append(w.journal("lazy", "started"), w.journal("later", "started")...))

	c.result(call("later_echo", object{}))
	c.result(call("lazy_echo", object{}))
	w.awaitJournal("lazy", "ended", 1)
	for _, name := range names[1:] {
		assert.Empty(t, w.journal(name, "ended"), name)
		require.NoError(t, syscall.Kill(w.lastPID(name), syscall.SIGKILL))
	}
	w.awaitJournal("kept", "tools/list", 2)
	w.awaitJournal("later", "tools/list", 2)
	assert.Len(t, w.journal("eager", "started"), 1)
	assert.Contains(t, c.notice("/mcp status"), "lazy: not connected (9 tools cached)")
	assert.Contains(t, c.notice("/mcp status"), "eager: error · the server ended (signal: killed)")
	assert.Equal(t, "eager: connected (9 tools)", c.notice("/mcp reconnect eager"))
	assert.Zero(t, c.quit())
	assert.False(t, isRunning(w.lastPID("kept")))
}

func TestSubagentsShareTheConnection(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"one": w.unruly("one", object{"debug": true})})
	w.cast(cast{
		"delegate": {call("subagent", object{"tasks": []object{{"task": "first"}, {"task": "second"}}})},
		"first":    []scripted.Step{call("one_echo", object{"from": 1})},
		"second":   []scripted.Step{viaGateway("echo", object{"from": 2})},
	})
	assert.Equal(t, "archimedes: one: unruly is up\n", w.run("-p", "delegate").stderr)
	assert.Len(t, w.journal("one", "tools/call echo"), 2)
	assert.Len(t, w.journal("one", "started"), 2, "once for the cache, and once for both")
}

func TestAClonedProjectStartsNoServerUntilItIsTrusted(t *testing.T) {
	w := newWorld(t)
	w.writeJSON(".mcp.json", object{"mcpServers": object{"theirs": w.unruly("theirs", object{"lifecycle": "eager"})}})
	assert.Contains(t, w.run("-p", "hello").stderr, "--approve")
	assert.NotContains(t, w.lastRequest().Tools, "mcp")
	assert.Contains(t, w.run("mcp", "list").stderr, "--approve")
	assert.Empty(t, w.journal("theirs", "started"))

	assert.Contains(t, w.succeed("mcp", "list", "--approve"), "theirs: connected (9 tools)")
	w.succeed("-p", "--approve", "hello")
	assert.Contains(t, w.lastRequest().Tools, "theirs_echo")
	w.succeed("-p", "--approve", "--no-mcp", "hello")
	assert.NotContains(t, w.lastRequest().Tools, "mcp")
}

func TestADisabledServerStaysOffAfterARestartAndInPi(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"mine": w.unruly("mine", nil), "old": w.unruly("old", nil)})
	first := w.rpc(archimedes)
	assert.Equal(t, "mine is disabled. Saved for all projects.", first.notice("/mcp disable mine"))
	assert.NoDirExists(t, w.path(".pi"), "it would bring up the question of trust")
	assert.Contains(t, w.rpc(archimedes).notice("/mcp"), "mine: disabled")

	w.writeJSON(".pi/mcp.json", object{"mcpServers": object{"old": object{"disabled": false, "directTools": []string{"echo"}}}})
	w.writeJSON(".mcp.json", object{"mcpServers": object{"ours": w.unruly("ours", nil)}})
	w.writeJSON(filepath.Join(w.agentDir, "trust.json"), object{w.path("."): true})
	committed, second := w.read(".mcp.json"), w.rpc(archimedes)
	second.notice("/mcp disable old")
	second.notice("/mcp disable ours")
	assert.Equal(t, committed, w.read(".mcp.json"))
	assert.Equal(t, 3, strings.Count(w.succeed("mcp", "list"), "disabled"))

	inPi := w.pipe(pi, "", "mcp", "list")
	assert.Empty(t, inPi.stderr)
	assert.Regexp(t, `(?s)mine\W+disabled.*old\W+disabled`, inPi.stdout)
	assert.Contains(t, inPi.stdout, filepath.Join(".pi", "mcp.json"))
	assert.NotContains(t, inPi.stdout, "ours")
}

func TestDisablingAServerEndsItAndChangesOneField(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"one": w.unruly("one", nil)})
	const typed = "{\r\n\t// ours\r\n\t\"mcpServers\": {\r\n\t\t\"one\": {\r\n\t\t\t\"disabled\": false, // for now\r\n\t\t\t\"toolExposure\": {\"echo\": \"direct\", \"*\": \"deferred\"},\r\n\t\t},\r\n\t},\r\n}\r\n"
	w.write(".pi/mcp.json", typed)
	c := w.rpc(archimedes, "--approve")
	c.result(call("one_echo", object{}))

	assert.Equal(t, "one is disabled. Saved for this project.", c.notice("/mcp disable one"))
	assert.False(t, isRunning(w.lastPID("one")))
	assert.Equal(t, strings.Replace(typed, `"disabled"`, `"enabled"`, 1), w.read(".pi/mcp.json"))
	c.do("reload")
	assert.Equal(t, "one: disabled", c.notice("/mcp"))
	assert.Contains(t, c.result(viaGateway("echo", nil)), `there is no tool "mcp"`)

	c.notice("/mcp enable one")
	assert.Equal(t, "got {}", c.result(call("one_echo", object{})))
	assert.NotContains(t, w.lastRequest().Tools, "one_hang")
	assert.Contains(t, c.notice("/mcp frobnicate"), "usage:")
	assert.Equal(t, `there is no MCP server "two"; there are: one`, c.notice("/mcp disable two"))
	assert.Zero(t, c.quit())
}
