//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

// The colours of the built-in dark theme.
const darkDim, darkSuccess, darkError = "#74777f", "#7cc98f", "#f2857d"

// quietWorld has no splash and no title, so that a screen holds only what its test puts there.
func quietWorld(t testing.TB, settings object) *world {
	w := newWorld(t)
	quiet := object{"theme": "light/dark", "quietStartup": true, "archimedes.sessionName": object{"enabled": false}}
	maps.Copy(quiet, settings)
	w.settings(quiet)
	return w
}

// numbered returns "PREFIX 001" and so on, each followed by the separator.
func numbered(prefix string, count int, separator string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "%s %03d%s", prefix, n+1, separator)
	}
	return text.String()
}

// held returns a step that stays unfinished until release is called.
func held(step scripted.Step) (_ scripted.Step, release func()) {
	hold := make(chan struct{})
	step.Hold = hold
	return step, func() { close(hold) }
}

func (s *screen) awaitColor(text, foreground string) {
	s.t.Helper()
	s.until(text+" in "+foreground, func() bool {
		got, _ := s.colors(text)
		return got == foreground
	})
}

func TestACallIsGreyWhileItRunsAndThenGreenOrRed(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("notes.txt", numbered("note", 30, "\n"))
	w.model.Play(
		scripted.Step{Thinking: "First the **build**, then the notes.", Calls: []scripted.Call{
			{Name: "bash", Args: object{"command": "echo building; until [ -e go ]; do sleep 0.01; done; seq 8"}},
		}},
		scripted.Step{Calls: []scripted.Call{
			{Name: "read", Args: object{"path": "notes.txt", "offset": 21}}, {Name: "read", Args: object{"path": "missing.txt"}},
		}},
		say("One file is missing."),
	)
	s := w.terminal(100, 30)
	s.submit("Check the project")
	s.await("\n   building")
	s.awaitColor("bash", darkDim)
	s.snapshot("call-running")

	w.write("go", "")
	s.awaitReply("One file is missing.")
	s.awaitColor("bash", darkSuccess)
	s.awaitColor("✗ read", darkError)
	s.snapshot("calls")

	s.press("ctrl+o")
	s.await("note 021", "note 030")
	s.press("ctrl+o")
	s.awaitGone("note 030")
	s.click("read notes.txt")
	s.await("note 030")
	assert.Contains(t, s.text(), "earlier lines", "a click expands one call alone")
}

func TestThinkingFolds(t *testing.T) {
	w := quietWorld(t, object{"hideThinkingBlock": true})
	w.model.Play(scripted.Step{Thinking: "A private thought.", Text: "An answer."})
	s := w.terminal(80, 20, "Think")
	s.awaitReply("An answer.")
	assert.Contains(t, s.text(), "Thinking...")
	assert.NotContains(t, s.text(), "A private thought.")
	s.press("ctrl+t")
	s.await("A private thought.")
	s.click("Thinking...")
	s.awaitGone("A private thought.")
}

func TestRetriesAndCompactionAreNoted(t *testing.T) {
	w := quietWorld(t, object{"compaction": object{"keepRecentTokens": 1}})
	w.model.Play(
		say("First answer."),
		scripted.Step{Status: http.StatusServiceUnavailable, Body: "The server is busy"},
		scripted.Step{Overflow: true}, say("Second answer."),
	)
	w.model.PlaySide(say("The user asked one thing."))
	s := w.terminal(100, 26, "First question", "Second question")
	s.awaitReply("Second answer.")
	s.snapshot("notices")
	s.press("ctrl+o")
	s.await("The user asked one thing.")
}

func TestEscapeEndsALongWaitForARetry(t *testing.T) {
	w := quietWorld(t, object{"retry": object{"baseDelayMs": 50_000}})
	w.model.Play(scripted.Step{Status: http.StatusTooManyRequests, Body: "Slow down"})
	s := w.terminal(100, 20, "Hello")
	s.await("Slow down", "Retrying in")
	s.press("escape")
	s.awaitGone("Retrying in")
	s.submit("Again")
	s.awaitReply("done")
}

