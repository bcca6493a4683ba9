//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCommandsOfOtherAgentsWork(t *testing.T) {
	s := dialogWorld(t, nil).terminal(100, 28)
	s.mask(`Version: .*`, "Version: 0")
	s.mask(`Session: .*`, "Session: id")
	s.mask(`1/\d+`, "1/99")
	s.exchange("/init in French", "Drafted.")
	s.await("▎ /init in French")
	assert.Regexp(t, "(?s)Write an AGENTS.md.*in French$", prompts(s.lastRequest())[0])
	s.write("AGENTS.md", "Be brief.\n")
	s.exchange("/init", "Improved.")
	assert.Contains(t, prompts(s.lastRequest())[1], "Improve AGENTS.md")

	s.submit("/clear")
	s.awaitGone("Improved.")
	s.exchange("Hello", "Hi.")
	s.submit("/cost")
	s.await("Tokens: 1.2k in")
	s.submit("/status")
	s.await("Model: completions/m", "Permission: ask", "Instructions: ~/project/AGENTS.md")
	s.snapshot("status")

	s.submit("/help")
	s.awaitSelection("/help")
	s.snapshot("help")
	s.typeText("uncommitted ch")
	s.awaitSelection("/diff")
	s.press("enter", "enter")
	s.await("/diff needs a git repository")
	s.submit("/exit")
	assert.Zero(t, s.awaitExit())
}

func TestTheUsersOwnCommandsKeepTheirNames(t *testing.T) {
	w := dialogWorld(t, nil)
	for _, name := range []string{"help", "diff", "init"} {
		w.write(filepath.Join(w.agentDir, "prompts", name+".md"), "My own "+name+" of $1\n")
	}
	for _, name := range []string{"clear", "undo"} {
		w.write(filepath.Join(w.agentDir, "skills", name, "SKILL.md"), "---\ndescription: Mine\n---\nMy own "+name+"\n")
	}
	s := w.terminal(100, 26)
	for _, name := range []string{"help", "diff", "init", "clear", "undo"} {
		s.exchange("/"+name+" it", "Did "+name+".")
		messages := w.lastRequest().Messages
		assert.Contains(t, messages[len(messages)-1].Text, "My own "+name)
	}
}

func TestPromptsAreRecalledInLaterSessions(t *testing.T) {
	w := dialogWorld(t, nil)
	first := w.terminal(100, 20)
	first.exchange("Lengthen the lever", "One.")
	first.exchange("Use the key scripted-key and sk-0123456789abcdefghij", "Two.")
	first.exchange("Move the fulcrum", "Three.")
	first.quit()

	s := w.terminal(100, 20, "--no-session")
	s.until("the stored prompts", func() bool {
		s.press("up")
		return strings.Contains(s.text(), "│ Lengthen the lever")
	})
	s.press("ctrl+c")
	s.exchange("Shorten the lever", "Four.")
	s.submit("/clear")
	s.awaitGone("Four.")
	s.press("ctrl+r")
	s.await("Move the fulcrum")
	s.snapshot("history")
	s.typeText("LEVER")
	s.awaitGone("Move the fulcrum")
	s.press("ctrl+r")
	s.awaitSelection("Lengthen")
	s.press("enter")
	s.awaitGone("Earlier prompts")
	s.await("│ Lengthen the lever")
	s.quit()

	files, _ := filepath.Glob(filepath.Join(w.agentDir, "archimedes", "history", "*.jsonl"))
	require.Len(t, files, 1)
	assert.Equal(t, `{"version":1,"text":"Lengthen the lever"}`+"\n"+`{"version":1,"text":"Move the fulcrum"}`+"\n",
		w.read(files[0]))
}

func TestDiffShowsWhatIsNotCommitted(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write("lever.go", shortLever)
	w.write("old näme.txt", "gone\n")
	w.write(".gitattributes", "*.go filter=mark diff=mark\n")
	commitAll(w)
	assert.Contains(t, w.run("-p", "/diff").stderr, "There are no uncommitted changes.")

	w.write("lever.go", strings.Replace(shortLever, "* 2", "* 40", 1))
	w.write("docs/new.md", "# Lever\n\nIt lifts.")
	w.write("logo.png", "\x89PNG\x00")
	require.NoError(t, os.Remove(w.path("old näme.txt")))
	w.write(".git/config", w.read(".git/config")+
		"[filter \"mark\"]\nclean = touch ran\n[diff \"mark\"]\ntextconv = touch ran\n[diff]\nexternal = touch ran\n")
	s := w.terminal(100, 28)
	s.submit("/diff")
	s.await("A docs/new.md  +3", "It lifts.", "D old näme.txt  -1", "logo.png  binary")
	s.press("down")
	s.await("return force * 40")
	s.snapshot("uncommitted")
	s.press("escape")
	s.awaitGone("Uncommitted")
	assert.NoFileExists(t, w.path("ran"))
}

func TestACommandSaysThatSomeOfItsDiffsAreFolded(t *testing.T) {
	w := dialogWorld(t, nil)
	w.model.Play(running("for n in 1 2 3 4; do echo text$n > $n.txt; done"), say("Done."))
	s := w.terminal(100, 30, "Work")
	s.awaitReply("Done.")
	s.await("+ text3", "A 4.txt", "… ctrl+o shows all lines")
	s.press("ctrl+o")
	s.await("+ text4")
	s.awaitGone("shows all lines")
}

func TestCallsShowTheirTimeTheirReasonAndTheirChanges(t *testing.T) {
	w := dialogWorld(t, nil)
	w.write("lever.go", shortLever)
	w.write("long.txt", strings.Repeat("line\n", 90))
	w.write("failure.txt", w.read(installed(t, "../internal/term/digest/testdata/go-test.txt")))
	w.write(".env", "PIN=1234\n")
	commitAll(w)
	w.model.Play(
		call("read", object{"path": "long.txt", "limit": 40}),
		call("bash", object{"command": "cat failure.txt; exit 1"}),
		call("bash", object{"command": "sed -i 's/2$/40/' lever.go; echo A=b >>.env; echo edited"}),
		call("bash", object{"command": "until [ -e ../release ]; do sleep 0.05; done"}),
		say("Done."),
	)
	s := w.terminal(100, 36)
	s.submit("Work")
	s.await("s until [")
	assert.Regexp(t, `○ bash \d+s until`, s.text())
	w.write("../release", "")
	s.awaitReply("Done.")
	s.await("40 lines", "Total() = 3, want 4", "+     return force * 40", "M .env  +1")
	s.snapshot("commands")
	assert.NotContains(t, w.read(w.sessions()[0]), "PIN=")
}
