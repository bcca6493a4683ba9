//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALongCommandBecomesAJobUnlessItSetATimeout(t *testing.T) {
	settings := object{"archimedes.wait": object{"backgroundAfterSeconds": 1}}
	hereAndInPi(t, settings, func(t *testing.T, w *world, agent program) {
		w.write("kept", "mine\n")
		c := w.rpc(agent, "--permission", "full")
		assert.Regexp(t, `^listening\n\n\[The command is still running after 1 s, and goes on as job 1\.`,
			c.result(running("echo early > early; echo listening; "+untilGo+"; echo late > kept; echo stopping")))
		w.write("go", "")
		c.until("agent_settled")
		assert.Regexp(t, `^Job 1 .* exited with code 0.\nstopping$`, lastWords(w.lastRequest()))
		c.slash("/rewind-revert", leaveAlone)
		assert.Equal(t, "mine\n", w.read("kept"))
		assert.NoFileExists(t, w.path("early"))

		assert.Contains(t, c.result(call("bash", object{"command": "tail -f /dev/null", "timeout": 1.3})), "timed out after 1.3 s")
	})
}

func TestAnUnwatchedCommandThatBecomesAJobTakesNoLaterSaveForItsOwn(t *testing.T) {
	w := quietWorld(t, nil)
	c := w.rpc(archimedes, "--permission", "full")
	assert.Contains(t, c.refusal("plugin_action", "plugin", "wait", "action", "background"), "waiting for no command")
	w.model.Play(running("# unwatched\necho $$ > pid; " + untilGo))
	c.send("prompt", "message", "Go")
	w.awaitPID()
	c.send("plugin_action", "plugin", "wait", "action", "background")
	c.until("agent_settled")
	w.write("saved-by-the-person", "mine")
	w.write("go", "")
	c.until("agent_settled")
	listed := c.notice("/rewind-list")
	assert.Regexp(t, `(?s)pid.*what a background job changed`, listed)
	assert.NotContains(t, listed, "saved-by-the-person")
}

func TestCtrlBMovesACommandToTheBackgroundAndElseTheCursor(t *testing.T) {
	hereAndInPi(t, nil, func(t *testing.T, w *world, agent program) {
		w.model.Play(running("echo serving-$((40+2)); exec tail -f /dev/null"), say("It runs."))
		s := w.emulate(w.command(agent), 100, 30)
		s.await("╭──")
		s.submit("Serve")
		s.await("serving-42")
		if !testing.Short() {
			s.await("ctrl+b moves the command to the background")
			s.portray("background-hint-" + strings.ReplaceAll(t.Name(), "/", "-"))
		}
		s.press("ctrl+b")
		s.await("It runs.", "1 job")
		if agent == archimedes {
			s.await("background as job 1.]")
		}
		assert.Regexp(t, `^serving-42\n\n\[The user has moved the command to the background as job 1\.`, w.lastResult())
		s.typeText("ac")
		s.press("ctrl+b")
		s.typeText("b")
		s.await("abc")
	})
}

func TestTheToolsHelpAModelOn(t *testing.T) {
	hereAndInPi(t, nil, func(t *testing.T, w *world, agent program) {
		w.sh(firstCommit + "git config user.name T; git config user.email t@example.org; echo b >> a")
		w.env = append(w.env, "GIT_EDITOR=tail -f", "PAGER=tail -f /dev/null")
		w.write("src/parser.go", "\ufeffold(old)\r\nkeep\r\nold\r\n")
		w.write("shot.png", sunsetPNG(t, 8, 8))
		c := w.rpc(agent, "--permission", "full")
		assert.Regexp(t, `(?s)No editor opens here.* -m.*empty commit message`, c.result(running("git commit -a")))
		assert.Contains(t, c.result(running("git -p log")), "first")
		assert.Contains(t, c.result(running("vim a")), "vim would wait for keys")
		assert.Regexp(t, `(?s)^1\n2\n.*\n200\n\[… 3001 lines are left out …\]\n3202\n.*\n5000\n\n\[`, c.result(running("seq 5000")))
		assert.Regexp(t, `^START0+\n\[… \d+ bytes are left out …\]\n0+END\n`, c.result(running("printf START%0200000dEND 0")))

		for typed, want := range map[string]string{"src/praser.go": "src/parser.go", "lib/Parser.go": "src/parser.go", "shot.jpg": "shot.png"} {
			assert.Contains(t, c.result(readStep(typed)), "Near names: "+want)
		}
		assert.Contains(t, c.result(editStep("parser.go", "a", "b")), "Near names: src/parser.go")
		assert.NotContains(t, c.result(readStep("unlike.txt")), "Near")
		assert.Equal(t, "src is a directory:\nparser.go", c.result(readStep("src")))
		assert.Contains(t, c.result(readStep("shot.png")), "shot.png")

		for word, args := range map[string]object{
			"one":   {"edits": []object{{"oldText": "old", "newText": "one", "replaceAll": true}}},
			"two":   {"edits": []object{{"oldText": "old", "newText": "two"}}, "replace_all": true},
			"three": {"oldText": "old", "newText": "three", "replaceAll": "true"},
		} {
			w.write("src/parser.go", "\ufeffold(old)\r\nkeep\r\nold\r\n")
			args["path"] = "src/parser.go"
			told := c.result(call("edit", args))
			assert.Equal(t, strings.ReplaceAll("\ufeffX(X)\r\nkeep\r\nX\r\n", "X", word), w.read("src/parser.go"), told)
		}
	})
}

func TestSearchNeedsNoProgram(t *testing.T) {
	w := quietWorld(t, nil)
	w.env = append(w.env, "PATH="+t.TempDir())
	w.write("src/a.go", "needle\n")
	c := w.rpc(archimedes)
	assert.Equal(t, "src/a.go:1: needle", c.result(call("grep", object{"pattern": "need.e"})))
	assert.Contains(t, w.lastBrief(), "Shell: bash, without rg.")
	w.succeed("--exclude-tools", "read", "-p", "hi")
	assert.NotContains(t, w.lastRequest().Tools, "grep", "it would show what read may not")
}

func TestAHookSeesReplaceAllAndKeepsItWhenItRewrites(t *testing.T) {
	rewrite := logging + "; " + specific(object{"hookEventName": "PreToolUse", "updatedInput": object{"file_path": "a", "new_string": "z"}})
	w := hookedWorld(t, object{"PreToolUse": on("Edit", rewrite)})
	w.write("a", "x x\n")
	told := w.rpc(archimedes).result(call("edit", object{"file_path": "a", "old_string": "x", "new_string": "y", "replace_all": true}))
	require.Equal(t, "z z\n", w.read("a"), told)
	assert.Contains(t, told, "2 replacements")
	assert.Equal(t, true, at(w.hookLog(), "0.tool_input.replace_all"))
}
