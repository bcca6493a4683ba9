//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func TestPrintFixesAFileOnEveryAPI(t *testing.T) {
	for provider := range providers {
		t.Run(provider, func(t *testing.T) {
			w := newWorld(t)
			w.write("greet.sh", "# caf\xe9\r\necho helo\r\n")
			w.model.Play(
				scripted.Step{Thinking: "look first", Calls: []scripted.Call{{Name: "read", Args: object{"path": "greet.sh"}}}},
				scripted.Step{Calls: []scripted.Call{
					{Name: "edit", Args: object{"path": "greet.sh", "edits": []object{{"oldText": "helo", "newText": "hello"}}}},
					{Name: "bash", Args: object{"command": "sh greet.sh"}},
				}},
				say("Fixed."))

			assert.Equal(t, "Fixed.\n", w.succeed("--model", provider+"/m", "-p", "fix the typo"))
			assert.Equal(t, "# caf\xe9\r\necho hello\r\n", w.read("greet.sh"))
			sent := w.lastRequest().Messages
			assert.Contains(t, sent[len(sent)-1].Text, "hello", "the command runs after the edit of the same turn")
			assert.Len(t, w.model.Requests(), 3, "a script pays for no title")
		})
	}
}

func TestPipedInputAndFilesJoinTheFirstPrompt(t *testing.T) {
	w := newWorld(t)
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3000, 10))))
	w.write("shot.png", picture.String())
	notes := w.write("notes.txt", "\uFEFFa note\n")

	got := w.pipe(archimedes, "piped\n", "@notes.txt", "first", "@shot.png", "- second")
	require.Equal(t, outcome{stdout: "done\n"}, got)
	sent := w.lastRequest().Messages
	require.Len(t, sent, 3)
	assert.True(t, strings.HasPrefix(sent[0].Text, "piped\n\n<file name=\""+notes+"\">\na note\n</file>"), sent[0].Text)
	assert.Contains(t, sent[0].Text, "\n\nfirst")
	assert.Equal(t, 1, sent[0].Images)
	assert.Equal(t, "- second", sent[2].Text)
}

func TestJSONModeStartsWithTheHeaderAndEndsSettled(t *testing.T) {
	w := newWorld(t)
	w.model.Play(say("a\u2028b"))
	var records []object
	for line := range strings.Lines(w.succeed("--mode", "json", "hi")) {
		var record object
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		records = append(records, record)
	}
	assert.Equal(t, []any{"session", 3.0, w.project}, []any{records[0]["type"], records[0]["version"], records[0]["cwd"]})
	assert.Equal(t, object{"type": "agent_settled", "aborted": false}, records[len(records)-1])
	assert.Equal(t, "a\u2028b", at(ofType(records, "message_end"), "-1.message.content.0.text"))
	assert.Empty(t, ofType(records, "response"))
}

func TestFailuresExitNonZero(t *testing.T) {
	refused := scripted.Step{Status: http.StatusBadRequest, Body: `{"error":{"message":"no \u001b[2Jway"}}`}
	for name, test := range map[string]struct {
		step           scripted.Step
		args           []string
		stdout, stderr string
	}{
		"a refusal":            {step: refused, stderr: "no [2Jway"},
		"a cut-off answer":     {step: scripted.Step{Text: "half", Length: true}, stdout: "half\n", stderr: "output limit"},
		"an unknown model":     {args: []string{"--model", "nonesuch"}, stderr: "nonesuch"},
		"an unknown flag":      {args: []string{"--nonesuch"}, stderr: "--help"},
		"a bad level":          {args: []string{"--thinking", "hard"}, stderr: "xhigh"},
		"a missing file":       {args: []string{"@absent.txt"}, stderr: "absent.txt"},
		"flags at odds":        {args: []string{"--fork", "x", "-c"}, stderr: "together"},
		"a mixed list":         {args: []string{"-t", "read,+grep"}, stderr: "not both"},
		"an unsafe session id": {args: []string{"--session-id", "../x"}, stderr: "letters and digits"},
		"an unknown session":   {args: []string{"--session", "abc"}, stderr: "no such session"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Play(test.step)
			got := w.run(append(test.args, "-p", "hi")...)
			assert.Equal(t, 1, got.code)
			assert.Equal(t, test.stdout, got.stdout)
			assert.Contains(t, got.stderr, test.stderr)
		})
	}

	w := newWorld(t)
	w.model.Play(refused)
	assert.Equal(t, 1, w.run("--mode", "json", "hi").code)
	assert.Contains(t, w.run("config").stderr, "/plugins")
	assert.Len(t, w.model.Requests(), 1)
}

func TestWithNoModelTheErrorSaysWhatToDo(t *testing.T) {
	w := bareWorld(t)
	got := w.run("-p", "hi")
	assert.Equal(t, 1, got.code)
	assert.Contains(t, got.stderr, "archimedes auth login")
	assert.Empty(t, w.sessions())

	assert.Contains(t, w.run("--model", "anthropic/claude-sonnet-4-5", "-p", "hi").stderr, "ANTHROPIC_API_KEY")

	w.write(filepath.Join(w.agentDir, "models.json"), "{\n  \"providers\": {,}\n}")
	assert.Contains(t, w.run("-p", "hi").stderr, "models.json: line 2")
}