func TestAFailedRequestSaysWhy(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(scripted.Step{Status: http.StatusBadRequest, Body: `{"error":{"message":"No such model"}}`})
	s := w.terminal(100, 20, "Hello")
	s.awaitReply("No such model")
	s.awaitColor("No such model", darkError)
}

func TestQueuedMessagesShowAndCanBeTakenBack(t *testing.T) {
	w := quietWorld(t, object{"archimedes.brief": object{"enabled": false}}) // its size shows, and varies by the day
	first, release := held(say("Working on it."))
	w.model.Play(first, say("Steered."), say("Followed up."))
	s := w.terminal(100, 22, "Start")
	s.await("Working on it.")
	s.typeText("and then tidy up")
	s.press("alt+enter")
	s.submit("use tabs")
	s.await("↳ steer use tabs", "↳ then  and then tidy up")
	s.snapshot("queue")

	s.press("alt+up")
	s.awaitGone("↳")
	s.await("│ use tabs", "│ and then tidy up")
	s.press("ctrl+c")
	s.typeText("last of all")
	s.press("alt+enter")
	s.submit("use spaces")
	s.await("↳ steer use spaces")
	release()
	s.awaitReply("Followed up.")
	assert.Equal(t, []string{"Start", "use spaces", "last of all"}, prompts(w.lastRequest()))
}

func TestAFollowUpThatIsEditedStaysOne(t *testing.T) {
	w := quietWorld(t, nil)
	first, release := held(say("Working on it."))
	defer release()
	w.model.Play(first)
	s := w.terminal(100, 22, "Start")
	s.await("Working on it.")
	s.typeText("tidy up")
	s.press("alt+enter")
	s.await("↳ then  tidy up")
	s.press("alt+up")
	s.await("│ tidy up")
	s.submit(" well")
	s.await("↳ then  tidy up well")
}

func TestEscapeStopsTheRunAndReturnsWhatWasQueued(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("bash", object{"command": "echo started; tail -f /dev/null"}))
	s := w.terminal(100, 22, "Start")
	s.await("\n   started")
	s.submit("never sent")
	s.await("↳ steer")
	s.send("\x1b") // as a terminal without the kitty protocol sends it
	s.awaitReply("│ never sent")
	s.awaitColor("bash", darkError)
	s.press("enter")
	s.awaitReply("done")
	assert.Equal(t, []string{"Start", "never sent"}, prompts(w.lastRequest()))
}

func TestShellCommandsReachTheModelUnlessDoubled(t *testing.T) {
	w := quietWorld(t, nil)
	s := w.terminal(100, 26)
	s.submit("!echo $((6 * 7))")
	s.await("● ! echo", "42")
	s.submit("!!echo $((9 * 9)); exit 3")
	s.await("81", "Exit code 3")
	s.submit("!echo waiting; sleep 600")
	s.await("\n   waiting")
	s.press("escape")
	s.await("Stopped.")
	s.typeText("!!ls")
	s.snapshot("shell")

	s.press("ctrl+c")
	s.submit("What did you see?")
	s.awaitReply("done")
	assert.Contains(t, bodyOf(w.lastRequest()), "6 * 7")
	assert.NotContains(t, bodyOf(w.lastRequest()), "9 * 9")
}

