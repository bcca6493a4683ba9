//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestModelAndThinkingAreChosenAndSavedOnRequest(t *testing.T) {
	w := dialogWorld(t, nil)
	s := w.terminal(100, 24)
	s.press("ctrl+l")
	s.awaitSelection("completions")
	s.snapshot("model")
	s.submit("gem oth")
	s.await("Model: gemini/other")
	s.exchange("Who are you?", "The other")
	assert.Equal(t, "other", w.lastRequest().Model)
	s.awaitSetting("m", "defaultModel")

	s.submit("/model Messages/M")
	s.await("Model: messages/m")
	s.submit("/model responses")
	s.awaitSelection("responses")
	s.press("ctrl+s")
	s.awaitSetting("responses", "defaultProvider")

	s.submit("/thinking MAX")
	s.await("Thinking: high, the nearest to max")
	s.submit("/thinking hard")
	s.await("unknown thinking level")
	s.submit("/thinking")
	s.awaitSelection("high")
	s.snapshot("thinking-level")
	s.press("up", "up", "ctrl+s")
	s.awaitSetting("low", "defaultThinkingLevel")
}

func TestOpeningTheModelListReadsModelsJSONAgain(t *testing.T) {
	w := dialogWorld(t, nil)
	s := w.terminal(200, 24)
	w.write(w.modelsFile(), strings.Replace(w.read(w.modelsFile()), `"other"`, `"newcomer", "maxTokens": "many"}, {"id": "second"`, 1))
	s.submit("/model")
	s.await("second", "maxTokens must be a whole number")
}

func TestScopedModelsAreTickedOrderedAndSaved(t *testing.T) {
	w := dialogWorld(t, object{"enabledModels": []string{"completions/m", "groq/*", "gemini/other:high"}})
	s := w.terminal(100, 24)
	s.submit("/scoped-models")
	s.await("2 ticked", "high · #2")
	s.snapshot("scoped-models")
	s.typeText("messages")
	s.press("ctrl+a")
	s.await("4 ticked")
	s.press("enter", "ctrl+u")
	s.await("3 ticked", "gemini")
	s.moveTo("#3")
	s.press("alt+up", "ctrl+s")
	s.awaitSetting([]any{"completions/m", "messages/other", "gemini/other:high", "groq/*"}, "enabledModels")
	s.press("escape", "ctrl+p")
	s.await("messages/other")

	s.submit("/scoped-models")
	s.await("3 ticked", "responses")
	s.press("ctrl+p")
	s.await("4 ticked")
	s.press("ctrl+x", "ctrl+s")
	s.awaitSetting(nil, "enabledModels")
}

// storeSession runs prompts in a project, and backdates the session's file.
func (w *world) storeSession(project, id string, age time.Duration, args ...string) string {
	here := w.project
	w.project = filepath.Join(w.home, project)
	defer func() { w.project = here }()
	require.NoError(w.t, os.MkdirAll(w.project, 0o755))
	w.succeed(append([]string{"--session-id", id, "-p"}, args...)...)
	paths, err := filepath.Glob(filepath.Join(w.agentDir, "sessions", "*", "*_"+id+".jsonl"))
	require.NoError(w.t, err)
	require.NoError(w.t, os.Chtimes(paths[0], time.Time{}, time.Now().Add(-age)))
	return paths[0]
}

func TestResumeSearchesSortsAndSwitchesProject(t *testing.T) {
	w := dialogWorld(t, nil)
	w.storeSession("project", "a", 3*time.Hour, "--name", "Levers", "How long must it be?", "And the fulcrum?")
	w.storeSession("project", "b", 50*time.Hour, "Count the \x1b[5mgrains of sand")
	w.storeSession("project", "c", 2*time.Hour, "--fork", "b", "In the universe")
	w.storeSession("bath", "d", 90*time.Hour, "Is the crown gold?")
	s := w.terminal(100, 24, "--resume")
	s.await("Levers", "grains of sand")
	assert.NotContains(t, s.written(), "\x1b[5m")
	s.press("ctrl+s")
	s.await("threaded", "└ Count")
	s.press("tab")
	s.await("Is the crown gold?")
	s.awaitGone("reading")
	s.snapshot("resume")
	s.press("ctrl+n")
	s.awaitGone("crown")
	s.press("ctrl+n", "ctrl+p")
	s.await(".jsonl")
	s.typeText("FULCRUM")
	s.awaitSelection("Levers")
	s.press("ctrl+u")
	s.submit("crown")
	s.awaitGone("Resume")
	s.await("Is the crown gold?")
	s.exchange("Eureka", "Indeed")
	assert.Equal(t, []string{"Is the crown gold?", "Eureka"}, prompts(w.lastRequest()))
	assert.Contains(t, w.lastRequest().System, filepath.Join(w.home, "bath"))
}

func TestResumeRenamesAndDeletesButSparesOpenSessions(t *testing.T) {
	w := dialogWorld(t, nil)
	old, held := w.storeSession("project", "old", 72*time.Hour, "An old one"), w.storeSession("project", "held", time.Hour, "A held one")
	holder := w.rpc(archimedes, "--session", held)
	holder.do("get_state")
	s := w.terminal(100, 24)
	s.exchange("The open one", "Yes")
	s.submit("/resume")
	s.awaitSelection("The open one")
	s.press("ctrl+d")
	s.await("this session is open")
	s.moveTo("A held one")
	s.press("ctrl+d")
	s.pick("Delete it")
	s.await("open in another process")
	assert.FileExists(t, held)

	s.moveTo("An old one")
	s.press("ctrl+r")
	s.await("A name for the session")
	s.press("enter")
	s.await("the name is empty")
	s.submit("Renamed")
	s.awaitSelection("Renamed")
	assert.Contains(t, w.read(old), `"name":"Renamed"`)
	s.press("ctrl+d")
	s.await("Delete this session?")
	s.snapshot("delete-session")
	s.press("enter")
	s.awaitSelection("Renamed")
	assert.FileExists(t, old)
	s.press("ctrl+d")
	s.pick("Delete it")
	s.await("Deleted.")
	assert.NoFileExists(t, old)
	assert.Zero(t, holder.quit())
}

func TestASessionWhoseDirectoryIsGoneIsForkedHere(t *testing.T) {
	w := dialogWorld(t, nil)
	original := w.storeSession("gone", "a", time.Hour, "Where was I?")
	require.NoError(t, os.Remove(filepath.Join(w.home, "gone")))
	before := w.read(original)
	s := w.terminal(100, 24, "--resume")
	s.await("No sessions in this project.")
	s.press("tab")
	s.pick("Where was I?")
	s.pick("Fork it into this project")
	s.await("Forked into this project.")
	s.exchange("Here", "Good")
	assert.Equal(t, []string{"Where was I?", "Here"}, prompts(w.lastRequest()))
	assert.Equal(t, before, w.read(original))
}

func TestEveryDialogFitsATinyTerminal(t *testing.T) {
	s := dialogWorld(t, nil).terminal(20, 8)
	s.exchange("Hi", "Yes")
	for command := range strings.FieldsSeq("model thinking scoped-models login settings archimedes plugins resume tree fork trust hotkeys") {
		s.submit("/" + command)
		s.until("/"+command, func() bool { return s.selection() != "" })
		s.until("the box of /"+command, func() bool {
			return strings.HasSuffix(s.selection(), "│") && strings.Count(s.text(), "╮")+strings.Count(s.text(), "╯") == 2
		})
		s.press("escape")
		s.awaitGone("│ › ")
	}
	s.quit()
}
