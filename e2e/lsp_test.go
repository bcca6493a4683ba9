//go:build e2e

package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func toyServer(t testing.TB, manner string) object {
	command := []string{"/usr/bin/python3", installed(t, "testdata/language-server.py"), manner}
	return object{"toy": object{"command": command, "extensions": []string{"TOY"}}}
}

// toyWorld has a scripted language server, and a file with an error.
func toyWorld(t *testing.T, manner string) *world {
	w := newWorld(t)
	w.settings(object{"languageServers": toyServer(t, manner)})
	w.write("a b.toy", "\ufeffone\r\nbad\r\nthree\r\n")
	return w
}

func replacing(path, old, text string) scripted.Step {
	return call("edit", object{"path": path, "edits": []object{{"oldText": old, "newText": text}}})
}

func creating(path, text string) scripted.Step {
	return call("write", object{"path": path, "content": text})
}

// newErrors returns what each result says of them.
func newErrors(results []string) (told []string) {
	for _, result := range results {
		_, after, _ := strings.Cut(result, " reports errors that it did not before ")
		told = append(told, after)
	}
	return told
}

func TestOnlyTheErrorsThatAnEditAddedAreTold(t *testing.T) {
	t.Parallel()
	for _, manner := range []string{"push", "pull", "stale", "unversioned"} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			w := toyWorld(t, manner)
			got := w.outcomes(nil,
				replacing("a b.toy", "one", "zero\npoor\none"), replacing("a b.toy", "zero", "bad"),
				running("echo bad >> 'a b.toy'"), replacing("a b.toy", "three", "3"), creating("new.toy", "bad\n"))
			assert.Equal(t, []string{"", "this change:\na b.toy:1: wrong", "", "", "this change:\nnew.toy:1: wrong"},
				newErrors(got))
		})
	}
}

func TestLateErrorsComeWithALaterResult(t *testing.T) {
	w := toyWorld(t, "push")
	w.write("b.toy", "fine\n")
	steps := []scripted.Step{
		replacing("a b.toy", "one", "slow bad"), replacing("b.toy", "fine", "bad"), replacing("b.toy", "bad", "mended"),
		running("touch go"), call("lsp", object{"action": "references", "path": "b.toy", "symbol": "mended"}),
	}
	told := slices.DeleteFunc(newErrors(w.outcomes(nil, steps...)), func(text string) bool { return text == "" })
	assert.Equal(t, []string{"an earlier edit:\na b.toy:1: wrong"}, told)
}

func TestAServerThatFailsCostsNoEdit(t *testing.T) {
	t.Parallel()
	for manner, complaint := range map[string]string{"broken": "no such toolchain", "push": "I give up", "deaf": ""} {
		t.Run(manner, func(t *testing.T) {
			if manner == "deaf" {
				slow(t)
			}
			t.Parallel()
			w := toyWorld(t, manner)
			w.model.Play(replacing("a b.toy", "one", "crash"), replacing("a b.toy", "three", "3"), say("done"))
			got := w.run("-p", "Go")
			assert.Equal(t, "done\n", got.stdout)
			assert.Equal(t, "\ufeffcrash\r\nbad\r\n3\r\n", w.read("a b.toy"))
			if complaint != "" {
				assert.Equal(t, 1, strings.Count(got.stderr, "toy does not work: it ended with code 1: "+complaint), got.stderr)
			}
		})
	}
}

func TestSubagentsShareAServerThatEndsWithTheAgent(t *testing.T) {
	w := toyWorld(t, "push")
	w.model.Play(call("subagent", object{"task": "Break it"}), creating("b.toy", "bad who\n"), say("broken"),
		creating("c.toy", "bad who\n"), say("done"))
	w.succeed("-p", "Go")
	var ids []string
	for _, request := range w.model.Requests() {
		found := regexp.MustCompile(`\.toy:1: process (\d+)`).FindAllSubmatch(request.Body, -1)
		for _, match := range found {
			ids = append(ids, string(match[1]))
		}
	}
	require.Len(t, ids, 2, "each agent is told of its own error")
	assert.Equal(t, ids[0], ids[1])
	pid, _ := strconv.Atoi(ids[0])
	awaitExitOf(t, pid)
}

func TestAKilledServerIsStartedAgain(t *testing.T) {
	w := toyWorld(t, "push")
	c := w.rpc(archimedes)
	process := func(file string) int {
		w.model.Play(creating(file, "bad who\n"), say("done"))
		c.prompt("Go")
		_, id, _ := strings.Cut(w.lastResult(), file+":1: process ")
		pid, err := strconv.Atoi(id)
		require.NoError(t, err, w.lastResult())
		return pid
	}
	first := process("b.toy")
	require.NoError(t, syscall.Kill(first, syscall.SIGKILL))
	second := process("c.toy")
	assert.NotEqual(t, first, second)
	require.NoError(t, c.cmd.Process.Kill())
	awaitExitOf(t, second)
}

