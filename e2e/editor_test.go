//go:build e2e

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// draftWorld has a model that answers every prompt, and no footer under the editor.
func draftWorld(t testing.TB, settings object) *world {
	bare := object{"archimedes.footer": object{"enabled": false}}
	maps.Copy(bare, settings)
	w := quietWorld(t, bare)
	w.model.Respond(func(scripted.Request) scripted.Step { return say("Noted.") })
	return w
}

// awaitPrompt waits until the model's latest request ends with a text, and returns that message.
func (s *screen) awaitPrompt(text string) (last scripted.Message) {
	s.t.Helper()
	s.eventually(screenPatience, func() bool {
		if requests := s.model.Requests(); len(requests) > 0 {
			messages := requests[len(requests)-1].Messages
			last = messages[len(messages)-1]
		}
		return last.Text == text
	})
	require.Equal(s.t, text, last.Text, "the screen is:\n%s", s.text())
	return last
}

// awaitCursorAfter waits for the terminal's own cursor to stand at the end of a text.
func (s *screen) awaitCursorAfter(text string) {
	s.t.Helper()
	s.until("the cursor after "+text, func() (there bool) {
		x, y := s.find(text)
		s.look(func(e *vt.Emulator) {
			at := e.CursorPosition()
			there = !e.CursorHidden() && at.X == x+ansi.StringWidth(text) && at.Y == y
		})
		return there
	})
}

// systemProgram finds a counterpart that the system provides.
func systemProgram(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	require.NoError(t, err, `run "make e2e", which installs it or names its package`)
	return path
}

// terminalInTmux starts our binary in a tmux server of its own, whose client is in the emulator.
func (w *world) terminalInTmux(config string) *screen {
	dir, err := os.MkdirTemp("", "tmux") // a socket's path must be short
	require.NoError(w.t, err)
	tmux, socket := systemProgram(w.t, "tmux"), filepath.Join(dir, "socket")
	w.t.Cleanup(func() {
		_ = exec.Command(tmux, "-S", socket, "kill-server").Run()
		_ = os.RemoveAll(dir)
	})
	config = w.write(filepath.Join(w.home, "tmux.conf"), config)
	client := exec.Command(tmux, "-S", socket, "-f", config, "new-session", "env", w.command(archimedes).Path)
	client.Dir, client.Env = w.project, w.env
	s := w.emulate(client, 80, 20)
	s.await("Ask for anything")
	return s
}