func TestToolFlagsAndSettings(t *testing.T) {
	for _, test := range []struct {
		setting []string
		args    []string
		want    []string
	}{
		{want: []string{"read", "bash", "edit", "write", "grep"}},
		{args: []string{"-t", "read, grep,f*"}, want: []string{"read", "grep", "find"}},
		{args: []string{"--tools", "-write,+ls"}, want: []string{"read", "bash", "edit", "grep", "ls"}},
		{args: []string{"-xt", "bash,e*"}, want: []string{"read", "write", "grep"}},
		{args: []string{"-nt"}},
		{args: []string{"-nbt"}},
		{setting: []string{"read", "+ls"}, want: []string{"read", "ls"}},
		{setting: []string{"-bash"}, args: []string{"-t", "+grep"}, want: []string{"read", "edit", "write", "grep"}},
		{setting: []string{}},
	} {
		t.Run(strings.Join(append(test.setting, test.args...), " "), func(t *testing.T) {
			w := newWorld(t)
			w.settings(object{"defaultTools": test.setting})
			w.succeed(append(test.args, "--no-extensions", "-p", "hi")...)
			assert.Equal(t, test.want, w.model.Requests()[0].Tools)
		})
	}
}

func TestInstructionsReachTheModelAndProjectsNeedTrust(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.agentDir, "AGENTS.md"), "USER-RULE")
	w.write("CLAUDE.md", "PROJECT-RULE")
	w.write(".pi/APPEND_SYSTEM.md", "PROJECT-APPENDIX")
	w.write(".pi/prompts/fix.md", "Fix $1")
	w.write(".pi/settings.json", `{"defaultModel": "other"}`)

	assert.Regexp(t, "(?s)--approve.*There is no command /fix", w.run("-p", "/fix it").stderr)
	w.run("-p", " /fix it")
	untrusted := w.lastRequest()
	assert.Regexp(t, "(?s)USER-RULE.*PROJECT-RULE", untrusted.System)
	assert.NotContains(t, untrusted.System, "PROJECT-APPENDIX")
	assert.Equal(t, []string{"m", " /fix it"}, []string{untrusted.Model, untrusted.Messages[0].Text})

	w.writeJSON(filepath.Join(w.agentDir, "trust.json"), object{w.home: true})
	w.succeed("-p", "/fix it")
	trusted := w.lastRequest()
	assert.Contains(t, trusted.System, "PROJECT-APPENDIX")
	assert.Equal(t, []string{"other", "Fix it"}, []string{trusted.Model, trusted.Messages[0].Text})

	w.write("extra.md", "FROM-FILE")
	w.succeed("-na", "-nc", "--system-prompt", "ONLY-THIS", "--append-system-prompt", "extra.md", "-p", "hi")
	assert.Regexp(t, "^ONLY-THIS\n\nFROM-FILE\n\nWorking directory", w.lastRequest().System)
}

func TestBadSettingsAreNamedAndTheRestApplies(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.agentDir, "settings.json"), "\uFEFF{\r\n // mine\r\n"+
		`"defaultProvider": "messages", "defaultModel": "other", "retry": {"maxRetries": "many"},}`)
	got := w.run("-p", "hi")
	assert.Equal(t, 0, got.code)
	assert.Contains(t, got.stderr, "retry.maxRetries must be a whole number")
	assert.Equal(t, "other", w.lastRequest().Model)
}

func TestWhatNeedsPiIsSaidOnce(t *testing.T) {
	w := newWorld(t)
	w.settings(object{"defaultTools": []string{"+codemode"}})
	assert.Regexp(t, "inside Pi: the codemode tool", w.run("-p", "hi").stderr)
	w.succeed("-p", "hi")
}

func TestHelpVersionModelsAndCompletions(t *testing.T) {
	w := newWorld(t)
	assert.Regexp(t, `^\d+\.\d+\.\d+\n$`, w.succeed("-v"))
	assert.Regexp(t, `-nbt, +--no-builtin-tools`, w.succeed("--help"))
	assert.Regexp(t, `^provider .*\ngemini +other +128K +16.4K +yes +yes\n$`, w.succeed("--list-models", "gem oth"))
	assert.Contains(t, w.run("__complete", "--model", "").stdout, "responses/other\n")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, w.succeed("completion", shell), "__complete")
	}
	w.succeed("-p", "help")
	assert.Equal(t, "help", w.lastRequest().Messages[0].Text, "after -p a command's name is a prompt")
}

func TestAgentDirFlagMovesEverything(t *testing.T) {
	w := newWorld(t)
	moved := filepath.Join(w.home, "elsewhere")
	require.NoError(t, os.Rename(w.agentDir, moved))
	w.agentDir = moved
	w.model.Play(call("bash", object{"command": `echo "$PI_CODING_AGENT_DIR $PI_MODEL $PI_SESSION_FILE" > env.txt`}))
	w.succeed("--agent-dir", moved, "-p", "hi")
	assert.Equal(t, moved+" m "+w.sessions()[0]+"\n", w.read("env.txt"))
}