func TestAServerNeedsTrustOrTheSandbox(t *testing.T) {
	w := toyWorld(t, "push")
	try := func(args ...string) string {
		w.write("b.toy", "fine\n")
		told := newErrors(w.outcomes(args, replacing("b.toy", "fine", "bad write")))[0]
		assert.Equal(t, told != "", slices.Contains(w.lastRequest().Tools, "lsp"), args)
		return told
	}
	assert.Contains(t, try(), "cannot write, with GOTOOLCHAIN=local")
	assert.Contains(t, try("--approve", "--permission", "full"), "cannot write")
	assert.Empty(t, try("--no-approve"))
	assert.Regexp(t, `✓ Languages +found toy`, w.run("doctor").stdout)

	w.settings(object{"languageServers": toyServer(t, "push"), "archimedes.permission": object{"sandbox": "off"}})
	assert.Empty(t, try())
	assert.Contains(t, w.run("doctor").stdout, "but this project is not trusted to start any")
	assert.False(t, w.exists("planted"))

	w.settings(nil)
	w.writeJSON(".pi/settings.json", object{"languageServers": toyServer(t, "push")})
	assert.Empty(t, try())
	assert.NotEmpty(t, try("--approve"))

	w.settings(object{"languageServers": object{"odd": object{"command": "odd"}}})
	assert.Contains(t, w.run("-p", "Hi").stderr, `languageServers.odd must be like {"command"`)
}

func TestLookupsAndErrorsInTheTerminal(t *testing.T) {
	w := quietWorld(t, object{"languageServers": toyServer(t, "pull")})
	w.write(".env", "WORD=hush\n")
	w.write("cart.toy", "😀 é total = 0\n"+strings.Repeat("add total\n", 9)+"end\n")
	w.model.Play(call("lsp", object{"action": "references", "path": "cart.toy", "symbol": "Cart.total", "line": 1}),
		call("lsp", object{"action": "symbols", "path": "cart.toy"}), replacing("cart.toy", "end", "bad end"))
	s := w.terminal(90, 34, "Rename it")
	s.awaitReply("done")
	s.await("cart.toy:11")
	s.snapshot("lsp")
	assert.Contains(t, string(w.lastRequest().Body), "cart.toy:10: add total")
	assert.NotContains(t, string(w.lastRequest().Body), "hush")
}

func TestAWorktreeHasAServerOfItsOwn(t *testing.T) {
	w := toyWorld(t, "push")
	w.shell("git init -q; git add .; git -c user.name=T -c user.email=t@example.invalid commit -qm Start")
	w.model.Play(creating("b.toy", "bad who\n"), call("subagent", object{"task": "Break it", "isolation": "worktree"}),
		creating("c.toy", "bad who\n"), say("broken"), say("done"))
	w.succeed("-p", "Go")
	ids := map[string]bool{}
	for _, request := range w.model.Requests() {
		for _, match := range regexp.MustCompile(`\.toy:1: process (\d+)`).FindAllSubmatch(request.Body, -1) {
			ids[string(match[1])] = true
		}
	}
	assert.Len(t, ids, 2)
}

func TestWhatVSCodeHasToldIsNotToldAgain(t *testing.T) {
	w := toyWorld(t, "pull")
	bridge := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		var found []object
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), `"edited":true`) {
			found = append(found, object{"filePath": w.path("a b.toy"), "line": 0, "message": "it is wrong"})
		}
		assert.NoError(t, json.NewEncoder(out).Encode(object{"result": found}))
	}))
	defer bridge.Close()
	w.env = append(w.env, "PI_VSCODE_BRIDGE_URL="+bridge.URL, "PI_VSCODE_BRIDGE_TOKEN=token")
	got := w.outcomes(nil, replacing("a b.toy", "one", "bad 1\nbad 2"))[0]
	assert.Equal(t, 1, strings.Count(got, "a b.toy:1: "), got)
	assert.Contains(t, got, "a b.toy:2: wrong")
}

func TestTheAgentDoesNotFinishBeforeItHasHeardOfLateErrors(t *testing.T) {
	slow(t)
	w := toyWorld(t, "pull")
	last, release := held(say("All is well."))
	w.model.Play(replacing("a b.toy", "one", "slow bad"), last, say("Oh."))
	c := w.rpc(archimedes)
	c.send("prompt", "message", "Go")
	c.until("tool_execution_end")
	w.write("go", "")
	release()
	c.until("agent_settled")
	assert.Contains(t, string(w.lastRequest().Body), `before an earlier edit:\na b.toy:1: wrong`)
}
