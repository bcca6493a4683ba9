//go:build e2e

package e2e

import (
	"encoding/base64"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

const leftButton, dragging, wheelUp, wheelDown = 0, 32, 64, 65

func TestAViewThatIsScrolledUpStaysPutWhileAReplyGrows(t *testing.T) {
	w := quietWorld(t, nil)
	first, release := held(say(numbered("- early", 60, "\n")))
	first.Calls = []scripted.Call{{Name: "bash", Args: object{"command": "true"}}}
	w.model.Play(first, say(numbered("- late", 60, "\n")))
	s := w.terminal(100, 20, "List things")
	s.await("early 060", "○ bash")
	s.press("pageup")
	s.await("more below")
	s.mouse(wheelUp, 5, 5, false)
	s.await("early 034")
	s.awaitGone("early 048")
	_, row := s.find("early 040")

	release()
	s.awaitGone("esc stops")
	_, still := s.find("early 040")
	assert.Equal(t, row, still)
	s.snapshot("scrolled")

	s.press("ctrl+home")
	s.await("List things", "early 001")
	s.mouse(wheelDown, 5, 5, false)
	s.awaitGone("List things")
	s.press("ctrl+end")
	s.await("late 060")
	s.awaitGone("more below")
	s.press("ctrl+up")
	s.await("List things")
	s.submit("Another")
	s.await("late 060", "done")
}

func TestSearchFindsTextFarAbove(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(say("The first **Needle** is here.\n\n" + numbered("- hay", 80, "\n") + "\nA second needle.\n\n" + numbered("- straw", 80, "\n")))
	s := w.terminal(100, 20, "Hide it")
	s.awaitReply("straw 080")
	s.typeText("my draft")
	s.press("alt+/")
	s.typeText("needle")
	s.await("A second needle.")
	s.snapshot("search")
	s.press("up")
	s.await("The first Needle")
	s.typeText("work")
	s.await("no match")
	s.press("escape")
	s.await("│ my draft")
}

func TestDraggingCopiesTheSelection(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(say("```sh\nmake 界 test\n  make lint\n```"))
	s := w.terminal(100, 20, "How?")
	s.awaitReply("make lint")
	x, y := s.find("make 界")
	s.mouse(leftButton, x, y, false)
	s.mouse(dragging, 40, y+1, false)
	s.mouse(leftButton, 40, y+1, true)
	// With no clipboard program to run, the terminal is asked to copy.
	s.awaitWritten("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("make 界 test\n  make lint")))
	s.await("copied")
}

func TestRegularModeWritesEachLineToTheScrollbackOnce(t *testing.T) {
	w := quietWorld(t, object{"quietStartup": false})
	reply, release := held(scripted.Step{Text: numbered("Paragraph", 70, "\n\n"), Calls: []scripted.Call{
		{Name: "bash", Args: object{"command": "seq 501 520"}},
	}})
	w.model.Play(reply, say("The end."))
	s := w.terminal(100, 20, "--tui-mode", "regular")
	s.submit("Write at length")
	s.await("Paragraph 070", "esc stops")
	s.until("the start of the reply", func() bool { return strings.Contains(s.scrollback(), "Paragraph 001") })
	release()
	s.awaitReply("The end.")
	all := func() string { return s.scrollback() + s.text() }
	s.until("the whole reply", func() bool { return strings.Contains(all(), "Paragraph 001") })
	s.press("ctrl+o")
	s.until("the expanded call", func() bool { return strings.Contains(all(), "501") })
	s.quit()

	rest := all()
	for line := range strings.SplitSeq("Write at length\n"+numbered("Paragraph", 70, "\n")+"The end.", "\n") {
		assert.Equal(t, 1, strings.Count(all(), line), line)
		_, rest, _ = strings.Cut(rest, line)
	}
	assert.Contains(t, rest, "Continue with: archimedes --session", "the lines are in order")
	assert.NotRegexp(t, "Ask for anything|again to quit|─{60}", all(), "no part of the editor is left behind")
	for _, sequence := range []string{"\x1b[?1049h", "\x1b[3J", "\x1b[2J", "\x1b[?1002h"} {
		assert.NotContains(t, s.written(), sequence)
	}
}

func TestRegularModePrintsALongReplyWhileItStreams(t *testing.T) {
	w := quietWorld(t, object{"tuiMode": "regular"})
	reply, release := held(scripted.Step{
		Thinking: "At length, then.", Text: numbered("Paragraph", 40, "\n\n") + "```go\n" + numbered("Code", 60, "\n"), Pace: time.Millisecond,
	})
	w.model.Play(reply)
	s := w.terminal(100, 20, "Write")
	s.await("Code 060", "esc stops")
	s.until("a printed line in the top row, which the frame must keep off", func() bool { return strings.HasPrefix(s.text(), " Code") })
	s.until("the start of the reply", func() bool { return strings.Contains(s.scrollback(), "Code 001") })
	release()
	s.awaitReply("Code 060")
	s.quit()

	all := s.scrollback() + s.text()
	want := strings.Split(numbered("Paragraph", 40, "\n")+numbered("Code", 60, "\n")+"Continue with", "\n")
	assert.Equal(t, want, regexp.MustCompile(`Paragraph \d+|Code \d+|Continue with|esc stops`).FindAllString(all, -1))
}

func TestRegularModePrintsNothingThroughADialogThatFillsTheScreen(t *testing.T) {
	w := quietWorld(t, object{"tuiMode": "regular", "terminal": object{"showTerminalProgress": true}})
	reply, release := held(say("One.\n\nTwo."))
	w.model.Play(reply)
	s := w.terminal(70, 14, "Count")
	s.await("Two.")
	s.submit("/settings")
	s.await("Type to search")
	before := len(s.written())
	release()
	s.until("the end of the run", func() bool { return strings.Contains(s.written()[before:], "\x1b]9;4;0") })
	s.press("escape")
	s.await("Ask for anything", "Two.")
	assert.NotRegexp(t, "Settings|Type to search", s.scrollback()+s.text())
}

func TestRegularModeMarksWhereANewSessionStarts(t *testing.T) {
	w := quietWorld(t, object{"tuiMode": "regular"})
	reply, _ := held(say("Working on it."))
	w.model.Play(reply, say("Afresh."))
	s := w.terminal(100, 30, "Start")
	s.await("Working on it.")
	s.submit("/new")
	s.await("A new session")
	s.submit("Again")
	s.awaitReply("Afresh.")
	assert.Regexp(t, `A new session ──\s+▎ Again`, s.text())
}

func TestRegularModeLooksLikeTheFullScreen(t *testing.T) {
	w := quietWorld(t, object{"tuiMode": "regular"})
	w.model.Play(call("bash", object{"command": "echo hello"}), say("It said hello."))
	s := w.terminal(100, 20, "Greet me")
	s.awaitReply("It said hello.")
	s.typeText("/mod")
	s.await("/scoped-models")
	s.press("ctrl+c")
	s.awaitGone("/scoped-models")
	assert.Equal(t, 1, strings.Count(s.scrollback()+s.text(), "╭"))
	s.await("Greet me", "● bash echo hello", "It said hello.")
}

func TestATinyPaneStillWorks(t *testing.T) {
	w := quietWorld(t, object{"quietStartup": false})
	w.model.Play(call("bash", object{"command": "echo 界界界界界界界界界界界界界界"}), say("| a | b |\n|---|---|\n| 👩‍👩‍👧 | 界界 |\n\nDone."))
	s := w.terminal(20, 12, "Draw")
	s.await("Done.")
	for _, size := range [][2]int{{1, 1}, {3, 40}, {200, 2}, {5, 5}} {
		s.resize(size[0], size[1])
		s.press("x", "pageup", "ctrl+o")
	}
	s.resize(80, 24)
	s.await("│ xxxx")
	s.quit()
}
