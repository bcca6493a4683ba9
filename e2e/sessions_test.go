//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// prompts returns what the user said in a request.
func prompts(request scripted.Request) (texts []string) {
	for _, message := range request.Messages {
		if message.Role == "user" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

func TestSessionFlags(t *testing.T) {
	w := newWorld(t)
	w.succeed("--session-id", "alpha-1", "--model", "gemini/other:high", "-n", "Alpha", "-p", "a1")
	w.succeed("--session-id", "beta", "-p", "b1")
	w.succeed("--no-session", "-p", "unsaved")
	w.succeed("-c", "-p", "b2")
	assert.Equal(t, []string{"b1", "b2"}, prompts(w.lastRequest()))

	w.succeed("--session", "alp", "-p", "a2")
	assert.Equal(t, []string{"a1", "a2"}, prompts(w.lastRequest()))
	assert.Equal(t, "other", w.lastRequest().Model, "a session keeps its model")

	w.succeed("--fork", "alpha-1", "--session-id", "gamma", "-p", "g1")
	w.succeed("--session-id", "alpha-1", "-p", "a3")
	assert.Equal(t, []string{"a1", "a2", "a3"}, prompts(w.lastRequest()))
	assert.Len(t, w.sessions(), 3)

	state := w.rpc(pi, "--session", "gamma").do("get_state")
	assert.Equal(t, []any{"Alpha", "high"}, []any{at(state, "sessionName"), at(state, "thinkingLevel")})

	w.succeed("--session-dir", "kept", "-p", "elsewhere")
	kept, _ := filepath.Glob(w.path("kept/*.jsonl"))
	assert.Len(t, kept, 1)
}

func TestASessionRunsInItsOwnDirectory(t *testing.T) {
	w := newWorld(t)
	w.succeed("--session-id", "home", "-p", "one")
	original := w.project
	w.project = t.TempDir()
	assert.Contains(t, w.run("--session", "home", "-p", "two").stderr, "--fork home")

	w.model.Play(call("write", object{"path": "here", "content": ""}))
	w.succeed("--session", w.sessions()[0], "-p", "two")
	assert.FileExists(t, filepath.Join(original, "here"))

	require.NoError(t, os.RemoveAll(original))
	assert.Contains(t, w.run("--session", w.sessions()[0], "-p", "three").stderr, "no longer exists")
}

func TestResumeOffersTheSessionsOnATerminal(t *testing.T) {
	w := newWorld(t)
	w.succeed("-p", "the older one")
	w.succeed("-n", "Named", "-p", "the newer one")
	cmd := w.command(archimedes, "-r", "-p", "again")
	terminal := startOnPTY(t, cmd)
	defer terminal.Close()
	var screen []byte
	for buffer := make([]byte, 512); !strings.Contains(string(screen), "(1-2)?"); {
		n, err := terminal.Read(buffer)
		require.NoError(t, err)
		screen = append(screen, buffer[:n]...)
	}
	assert.Regexp(t, `(?s)1 .*Named.*2 .*the older one`, string(screen))
	_, err := terminal.WriteString("2\n")
	require.NoError(t, err)
	require.NoError(t, cmd.Wait())
	assert.Equal(t, []string{"the older one", "again"}, prompts(w.lastRequest()))
}

func TestASecondProcessGetsACopy(t *testing.T) {
	w := newWorld(t)
	first := w.rpc(archimedes, "--session-id", "held", "-n", "Held")
	first.prompt("one")
	held := w.sessions()[0]
	before := w.read(held)

	assert.Contains(t, w.run("-c", "-p", "two").stderr, "a copy")
	assert.Equal(t, []string{"one", "two"}, prompts(w.lastRequest()))
	assert.Contains(t, w.run("--session-id", "held", "-p", "three").stderr, "open in another process")
	assert.Contains(t, w.rpc(archimedes).refusal("switch_session", "sessionPath", held), "open in another process")
	assert.Equal(t, before, w.read(held))
}

func TestATornSessionOpensHereAndThenInPi(t *testing.T) {
	w := newWorld(t)
	w.succeed("-p", "one", "two")
	path := w.sessions()[0]
	whole := w.read(path)
	w.write(path, whole[:len(whole)-20])

	assert.Contains(t, w.run("-c", "-p", "three").stderr, "unreadable line")
	assert.Equal(t, []string{"one", "two", "three"}, prompts(w.lastRequest()))
	require.Zero(t, w.pipe(pi, "", "-c", "-p", "four").code)
	assert.Equal(t, []string{"one", "two", "three", "four"}, prompts(w.lastRequest()))

	notes := w.write("notes.jsonl", "{\"mine\":true}\n")
	assert.Contains(t, w.run("--session", notes, "-p", "hi").stderr, "not a session")
	assert.Equal(t, "{\"mine\":true}\n", w.read(notes))
}

func TestTreeNavigationLabelsAndExport(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes, "-n", "Tree")
	c.prompt("trunk")
	c.prompt("first try")
	points := at(c.do("get_fork_messages"), "messages")
	c.do("set_label", "entryId", at(points, "0.entryId"), "label", "start")

	w.model.PlaySide(say("NOTES-ON-THE-TRY"))
	assert.Equal(t, "first try", at(c.do("navigate_tree", "entryId", at(points, "1.entryId"), "summarize", true), "text"))
	assert.Empty(t, ofType(c.seen, "navigated"), "a client that has not said hello sees only Pi's events")
	summarised := w.model.Requests()[2].Messages[0].Text
	assert.Contains(t, summarised, "first try")
	assert.NotContains(t, summarised, "trunk")
	c.prompt("second try")
	page := w.read(at(c.do("export_html"), "path").(string))
	c.quit()
	for _, text := range []string{"first try", "second try", "NOTES-ON-THE-TRY"} {
		assert.Contains(t, page, text)
	}
	assert.Equal(t, page, w.read(strings.TrimSpace(w.succeed("--export", w.sessions()[0], "out.html"))))

	theirs := w.rpc(pi, "-c")
	assert.Equal(t, "start", at(theirs.do("get_tree"), "tree.0.children.0.children.0.children.0.label"))
	theirs.prompt("in Pi")
	assert.Regexp(t, "(?s)^trunk\n.*NOTES-ON-THE-TRY.*\nsecond try\nin Pi$", strings.Join(prompts(w.lastRequest()), "\n"))
}
