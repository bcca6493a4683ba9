//go:build e2e

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

const everythingPath = "../.tools/mcp/node_modules/.bin/mcp-server-everything"

// everything is the entry of the reference server, over stdio.
func everything(t testing.TB) object {
	return object{"command": installed(t, everythingPath), "args": []string{"stdio"}}
}

func (w *world) mcpServers(entries object) {
	w.writeJSON(filepath.Join(w.agentDir, "mcp.json"), object{"mcpServers": entries})
}

// knownServers also fills the cache, so that the first request has their tools however busy the machine is.
func (w *world) knownServers(entries object) {
	w.mcpServers(entries)
	w.succeed("mcp", "list")
}

// isolated runs the calling test again where the only network is loopback, for servers that listen on every interface.
// It reports whether this is that run.
func isolated(t *testing.T) bool {
	if os.Getenv("E2E_ISOLATED") == t.Name() {
		return true
	}
	t.Parallel()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), "testdata/loopback-only.sh", self, "-test.v", "-test.timeout=10m", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "E2E_ISOLATED="+t.Name()), time.Second
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

// listenEverything starts the reference server on a port, and returns a function that stops it.
func (w *world) listenEverything(transport string, port int) (stop func()) {
	cmd := w.command(everythingPath, transport)
	cmd.Env = append([]string{"PORT=" + strconv.Itoa(port)}, w.env...)
	require.NoError(w.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	w.t.Cleanup(stop)
	w.eventually("the server listens", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && conn.Close() == nil
	})
	return stop
}

func (w *world) eventually(what string, holds func() bool) {
	w.t.Helper()
	require.Eventually(w.t, holds, patience, 10*time.Millisecond, what)
}

func viaGateway(tool string, args any) scripted.Step {
	return call("mcp", object{"tool": tool, "args": args})
}

// result has the model make one call, and returns what it is told.
func (c *client) result(step scripted.Step) string {
	c.t.Helper()
	c.model.Play(step)
	c.prompt("go")
	return c.lastResult()
}

// notice runs a command, and returns the last thing that it said.
func (c *client) notice(command string) (text string) {
	c.t.Helper()
	start := len(c.seen)
	c.do("prompt", "message", command)
	for _, record := range c.seen[start:] {
		if record["method"] == "notify" {
			text = record["message"].(string)
		}
	}
	return text
}

func TestTheReferenceServerWorksOverEveryTransport(t *testing.T) {
	if !isolated(t) {
		return
	}
	for transport, entry := range map[string]object{
		"stdio": everything(t), "streamableHttp": {"url": "http://127.0.0.1:3001/mcp"}, "sse": {"url": "http://127.0.0.1:3002/sse"},
	} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			if port := map[string]int{"streamableHttp": 3001, "sse": 3002}[transport]; port != 0 {
				w.listenEverything(transport, port)
			}
			w.knownServers(object{"all": entry})
			c := w.rpc(archimedes)

			assert.Equal(t, "The sum of 2 and 40 is 42.", c.result(call("all_get-sum", object{"a": 2, "b": 40})))
			assert.Contains(t, string(w.lastRequest().Body), `"description":"First number"`, "the server's own schema is declared")
			assert.Equal(t, "Echo: ñ\n\"x\"", c.result(viaGateway("echo", `{"message": "ñ\n\"x\""}`)))
			assert.Equal(t, "Echo: as in Pi", c.result(call("mcp__all__echo", object{"message": "as in Pi"})))
			assert.Contains(t, c.result(call("all_get-sum", object{"a": "two"})), "Invalid")
			assert.Equal(t, 1, strings.Count(c.result(call("all_get-structured-content", object{"location": "Chicago"})), "temperature"))

			c.result(call("all_get-tiny-image", object{}))
			assert.Contains(t, string(w.lastRequest().Body), "data:image/png;base64,")

			start := len(c.seen)
			assert.Contains(t, c.result(call("all_trigger-long-running-operation", object{"duration": 0.6, "steps": 3})), "completed")
			assert.Contains(t, each(ofType(c.seen[start:], "tool_execution_update"), "partialResult.content.0.text"), "1 of 3")

			assert.Contains(t, c.result(viaGateway("get-roots-list", nil)), "file://"+w.project)
			uri := regexp.MustCompile(`demo://\S+\.md`).FindString(c.result(call("mcp", object{"resources": "all"})))
			assert.Contains(t, c.result(call("mcp", object{"read": uri, "server": "all"})), "Everything Server")

			assert.Contains(t, each(at(c.do("get_commands"), "commands"), "name"), "all:args-prompt")
			c.prompt(`/all:args-prompt "New York" state=NY`)
			assert.Contains(t, string(w.lastRequest().Body), "New York, NY")
			assert.Regexp(t, `^all: connected \(\d+ tools\)$`, c.notice("/mcp"))
			assert.Zero(t, c.quit())
		})
	}
}

func TestARestartedServerGetsANewSession(t *testing.T) {
	if !isolated(t) {
		return
	}
	w := newWorld(t)
	stop := w.listenEverything("streamableHttp", 3001)
	w.knownServers(object{"all": object{"url": "http://127.0.0.1:3001/mcp?key=hunter2hunter2"}})
	c := w.rpc(archimedes)
	assert.Equal(t, "Echo: one", c.result(call("all_echo", object{"message": "one"})))
	stop()
	down := c.result(call("all_echo", object{"message": "two"}))
	assert.Contains(t, down, "MCP server all: ")
	assert.NotContains(t, down, "hunter2")
	w.listenEverything("streamableHttp", 3001)
	assert.Equal(t, "Echo: three", c.result(call("all_echo", object{"message": "three"})))
}

func TestAServersQuestionIsAForm(t *testing.T) {
	w := quietWorld(t, nil)
	w.knownServers(object{"all": everything(t)})
	w.model.Play(call("all_trigger-elicitation-request", object{}))
	s := w.terminal(100, 26, "Ask me")
	s.awaitQuestion("The MCP server all asks")
	s.typeText("Ada")
	s.await("Ada")
	s.snapshot("mcp-elicitation")
	s.press("escape")
	s.awaitReply("done")
	assert.Contains(t, w.lastResult(), "cancel")
}

func TestAServersPromptIsASlashCommand(t *testing.T) {
	w := quietWorld(t, nil)
	w.mcpServers(object{"all": everything(t)})
	s := w.terminal(100, 26)
	s.submit("/mcp reconnect")
	s.await("all: connected")
	s.typeText("/all:args")
	s.await("city [state]")
	s.press("tab", "enter")
	s.awaitQuestion("Name of the city")
	s.submit("Syracuse")
	s.awaitReply("done")
	assert.Contains(t, string(w.lastRequest().Body), "Syracuse")
	s.quit()

	assert.Equal(t, "done\n", w.succeed("-p", "/all:args-prompt Rome"))
	assert.Contains(t, string(w.lastRequest().Body), "Rome")
	assert.Contains(t, w.run("-p", "/all:args-prompt").stderr, "usage: /all:args-prompt city [state]")
}
