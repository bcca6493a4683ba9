//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/environ"
)

const piExamples = "../.tools/pi/node_modules/@earendil-works/pi-coding-agent/examples/extensions/"

// piWorld has our package installed in Pi.
func piWorld(t testing.TB, settings object) *world {
	all := object{"packages": []string{installed(t, "../pi")}, "lastChangelogVersion": "99.0.0"}
	maps.Copy(all, settings)
	w := quietWorld(t, all)
	// This is where Pi keeps the extensions that it has compiled.
	require.NoError(t, os.Symlink(sharedCache(t, "jiti"), filepath.Join(environ.Env(w.env).Get("TMPDIR"), "jiti")))
	// When Pi is killed, our process saves what it has before it ends, and the home must outlast that.
	t.Cleanup(func() { w.eventually("the end of our process", func() bool { return !w.runsInsidePi() }) })
	return w
}

func (w *world) runsInsidePi() bool {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	return slices.ContainsFunc(processes, func(dir string) bool {
		// A process that has ended has neither.
		if args, _ := os.ReadFile(dir + "/cmdline"); !strings.Contains(string(args), "\x00inside-pi") {
			return false
		}
		env, _ := os.ReadFile(dir + "/environ")
		return slices.Contains(strings.Split(string(env), "\x00"), "HOME="+w.home)
	})
}

// inPi starts Pi in a terminal, and returns once the plugins have framed its editor.
func (w *world) inPi(rows int, args ...string) *screen {
	w.t.Helper()
	w.model.Charge(scripted.Usage{Input: 10_000}) // 3 cents
	s := w.emulate(w.command(pi, args...), 100, rows)
	s.await("╭──")
	return s
}

// awaitAnswer is awaitReply for Pi.
func (s *screen) awaitAnswer(text string) {
	s.t.Helper()
	s.await(text)
	s.awaitGone("Working")
}

// pluginProcess returns the pid of the one child of Pi's that runs the plugins.
func pluginProcess(t testing.TB, parent *exec.Cmd) (pid int) {
	require.Eventually(t, func() bool {
		out, _ := exec.Command("pgrep", "-P", strconv.Itoa(parent.Process.Pid), "-f", "inside-pi").Output()
		pid, _ = strconv.Atoi(strings.TrimSpace(string(out)))
		return pid > 0
	}, patience, 10*time.Millisecond)
	return pid
}

func awaitExitOf(t testing.TB, pid int) {
	require.Eventually(t, func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	}, patience, 10*time.Millisecond)
}

func TestInsidePiTheFleetAllTogether(t *testing.T) {
	w := piWorld(t, nil)
	w.castTheFleet()
	s := w.inPi(50, "-e", installed(t, piExamples+"status-line.ts"))
	s.await("Ready") // the other extension's, in our footer
	s.submit("Ship the parser")
	s.await("Todos 0/2", "general #1 1/2", "general #2 0/1", "└ ◉ general #4  ○ bash", "$0.24")
	s.portray("pi-fleet")

	w.write("ask", "")
	s.awaitQuestion("Which format?")
	s.await("for the agent general #2/general #4")
	s.portray("pi-ask")
	s.press("enter")
	s.await("The docs are in Markdown.")

	s.press("ctrl+alt+f")
	s.await("2 running · 2 completed")
	s.press("s")
	s.typeText("Mind raw strings")
	s.await("Steer #1 › Mind raw strings")
	s.press("enter", "up", "i")
	s.await("▎ Run the fuzzer", "Fuzzing now.")
	s.press("x")
	s.await("The command was aborted", "■ general #3")
	s.portray("pi-inspector")
	s.press("escape")
	s.awaitGone("▎ Run the fuzzer")
	s.press("escape")
	s.awaitGone("esc close")

	w.write("go", "")
	s.awaitAnswer("Shipped.")
	assert.Equal(t, "Mind raw strings", lastWords(w.awaitRequests("Write the lexer", 3)))
	require.Len(t, w.model.Requests(), 13)
	s.await("$0.39", "2 completed · 1 stopped · 100k tokens · $0.30")
	s.submit("/session")
	s.await("$0.390")
	child := pluginProcess(t, s.cmd)
	s.quit()
	awaitExitOf(t, child)

	s = w.inPi(50, "-c")
	s.await("$0.39")
	s.submit("/fleet-inspect 4")
	s.await("▎ Pick a format", "› Markdown")
	s.press("f")
	s.submit("Why?")
	s.await("▎ Why?", "$0.42")
}