func TestNoEscapeSequenceReachesTheTerminal(t *testing.T) {
	const hostile = "\x1b]52;c;SEVBVA==\a\x1b]2;owned\a\x1b[?1003h\x1bP+q\x1b\\\u009b?1004h\x1b[3J"
	for _, mode := range []string{"fullscreen", "regular"} {
		t.Run(mode, func(t *testing.T) {
			w := quietWorld(t, object{"tuiMode": mode})
			w.write("a"+hostile+".txt", "content "+hostile+"\n")
			w.model.Play(
				scripted.Step{Thinking: hostile, Text: "```\n" + hostile + "\n```\n[link](http://x/" + hostile + ")", Chunk: 3, Calls: []scripted.Call{
					{Name: "bash", Args: object{"command": "ls; cat a*; : '" + hostile + "'"}},
					{Name: "edit", Args: object{"path": "a" + hostile + ".txt", "oldText": "content", "newText": hostile}},
					{Name: "read", Args: object{"path": hostile}},
				}},
				scripted.Step{Status: http.StatusBadGateway, Body: hostile}, say("The end."),
			)
			s := w.terminal(100, 50, "--name", "name"+hostile, "prompt"+hostile)
			s.awaitReply("The end.")
			s.press("ctrl+o")
			s.paste("draft" + hostile)
			s.await("draft")
			s.press("ctrl+d", "ctrl+d") // with a draft, these do not quit
			s.signal(sigterm)
			s.awaitExit()
			for _, sequence := range []string{"\x1b]52", "\x1b]2;owned", "?1003h\x1bP", "\x1b[?1003h", "\x1bP+q\x1b", "\u009b", "\x1b[3J"} {
				assert.NotContains(t, s.written(), sequence)
			}
		})
	}
}

func TestTheWindowHasATitleAndShowsProgress(t *testing.T) {
	w := quietWorld(t, object{"terminal": object{"showTerminalProgress": true}})
	reply, release := held(say("Busy."))
	w.model.Play(reply)
	s := w.terminal(80, 20)
	awaitTitle := func(want string) {
		s.until("the title "+want, func() (has bool) {
			s.look(func(*vt.Emulator) { has = s.title == want })
			return has
		})
	}
	awaitTitle("project · Archimedes")
	s.submit("/name Tidy up")
	awaitTitle("Tidy up · Archimedes")
	assert.NotContains(t, s.written(), "\x1b]9;4;3")

	s.submit("Go")
	s.awaitWritten("\x1b]9;4;3")
	release()
	s.until("the end of the progress", func() bool {
		return strings.LastIndex(s.written(), "\x1b]9;4;0") > strings.LastIndex(s.written(), "\x1b]9;4;3")
	})
}

func TestKeysCanBeReboundAndABadSettingIsNamed(t *testing.T) {
	w := quietWorld(t, object{"outputPad": "wide", "archimedes.footer": object{"splitThreshold": -1}})
	w.write(w.agentDir+"/keybindings.json", "\ufeff{\r\n  // mine\r\n  \"app.tools.expand\": \"Ctrl+Y\",\r\n  \"app.clear\": \"hyper+q\"\r\n}")
	w.model.Play(call("bash", object{"command": "seq 101 120"}))
	s := w.terminal(160, 40, "Count")
	s.awaitReply("done")
	s.await("outputPad must be", "archimedes.footer.splitThreshold must be", `app.clear has the unknown key "hyper+q"`, "earlier lines · ctrl+y")
	s.press("ctrl+y")
	s.awaitGone("earlier lines")
	s.quit()
}

func TestASessionFromPiIsDrawn(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("a.txt", "one\n")
	w.model.Play(
		scripted.Step{Thinking: "A small edit.", Calls: []scripted.Call{
			{Name: "edit", Args: object{"path": "a.txt", "edits": []object{{"oldText": "one", "newText": "two"}}}},
		}},
		say("Changed it."),
	)
	assert.Zero(t, w.pipe(pi, "", "-p", "Change a.txt").code)
	s := w.terminal(100, 24, "-c")
	s.await("Change a.txt", "A small edit.", "● edit a.txt", "two", "Changed it.")
	s.press("up")
	s.await("│ Change a.txt")
}

func TestTheEndOfALargeSessionShowsFirstAndWhatIsTypedMeanwhileIsKept(t *testing.T) {
	w := quietWorld(t, nil)
	s := w.emulate(w.command(archimedes, "--session", longSession(w, 2400)), 100, 30)
	s.await(lastWord)
	s.send("typed early")
	s.await("│ typed early", lastWord)
	assert.Less(t, strings.Index(s.written(), lastWord), strings.Index(s.written(), "Opening the session"))
	assert.NotContains(t, s.text(), "Opening the session")
	s.quit()
}
