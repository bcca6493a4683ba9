//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// deltas is a reply of the Completions API, spelled out.
func deltas(finish string, each ...string) scripted.Step {
	var raw strings.Builder
	for _, delta := range each {
		fmt.Fprintf(&raw, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	return scripted.Step{Raw: raw.String() + `data: {"choices":[{"finish_reason":"` + finish + `"}]}` + "\n\n"}
}

func TestSloppyCallsRunOnceAsTheyWereMeant(t *testing.T) {
	onEveryProvider(t, func(t *testing.T, provider string) {
		w := newWorld(t)
		twice := scripted.Call{ID: "abcDEF123", Name: "bash", Args: object{"command": "echo ran >> log"}}
		w.model.Play(
			scripted.Step{Calls: []scripted.Call{twice, twice}},
			call(" Write ", scripted.RawArgs("{\"path\":\"Makefile\",\"content\":\"all:\n\tgrep '\\d\\.' x\n\"}")),
			call("write", scripted.RawArgs("{\"path\":\"cut\",\"content\":\"one\ntw")),
			scripted.Step{Chunk: 3, Text: "<think>All is well.</think>\n\nBuilt."},
		)
		assert.Equal(t, "Built.\n", w.succeed("-p", "--model", provider+"/m", "go"))
		assert.Equal(t, "ran\n", w.read("log"))
		assert.Equal(t, "all:\n\tgrep '\\d\\.' x\n", w.read("Makefile"))
		assert.NoFileExists(t, w.path("cut"))
	})
}

func TestTheGateKnowsAToolByAnySpellingOfItsName(t *testing.T) {
	w := newWorld(t)
	w.write("keep/file", "mine")
	w.model.Play(call("functions.BASH", object{"command": "rm -rf " + w.home}))
	assert.Contains(t, w.run("-p", "go").stderr, "refused")
	assert.FileExists(t, w.path("keep/file"))
}

func TestAGatewaysDialectIsReadAndItsSignatureSurvivesARestart(t *testing.T) {
	const signed = `"extra_content":{"google":{"thought_signature":"c2lnbmVk"}}`
	w := newWorld(t)
	w.model.Play(
		deltas("tool_use", `{"tool_calls":[{"index":"0","id":41,`+signed+`,"function":{"name":"write","arguments":{"path":"f","content":"1"}}}]}`),
		deltas("END_TURN", `{"content":[{"type":"thinking","thinking":"So."},{"type":"text","text":"Writ"}]}`, `{"content":"ten."}`),
	)
	assert.Equal(t, "Written.\n", w.succeed("-p", "go"))
	assert.Equal(t, "1", w.read("f"))
	w.succeed("-c", "-p", "again")
	assert.Contains(t, bodyOf(w.lastRequest()), `"id":"41","type":"function",`+signed)
}

func TestImagesApartFromTheirCallsNameTheirFiles(t *testing.T) {
	w := newWorld(t)
	var calls []scripted.Call
	for _, name := range []string{"old.png", "new.png"} {
		file, err := os.Create(w.path(name))
		require.NoError(t, err)
		require.NoError(t, png.Encode(file, image.NewGray(image.Rect(0, 0, 2, 2))))
		require.NoError(t, file.Close())
		calls = append(calls, scripted.Call{Name: "read", Args: object{"path": name}})
	}
	w.model.Play(scripted.Step{Calls: calls})
	w.succeed("-p", "compare")
	sent := w.lastRequest().Messages
	assert.Equal(t, 2, sent[len(sent)-1].Images)
	assert.Regexp(t, `1\. read: old.png.*\n2\. read: new.png`, sent[len(sent)-1].Text)
}

func TestAReplyThatDoesNothingIsSentBackAndThenFails(t *testing.T) {
	for cause, step := range map[string]scripted.Step{
		"empty":     {Text: " \n"},
		"reasoning": {Thinking: "I should write it."},
		"as text":   say(`{"name": "write", "arguments": {"path": "f", "content": "1"}}`),
	} {
		t.Run(cause, func(t *testing.T) {
			onEveryProvider(t, func(t *testing.T, provider string) {
				w := newWorld(t)
				w.model.Play(step, step, call("write", object{"path": "f", "content": "1"}), step, say("Written."))
				assert.Equal(t, "Written.\n", w.succeed("-p", "--model", provider+"/m", "go"))
				assert.Equal(t, "1", w.read("f"))
				sent := w.lastRequest().Messages
				assert.Contains(t, sent[len(sent)-1].Text, cause)

				w.model.Play(step, step, step)
				got := w.run("-p", "--model", provider+"/m", "go")
				assert.Equal(t, outcome{stderr: got.stderr, code: 1}, got)
				assert.Regexp(t, cause+".*3 times in a row", got.stderr)
			})
		})
	}
}

func TestAModelThatRepeatsAFailingCallIsToldAndThenStopped(t *testing.T) {
	w := newWorld(t)
	w.model.Respond(func(scripted.Request) scripted.Step { return call("read", object{"path": "absent"}) })
	got := w.run("-p", "go")
	assert.Equal(t, 1, got.code)
	assert.Regexp(t, "the same read call failed 12 times.*absent", got.stderr)
	assert.Len(t, w.model.Requests(), 12)
	assert.Contains(t, bodyOf(w.model.Requests()[3]), "has now failed 3 times")

	w.model.Play(call("read", object{"path": "absent"}), say("It is gone."))
	assert.Equal(t, "It is gone.\n", w.succeed("-c", "-p", "try once more"))
}

func TestAChildThatRepeatsAFailingCallIsStoppedAndItsParentGoesOn(t *testing.T) {
	w := newWorld(t)
	w.model.Play(call("subagent", object{"task": "CHILD"}))
	w.model.Respond(func(req scripted.Request) scripted.Step {
		if strings.Contains(req.Messages[0].Text, "CHILD") {
			return call("bash", object{"command": "exit 7"})
		}
		return say(req.Messages[len(req.Messages)-1].Text)
	})
	assert.Contains(t, w.succeed("-p", "go"), "the same bash call failed")
}

func TestPollingAndFlakyTestsGoOn(t *testing.T) {
	w := newWorld(t)
	poll := call("bash", object{"command": "echo . >> polls; n=$(wc -l < polls); echo pending $n; [ $n -ge 20 ]"})
	flaky := call("bash", object{"command": "echo . >> runs; [ $(wc -l < runs) -ge 6 ]"})
	w.model.Play(slices.Concat(slices.Repeat([]scripted.Step{poll}, 20), slices.Repeat([]scripted.Step{flaky}, 6))...)
	assert.Equal(t, "done\n", w.succeed("-p", "go"))
	assert.Len(t, w.model.Requests(), 27)
}

func TestPrintSaysThatItWaitsForStdin(t *testing.T) {
	cmd := newWorld(t).command(archimedes, "-p", "hello")
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	said, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(t, err)
	assert.Contains(t, said, "waiting for the end of stdin")
	require.NoError(t, stdin.Close())
	require.NoError(t, cmd.Wait())
}