func TestInsidePiStateFollowsTheSession(t *testing.T) {
	w := piWorld(t, nil)
	w.model.Play(todos("in_progress", "Weigh the crown"), say("First."), todos("pending", "Fill the bath", "pending", "Get in"), say("Second."))
	s := w.inPi(60)
	s.submit("Begin")
	s.awaitAnswer("First.")
	s.submit("Go on")
	s.awaitAnswer("Second.")
	s.await("Todos 0/2")

	first := pluginProcess(t, s.cmd)
	s.submit("/reload")
	s.await("Reloaded", "Todos 0/2")
	awaitExitOf(t, first)

	s.submit("/new")
	s.await("New session")
	s.awaitGone("Todos")
	s.submit("/resume")
	s.await("Begin")
	s.press("enter")
	s.await("Resumed", "Todos 0/2", "$0.12")

	s.submit("/tree")
	s.await("user: Go on")
	s.typeText("Go on")
	s.awaitGone("user: Begin")
	s.press("enter")
	s.await("Summarize")
	s.press("enter")
	s.await("Todos 0/1")

	s.press("ctrl+u")
	s.submit("/fork")
	s.await("Fork from")
	s.press("up", "enter")
	s.await("Forked")
	s.awaitGone("Todos")
	last := pluginProcess(t, s.cmd)
	s.kill()
	awaitExitOf(t, last)
}

func TestInsidePiASlowOrDeadChildHoldsOnlyWhatItGuards(t *testing.T) {
	w := piWorld(t, nil)
	w.write("notes.txt", "A lever\n")
	s := w.inPi(50)
	child := pluginProcess(t, s.cmd)
	require.NoError(t, syscall.Kill(child, syscall.SIGSTOP))
	s.typeText("Still typing")
	s.resize(50, 50)
	s.await("Still typing")
	s.resize(160, 50)
	s.press("ctrl+u")

	require.NoError(t, syscall.Kill(child, syscall.SIGKILL))
	s.await("Archimedes stopped (it ended with SIGKILL), and is started again")
	w.model.Play(todos("in_progress", "Carry on"), say("Back."))
	s.await("project")
	s.submit("Again")
	s.awaitAnswer("Back.")
	s.await("Todos 0/1")

	for range 2 {
		child = pluginProcess(t, s.cmd)
		require.NoError(t, syscall.Kill(child, syscall.SIGKILL))
		awaitExitOf(t, child)
	}
	s.await("Archimedes keeps stopping")
	w.model.Play(call("bash", object{"command": "touch ran"}), call("read", object{"path": "notes.txt"}), say("Refused."))
	s.submit("Try")
	s.awaitAnswer("Refused.")
	s.await("guards this call, is not running")
	assert.NoFileExists(t, w.path("ran"))
	assert.Contains(t, lastWords(w.lastRequest()), "A lever")
}

func TestInsidePiWhatCannotStartSaysSoOnce(t *testing.T) {
	older := filepath.Join(t.TempDir(), "pi")
	require.NoError(t, os.CopyFS(older, os.DirFS("../pi")))
	require.NoError(t, os.WriteFile(filepath.Join(older, "package.json"), []byte(`{"version": "0.0.1"}`), 0o644))
	original := filepath.Join(t.TempDir(), "pi-archimedes")
	require.NoError(t, os.MkdirAll(filepath.Join(original, "extensions"), 0o755))

	for want, test := range map[string]struct {
		packages []string
		binary   string
	}{
		"is version 0.0.1, but the program": {[]string{older}, installed(t, string(archimedes))},
		"/absent cannot be run":             {[]string{installed(t, "../pi")}, "/absent"},
		"pi-archimedes has the same tools":  {[]string{installed(t, "../pi"), original}, installed(t, string(archimedes))},
	} {
		t.Run(want, func(t *testing.T) {
			w := piWorld(t, object{"packages": test.packages})
			w.env = append(w.env, "ARCHIMEDES_BIN="+test.binary)
			w.model.Play(call("bash", object{"command": "touch ran"}))
			ran := w.pipe(pi, "", "-p", "Go")
			assert.Equal(t, "done\n", ran.stdout)
			assert.Contains(t, ran.stderr, want)
			assert.Equal(t, 1, strings.Count(ran.stderr, "\n"), ran.stderr)
			assert.FileExists(t, w.path("ran"))
		})
	}
}

func TestInsidePiThePackedPackageIsInstalledAndFiltered(t *testing.T) {
	w := quietWorld(t, nil)
	packed := filepath.Join(w.home, "archimedes-pi.tgz")
	require.NoError(t, exec.Command("../scripts/pi-package.sh", "bin/archimedes", packed).Run())
	source := "npm:archimedes-pi@file:" + packed
	installing := w.pipe(pi, "", "install", source)
	require.Zero(t, installing.code, installing.stderr)
	require.Equal(t, "done\n", w.pipe(pi, "", "-p", "Go").stdout)
	assert.Subset(t, w.lastRequest().Tools, []string{"read", "subagent", "manage_todo_list", "wait"})
	assert.NotContains(t, w.lastRequest().Tools, "ask", "nobody is there")

	w.settings(object{"packages": []object{{"source": source, "extensions": []string{"extensions/todo.ts", "extensions/ask.ts"}}}})
	c := w.rpc(pi)
	c.prompt("Go")
	assert.ElementsMatch(t, []string{"read", "bash", "edit", "write", "manage_todo_list", "ask"}, w.lastRequest().Tools)
	pluginProcess(t, c.cmd)
}

