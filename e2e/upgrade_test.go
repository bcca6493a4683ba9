//go:build e2e

package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// firstRelease is the commit of 0.1.0, whose stored data every later release must open.
const firstRelease = "2458181"

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	slow(t)
	w, source := quietWorld(t, nil), t.TempDir()
	mustRun(t, "..", "bash", "-o", "pipefail", "-c", "git archive "+firstRelease+" | tar -x -C "+source)
	mustRun(t, source, "make", "binary")
	old := program(source + "/bin/archimedes")

	server, requests := w.webServer(true), new(atomic.Int32)
	server.offer(mcp.Tool{Name: "look_up", Description: "Finds a record."}, nil)
	server.intercept(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false })
	w.mcpServers(object{"shop": object{"url": server.url}})
	require.Zero(t, w.pipe(old, "", "mcp", "list").code)

	mustRun(t, w.project, "git", "init", "-q") // that release recorded a command's changes only in a repository
	w.write("a.txt", "first\n")
	w.write("b.txt", "first\n")
	w.cast(cast{
		"Work": {todos("completed", "Edit", "in_progress", "Check"), replacing("a.txt", "first", "second"), delegating("Help"), say("Worked.")},
		"Help": {running("echo second >b.txt"), say("Helped.")},
	})
	c := w.rpc(old)
	c.prompt("Work")
	c.slash("/plan", 0)
	messages, state := c.do("get_messages"), c.do("get_state")
	cost := at(c.do("get_session_stats"), "cost")
	require.Zero(t, c.quit())

	studio := w.serve(w.command(old, "studio", "--stdio"))
	for method, params := range map[string]object{
		"preferences.save": {"key": "chatFontSize", "value": 17},
		"chats.draft":      {"chat": at(state, "sessionId"), "text": "half a thought"},
	} {
		studio.begin(method, params)
		studio.returned()
	}
	studio.quit()

	requests.Store(0)
	c = w.rpc(archimedes, "-c")
	assert.Equal(t, messages, c.do("get_messages"))
	assert.Equal(t, cost, at(c.do("get_session_stats"), "cost"))
	assert.Contains(t, c.result(call("manage_todo_list", object{"operation": "read"})), "Check")
	assert.Contains(t, c.result(writing("c.txt")), "plan mode is on")
	assert.Contains(t, c.result(call("mcp", object{"search": "record"})), "shop_look_up")
	assert.Zero(t, requests.Load(), "the tools come from the cache")
	c.slash("/plan", 0)

	assert.Contains(t, c.result(directing("result", "1")), "Helped.")
	c.result(directing("follow_up", "1", "message", "Again"))
	assert.Equal(t, []string{"Help", "Again"}, prompts(w.awaitRequests("Help", 3)))
	assert.Len(t, w.toldTo("Help"), 1)
	c.result(directing("result", "1", "wait", true))

	c.slash("/rewind-revert", overwrite)
	assert.Equal(t, "first\nfirst\n", w.read("a.txt")+w.read("b.txt"))
	assert.Zero(t, c.quit())
	assert.Empty(t, c.stderr.String())

	studio = w.studio()
	studio.begin("preferences.about", nil)
	assert.EqualValues(t, 17, at(studio.returned(), "values.chatFontSize"))
	studio.begin("chats.watch", object{"chat": at(state, "sessionId")})
	first, err := studio.stdout.ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, first, "half a thought")
}
