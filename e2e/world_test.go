//go:build e2e

// Package e2e tests the built binary beside real counterparts. Only the model is scripted. Run it with "make e2e".
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
)

// patience bounds each wait, so that a hang fails its own test.
const patience = 90 * time.Second

// object is JSON as a client in another language sees it.
type object = map[string]any

// program is the path of an agent's executable, from this directory.
type program string

const (
	archimedes program = "../bin/archimedes"
	pi         program = "../.tools/pi/node_modules/.bin/pi"
)

// providers names the scripted server's provider for each API. Each has the models "m" and "other".
var providers = map[string]llm.API{
	"completions": llm.OpenAICompletions, "messages": llm.AnthropicMessages,
	"responses": llm.OpenAIResponses, "gemini": llm.GoogleGenerativeAI,
}

// world is a throwaway home with a project and a scripted model. The test fails if the model refuses a request.
type world struct {
	t                       testing.TB
	home, agentDir, project string
	model                   *scripted.Server
	env                     []string
	// lifespan replaces patience for the agents of a long test.
	lifespan time.Duration
}

// bareWorld has no settings and no models.
func bareWorld(t testing.TB) *world {
	if test, ok := t.(*testing.T); ok && !strings.Contains(t.Name(), "/") {
		test.Parallel()
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := &world{t: t, home: home, agentDir: filepath.Join(home, ".pi", "agent"), project: filepath.Join(home, "project")}
	require.NoError(t, os.MkdirAll(w.project, 0o755))
	w.env = []string{
		"HOME=" + home, "TMPDIR=" + t.TempDir(), "PI_OFFLINE=1", "LANG=C.UTF-8",
		// Without these, a sign-in would find this machine's keyring and browser.
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"), "BROWSER=true",
		"PATH=" + installed(t, "../.tools/node/bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
	}
	// The first screen looks for local model servers, and must not find this machine's.
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	w.env = append(w.env, "OLLAMA_HOST="+nothing.URL, "LLAMA_BASE_URL="+nothing.URL, "LMSTUDIO_BASE_URL="+nothing.URL)
	w.failOnRaces()
	if _, isTest := t.(*testing.T); isTest {
		w.env = append(w.env, "NODE_COMPILE_CACHE="+sharedCache(t, "node"))
	}
	w.model = scripted.Start()
	t.Cleanup(func() {
		w.model.Close()
		assert.Empty(t, w.model.Rejections(), "a provider would have refused these requests")
	})
	return w
}

// sharedCache is a directory in which Node keeps what it has compiled, so that not each test pays for that.
func sharedCache(t testing.TB, name string) string {
	dir := filepath.Join(installed(t, "../bin"), "cache", name)
	require.NoError(t, os.MkdirAll(dir, 0o755))
	return dir
}

// failOnRaces is for a binary that was built with the race detector, whose reports a terminal would hide.
func (w *world) failOnRaces() {
	dir := w.t.TempDir()
	require.NoError(w.t, os.Chmod(dir, 0o777)) // some agents run as another user
	w.env = append(w.env, `GORACE=atexit_sleep_ms=0 log_path="`+filepath.Join(dir, "race")+`"`)
	w.t.Cleanup(func() {
		reports, _ := filepath.Glob(filepath.Join(dir, "race.*"))
		for _, report := range reports {
			w.t.Error(w.read(report))
		}
	})
}

func newWorld(t testing.TB) *world {
	w := bareWorld(t)
	w.models(nil)
	w.settings(nil)
	return w
}

// models writes models.json, with extra members for each model.
func (w *world) models(extra object) { w.modelsOf(providers, extra) }

func (w *world) modelsOf(providers map[string]llm.API, extra object) {
	configured := object{}
	for name, api := range providers {
		var models []object
		for _, id := range []string{"m", "other"} {
			model := object{
				"id": id, "reasoning": true, "input": []string{"text", "image"},
				"cost": object{"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75},
			}
			maps.Copy(model, extra)
			models = append(models, model)
		}
		configured[name] = object{"api": api, "baseUrl": w.model.BaseURL(api), "apiKey": "scripted-key", "models": models}
	}
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": configured})
}

// settings writes the user's settings.json, with extra members.
func (w *world) settings(extra object) {
	settings := object{"defaultProvider": "completions", "defaultModel": "m", "retry": object{"baseDelayMs": 1}}
	maps.Copy(settings, extra)
	w.writeJSON(filepath.Join(w.agentDir, "settings.json"), settings)
}

// path takes a relative path to be in the project.
func (w *world) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.project, path)
}

func (w *world) write(path, content string) string {
	path = w.path(path)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(w.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func (w *world) writeJSON(path string, value any) {
	data, err := json.MarshalIndent(value, "", "  ")
	require.NoError(w.t, err)
	w.write(path, string(data))
}

func (w *world) read(path string) string {
	data, err := os.ReadFile(w.path(path))
	require.NoError(w.t, err)
	return string(data)
}

// sessions returns the stored sessions, oldest first.
func (w *world) sessions() []string {
	paths, err := filepath.Glob(filepath.Join(w.agentDir, "sessions", "*", "*.jsonl"))
	require.NoError(w.t, err)
	return paths
}

// lastRequest returns the latest request that declared tools, which those for titles and summaries do not.
func (w *world) lastRequest() (last scripted.Request) {
	for _, request := range w.model.Requests() {
		if len(request.Tools) > 0 {
			last = request
		}
	}
	require.NotEmpty(w.t, last.Messages, "the model was not asked")
	return last
}

// command returns an agent that is killed when the test ends, or when patience does. $ARCHIMEDES names another build.
func (w *world) command(agent program, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), cmp.Or(w.lifespan, patience))
	w.t.Cleanup(cancel)
	if other := os.Getenv("ARCHIMEDES"); other != "" && agent == archimedes {
		agent = program(other)
	}
	cmd := exec.CommandContext(ctx, installed(w.t, string(agent)), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = w.project, w.env, time.Second
	return cmd
}

type outcome struct {
	stdout, stderr string
	code           int
}

// run runs our binary to its end.
func (w *world) run(args ...string) outcome { return w.pipe(archimedes, "", args...) }

// pipe runs an agent to its end, with stdin.
func (w *world) pipe(agent program, stdin string, args ...string) outcome {
	cmd := w.command(agent, args...)
	cmd.Stdin = strings.NewReader(stdin)
	return w.finish(cmd)
}

// finish runs a command to its end.
func (w *world) finish(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		require.NoError(w.t, err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed runs our binary, which must exit with 0 and no complaint, and returns its output.
func (w *world) succeed(args ...string) string {
	w.t.Helper()
	got := w.run(args...)
	require.Equal(w.t, outcome{stdout: got.stdout}, got)
	return got.stdout
}

// slow leaves a test to "make e2e-full". It is for those that take long and test what rarely changes.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip(`"make e2e-full" runs it`)
	}
}

// quickTools are those in .tools that "make e2e" installs. Others may be there too, but not on a new machine.
var quickTools = []string{"node", "pi", "mcp"}

func installed(t testing.TB, path string) string {
	if inTools, ok := strings.CutPrefix(path, "../.tools/"); ok && testing.Short() {
		name, _, _ := strings.Cut(inTools, "/")
		require.Contains(t, quickTools, name, `"make e2e" does not install it, so the test must call slow`)
	}
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	_, err = os.Stat(path)
	require.NoError(t, err, `run "make e2e", which builds the binary and installs its counterparts`)
	return path
}

// call is a step that calls one tool.
func call(name string, args any) scripted.Step {
	return scripted.Step{Calls: []scripted.Call{{Name: name, Args: args}}}
}

func say(text string) scripted.Step { return scripted.Step{Text: text} }