func TestADraftIsEditedAndSent(t *testing.T) {
	s := draftWorld(t, nil).terminal(100, 18)
	s.typeText("Rename the parser and then update every caller, keeping the old name as an alias for one release wrong")
	s.press("ctrl+w", "backspace", "shift+enter")
	s.typeText("tests run the")
	s.press("home", "alt+d", "delete", "end", "space", "ctrl+y", "ctrl+j")
	s.typeText(`and\`)
	s.press("enter")
	s.typeText("report")
	s.await("│ report")
	s.snapshot("editor-draft")
	s.press("enter")
	s.awaitPrompt("Rename the parser and then update every caller, keeping the old name as an alias for one release\nrun the tests\nand\nreport")
	s.quit()
}

func TestATallDraftScrollsWithItsCaret(t *testing.T) {
	s := draftWorld(t, nil).terminal(100, 15)
	s.paste(numbered("step", 9, "\n") + "end")
	s.awaitCursorAfter("│ end")
	s.press("ctrl+pageup", "up")
	s.await("↑ 3 · ↓ 2 more lines")
	s.snapshot("editor-tall")
}

func TestHistoryPassesCommandsAndKeepsTheDraft(t *testing.T) {
	w := draftWorld(t, nil)
	s := w.terminal(80, 30)
	s.submit("the first prompt")
	s.awaitReply("Noted.")
	s.submit("/copy")
	s.await("copied")
	s.typeText("a draft")
	for _, step := range [][2]string{{"up", "/copy"}, {"up", "the first prompt"}, {"down", "/copy"}, {"down", "a draft"}} {
		s.press(step[0])
		s.await("│ " + step[1])
	}
	s.quit()

	s = w.terminal(80, 30, "--continue")
	s.await("Noted.")
	s.press("up")
	s.await("│ the first prompt")
}

func TestUndoBringsBackAClearedDraft(t *testing.T) {
	s := draftWorld(t, nil).terminal(80, 15)
	s.typeText("an hour of thought")
	s.press("ctrl+c")
	s.awaitGone("an hour")
	s.send("\x1f") // what terminals without the kitty protocol send for Ctrl+-
	s.await("│ an hour of thought")
	s.press("ctrl+-")
	s.awaitCursorAfter("│ an hour of")
}

func TestACollapsedPasteReachesTheModelAsText(t *testing.T) {
	const marker = "[paste #1 +40 lines]"
	log := numbered("log\tline", 39, "\n") + "the end"
	start := func(t *testing.T, settings object) *screen {
		s := draftWorld(t, settings).terminal(100, 14)
		s.typeText("Explain ")
		s.paste(strings.ReplaceAll(log, "\n", "\r"))
		s.await("│ Explain " + marker)
		return s
	}
	t.Run("sent and recalled", func(t *testing.T) {
		s := start(t, nil)
		s.snapshot("editor-paste")
		s.press("enter")
		s.awaitPrompt("Explain " + log)
		s.awaitReply("Noted.")
		s.press("up")
		s.await(marker)
		s.submit(" again")
		s.awaitPrompt("Explain " + log + " again")
	})
	t.Run("deleted and undone", func(t *testing.T) {
		s := start(t, nil)
		s.press("backspace")
		s.awaitGone("[paste")
		s.press("ctrl+-", "ctrl+u", "ctrl+y")
		s.await(marker)
		s.submit("?")
		s.awaitPrompt("Explain " + log + "?")
	})
	t.Run("through the external editor", func(t *testing.T) {
		s := start(t, object{"externalEditor": `sh -c 'test -t 0 && printf "word? " && read word && sed -i "s/the end/the $word end/" "$0"'`})
		s.press("ctrl+g")
		s.await("word?")
		s.submit("edited")
		s.await("│ the edited end")
		s.submit("?")
		s.awaitPrompt("Explain " + strings.Replace(log, "the end", "the edited end?", 1))
	})
	t.Run("queued, taken back and queued again", func(t *testing.T) {
		w := quietWorld(t, nil)
		working, release := held(say("Working on it."))
		w.model.Play(working, say("Noted."))
		s := w.terminal(100, 24, "Start")
		s.await("Working on it.")
		s.paste(log)
		s.await(marker)
		s.press("alt+enter")
		s.await("↳ then")
		s.press("alt+up")
		s.await("│ the end")
		s.press("alt+enter")
		s.await("↳ then")
		release()
		s.awaitPrompt(log)
	})
}

func TestAnUnbracketedPasteIsOneDraft(t *testing.T) {
	for name, c := range map[string]struct {
		pieces []string
		want   string
	}{
		"in pieces":          {[]string{"one\rtwo", "\rthree\r", "\r\tfour"}, "one\ntwo\nthree\n\n\tfour"},
		"with CRLF":          {[]string{"one\r\ntwo\r", "\n\r\nthree"}, "one\ntwo\n\nthree"},
		"with a tab at once": {[]string{"no\tvalue\rnext"}, "no\tvalue\nnext"},
		"with LF":            {[]string{"one\n\tnext\nend"}, "one\n\tnext\nend"},
		"after a mention":    {[]string{"see @no\rnext"}, "see @no\nnext"},
		"long":               {[]string{numbered("a line of a long log", 2000, "\r") + "end"}, numbered("a line of a long log", 2000, "\n") + "end"},
	} {
		t.Run(name, func(t *testing.T) {
			w := draftWorld(t, nil)
			w.write("notes.md", "")
			s := w.terminal(80, 24)
			for _, piece := range c.pieces {
				s.typeText(piece)
			}
			s.await(strings.TrimSpace(c.want[strings.LastIndexByte(c.want, '\n'):]))
			s.press("end") // a key that no paste holds ends it, as a pause does
			s.submit(".")
			s.awaitPrompt(c.want + ".")
			assert.Len(t, w.model.Requests(), 1)
		})
	}
}

func TestABracketedPasteInPiecesIsOneDraft(t *testing.T) {
	s := draftWorld(t, nil).terminal(80, 15)
	for _, piece := range []string{ansi.BracketedPasteStart + "one\r", "two \xe8\xaa", "\x9e\r", "three\x1b[20", "1~"} {
		s.send(piece)
		s.awaitStill(4 * fingerTime)
	}
	s.submit(".")
	s.awaitPrompt("one\ntwo 語\nthree.")
}

func TestWideCharactersStayInsideANarrowFrame(t *testing.T) {
	const family = "👩‍👩‍👧"
	text := "x日本語の文章です、これは\nabcdefghijklmno" + family + "é"
	s := draftWorld(t, nil).terminal(20, 24)
	s.send("\x1b[?2027;2$y") // the emulator draws whole graphemes, but does not say so when asked
	s.paste(text)
	s.await("│ x日本語の文章で  │\n│ す、これは       │\n│ abcdefghijklmno  │\n│ " + family + "é              │\n")
	s.awaitCursorAfter(family + "é")
	s.press("left")
	s.awaitCursorAfter(family)
	s.press("up", "up")
	s.awaitCursorAfter("│ す")
	for _, columns := range []int{1, 5, 40} {
		s.resize(columns, 24)
		s.awaitStill(fingerTime)
	}
	s.await("│ x日本語の文章です、これは ")
	s.press("enter")
	s.awaitPrompt(text)
}

func TestTheCursorMarksTheCaretInBothModes(t *testing.T) {
	for _, mode := range []string{"fullscreen", "regular"} {
		t.Run(mode, func(t *testing.T) {
			s := draftWorld(t, object{"tuiMode": mode, "editorPaddingX": 2}).terminal(60, 20, "Hello")
			s.awaitReply("Noted.")
			s.typeText("入力 here")
			s.awaitCursorAfter("│   入力 here")
			s.press("alt+b", "left")
			s.awaitCursorAfter("入力")
		})
	}
}

func TestKeysOfTheKittyProtocolActOnce(t *testing.T) {
	s := draftWorld(t, nil).terminal(80, 15)
	s.send("\x1b[97u\x1b[97;1:2u\x1b[97;1:3u") // a: pressed, repeated and released
	s.send("\x1b[13;2u\x1b[13;2:3u")           // Shift+Enter, pressed and released
	s.send("привет мир")
	s.send("\x1b[1094::119;5u\x1b[1094::119;5:3u") // Ctrl+W on a Cyrillic layout
	s.send("\x1b[127;129u")                        // Backspace under Num Lock
	s.await("│ aa  ")
	s.awaitCursorAfter("│ привет")

	s.send("\x1b[1089::99;5u\x1b[1089::99;5:3u") // Ctrl+C, likewise
	s.await("ctrl+c again to quit", "Ask for anything")
	s.typeText("still here")
	s.awaitStill(fingerTime)
	s.send("\x1b[57414u\x1b[57414;1:3u") // Enter on the keypad
	s.awaitPrompt("still here")
}

func TestANewLineIsWithinReachInTmux(t *testing.T) {
	for name, c := range map[string]struct{ config, key string }{
		"with extended keys": {"set -g extended-keys on\n", "shift+enter"},
		"without":            {"", "ctrl+j"},
	} {
		t.Run(name, func(t *testing.T) {
			s := draftWorld(t, nil).terminalInTmux(c.config)
			s.typeText("one")
			s.awaitStill(4 * fingerTime)
			s.press(c.key)
			s.awaitStill(4 * fingerTime)
			s.paste("two\rthree")
			s.await("│ three")
			s.submit(".")
			s.awaitPrompt("one\ntwo\nthree.")
		})
	}
}