func TestInsidePiPrintAndRPCModes(t *testing.T) {
	w := piWorld(t, nil)
	w.write("build/a", "")
	w.cast(cast{"Print": {call("bash", object{"command": "rm -rf build"}), delegating("Help"), say("Printed.")}})
	ran := w.pipe(pi, "", "--exclude-tools", "write", "-p", "Print")
	assert.Equal(t, "Printed.\n", ran.stdout)
	assert.Contains(t, ran.stderr, "--permission full allows it")
	assert.DirExists(t, w.path("build"))
	assert.NotContains(t, w.awaitRequests("Help", 1).Tools, "write", "a child has no tool that Pi withholds")
	w.pipe(pi, "", "--permission", "full", "-p", "Print")
	assert.NoDirExists(t, w.path("build"))

	w.write("build/a", "")
	w.cast(cast{"Serve": {call("bash", object{"command": "rm -rf build"}), call("manage_todo_list", object{"todos": `["Misnamed"]`}), delegating("Help")}})
	c := w.rpc(pi)
	c.send("prompt", "message", "Serve")
	dialog := c.until("extension_ui_request")
	for dialog["method"] != "select" {
		dialog = c.until("extension_ui_request")
	}
	c.send("extension_ui_response", "id", dialog["id"], "value", at(dialog, "options.0"))
	c.until("agent_settled")
	assert.NoDirExists(t, w.path("build"))
	assert.Contains(t, fmt.Sprint(ofType(c.seen, "extension_ui_request")), "Misnamed")
	assert.Zero(t, c.quit())
}

func TestInsidePiAChildUsesAModelThatOnlyPiHas(t *testing.T) {
	w := piWorld(t, nil)
	var own struct {
		Providers map[string]object `json:"providers"`
	}
	require.NoError(t, json.Unmarshal([]byte(w.read(filepath.Join(w.agentDir, "models.json"))), &own))
	provider := object{"api": "openai-completions", "baseUrl": own.Providers["completions"]["baseUrl"], "apiKey": "k", "models": []object{{
		"id": "m", "name": "m", "reasoning": false, "input": []string{"text"}, "contextWindow": 100_000, "maxTokens": 1000,
		"cost": object{"input": 100, "output": 0, "cacheRead": 0, "cacheWrite": 0},
	}}}
	text, err := json.Marshal(provider)
	require.NoError(t, err)
	extension := w.write("lender.ts", fmt.Sprintf(`export default (pi) => pi.registerProvider("lender", %s);`, text))
	w.write("notes.txt", "A lever\n")
	w.model.Charge(scripted.Usage{Input: 10_000})
	failed := false
	w.model.Respond(func(request scripted.Request) scripted.Step {
		switch first, last := prompts(request)[0], lastWords(request); {
		case last == "Go":
			return call("subagent", object{"task": "Read", "model": "lender/m"})
		case last == "Read":
			return call("read", object{"path": "notes.txt"})
		case first == "Read" && !failed:
			failed = true
			return scripted.Step{Status: http.StatusServiceUnavailable, Body: "overloaded"}
		default:
			return say("It says: " + last)
		}
	})
	c := w.rpc(pi, "-e", extension)
	assert.Contains(t, results(c.prompt("Go"))[0], "A lever")
	assert.InDelta(t, 2.06, at(c.do("get_session_stats"), "cost"), 0.001)
}

func TestInsidePiTheGateHasNoBackDoors(t *testing.T) {
	w := piWorld(t, object{"archimedes.permission": object{"mode": "FullAccess"}})
	w.write("build/a", "")
	w.write("@types/a.txt", "")
	w.model.Play(call("bash", object{"command": "rm -rf build"}))
	assert.Contains(t, w.pipe(pi, "", "--permission", "Plan-mode", "-p", "Go").stderr, "--permission must be")

	w.env = append(w.env, `PI_VSCODE_DISABLED_TOOLS=["edit"]`)
	c := w.rpc(pi)
	c.do("prompt", "message", "/permission ask")
	c.do("new_session")
	outside := filepath.Join(w.home, "outside")
	w.model.Play(
		call("write", object{"path": "file://localhost" + outside, "content": "x"}), call("write", object{"path": "@types/a.txt", "content": "x"}),
		call("edit", object{"path": "@types/a.txt", "edits": []object{{"oldText": "x", "newText": "y"}}}), call("bash", object{"command": "rm -rf build"}),
	)
	c.send("prompt", "message", "Go")
	for c.until("extension_ui_request")["method"] != "select" {
		assert.DirExists(t, w.path("build"))
	}
	assert.NoFileExists(t, outside)
	assert.Equal(t, "x", w.read("@types/a.txt"))
}
