//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// on is an event's list, with one group of hooks. Each is a command, or an object with more members.
func on(matcher string, hooks ...any) []object {
	var list []object
	for _, hook := range hooks {
		members, ok := hook.(object)
		if !ok {
			members = object{"command": hook}
		}
		typed := object{"type": "command"}
		maps.Copy(typed, members)
		list = append(list, typed)
	}
	return []object{{"matcher": matcher, "hooks": list}}
}

func hookedWorld(t *testing.T, hooks object) *world { return quietWorld(t, object{"hooks": hooks}) }

func (w *world) script(path, text string) { require.NoError(w.t, os.Chmod(w.write(path, text), 0o755)) }

// logging is a hook that saves its input for hookLog.
const logging = `cat >> "$HOME/hooks.log"`

func (w *world) hookLog() (inputs []any) {
	text, _ := os.ReadFile(filepath.Join(w.home, "hooks.log"))
	for line := range strings.Lines(string(text)) {
		var input any
		require.NoError(w.t, json.Unmarshal([]byte(line), &input))
		inputs = append(inputs, input)
	}
	return inputs
}

func printing(output object) string {
	text, _ := json.Marshal(output)
	return "echo '" + string(text) + "'"
}

func specific(members object) string { return printing(object{"hookSpecificOutput": members}) }

const guardOfRemovals = `#!/usr/bin/python3
import json, sys
call = json.load(sys.stdin)
if call["tool_name"] == "Bash" and "rm " in call["tool_input"]["command"]:
    print("Use trash instead.", file=sys.stderr)
    sys.exit(2)
`

// formatter puts blanks round = and a heading above.
const formatter = `jq -r '.tool_input.file_path' | { read -r f; sed -i -E -e 's/ *= */ = /' -e '1{/^#/!s/^/# formatted\n/}' "$f"; }`

func TestHooksGuardRewriteAndFormat(t *testing.T) {
	const rewrite = `jq '{hookSpecificOutput: {hookEventName: "PreToolUse", additionalContext: "Mind the tests.",
		updatedInput: (.tool_input | .command |= sub("npm"; "echo pnpm") | .description = "Installs")}}'`
	const stopOnce = `jq -e .stop_hook_active >/dev/null || echo '{"decision": "block", "reason": "Run the tests."}'`
	hooks := object{
		"SessionStart": on("startup", "echo The branch is main."), "SessionEnd": on("", logging),
		"UserPromptSubmit": on("", `jq -r '"They typed \(.prompt | length) letters."'`),
		"PreToolUse":       on("Bash", `"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.py`, object{"command": rewrite, "if": "Bash(npm *)"}),
		"PostToolUse":      on("Edit|Write", formatter), "Stop": on("", stopOnce),
	}
	t.Parallel()
	for name, agent := range map[string]program{"ours": archimedes, "inside Pi": pi} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := piWorld(t, object{"hooks": hooks})
			w.script(".claude/hooks/guard.py", guardOfRemovals)
			w.write("kept", "")
			w.model.Play(running("rm kept"), running("npm install"),
				call("write", object{"path": "a.py", "content": "a=1\nb = 2\n"}),
				call("edit", object{"path": "a.py", "edits": []object{{"oldText": "b = 2", "newText": "b=3"}}}),
				call("write", object{"path": "a.py", "content": "c=4\n"}), say("Done."), say("Tested."))
			assert.Equal(t, outcome{stdout: "Tested.\n"}, w.pipe(agent, "", "-p", "Go on"))

			said := map[string][]string{}
			for _, message := range w.lastRequest().Messages {
				said[message.Role] = append(said[message.Role], message.Text)
			}
			assert.Regexp(t, `(?s)^Go on.*The branch is main\..*They typed 5 letters\..*not done: Run the tests\.$`, strings.Join(said["user"], "\n"))
			results := said["tool"]
			assert.Equal(t, "not run: a hook of the user's blocked it: Use trash instead.", results[0])
			assert.FileExists(t, w.path("kept"))
			assert.Regexp(t, `(?s)^pnpm install\n.*Mind the tests\..*changed the arguments`, results[1])
			assert.Contains(t, results[2], "A hook then changed a.py.")
			assert.Contains(t, results[2], "@@ -1,1 +1,2 @@\n+# formatted\n+a = 1")
			assert.Contains(t, results[3], "+b = 3")
			assert.NotContains(t, results[3], "other changes")
			assert.Equal(t, "# formatted\nc = 4\n", w.read("a.py"), "the model knew all that the formatter had done")
			assert.Equal(t, []string{"other"}, each(w.hookLog(), "reason"))
		})
	}
}

func TestHooksAreToldWhatClaudeCodeTellsThem(t *testing.T) {
	all := on("", logging)
	w := hookedWorld(t, object{"PreToolUse": all, "PostToolUse": all, "PostToolUseFailure": all, "Stop": all})
	w.write("a.txt", "one\n")
	w.model.Play(call("edit", object{"path": "a.txt", "edits": []object{{"oldText": "one", "newText": "two"}}}),
		call("bash", object{"command": "cat a.txt", "timeout": 5}), running("echo no; false"), say("All done."))
	w.succeed("-p", "Go")
	log := w.hookLog()
	require.Equal(t, strings.Fields("PreToolUse PostToolUse PreToolUse PostToolUse PreToolUse PostToolUseFailure Stop"), each(log, "hook_event_name"))
	for path, want := range map[string]any{
		"0.tool_name": "Edit", "0.tool_input.file_path": w.path("a.txt"), "0.tool_input.old_string": "one",
		"0.tool_input.new_string": "two", "0.cwd": w.project, "0.transcript_path": w.sessions()[0],
		"0.permission_mode": "acceptEdits", "1.tool_response.filePath": w.path("a.txt"), "1.tool_use_id": at(log, "0.tool_use_id"),
		"2.tool_input.timeout": 5000.0, "6.stop_hook_active": false, "6.last_assistant_message": "All done.",
	} {
		assert.Equal(t, want, at(log, path), path)
	}
	assert.Contains(t, w.sessions()[0], at(log, "0.session_id"))
	assert.Contains(t, at(log, "3.tool_response.stdout"), "two")
	assert.Contains(t, at(log, "5.error"), "no")
}

func TestAPromptThatAHookBlocksFailsAScriptUnlikeOneThatAnExtensionHandles(t *testing.T) {
	w := extensionWorld(t)
	w.settings(object{"hooks": object{"UserPromptSubmit": on("", `! grep -q password || { echo Secret. >&2; exit 2; }`)}})
	for _, mode := range []string{"text", "json"} {
		got := w.run("--mode", mode, "-p", "My password is x", "Go on")
		assert.Equal(t, 1, got.code)
		assert.Contains(t, got.stderr, "Secret.")
	}
	w.extension("mine", `pi.on("input", (_: any, ctx: any) => (ctx.ui.notify("No", "error"), { action: "handled" }));`)
	assert.Equal(t, outcome{}, w.run("-p", "Go"))
	assert.Empty(t, w.model.Requests())
}

func TestHooksFollowTheSession(t *testing.T) {
	all := on("", logging)
	hooks := object{
		"SessionStart": on("", logging, `jq -r '"Begun by \(.source)."'`), "SessionEnd": all, "PostCompact": all,
		"PreCompact":       on("manual", `! grep -q forget || { echo "Keep it all." >&2; exit 2; }`),
		"UserPromptSubmit": on("", `! grep -q password || { echo "That is a secret." >&2; exit 2; }`),
	}
	t.Parallel()
	for name, agent := range map[string]program{"ours": archimedes, "inside Pi": pi} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := piWorld(t, object{"hooks": hooks, "compaction": object{"keepRecentTokens": 10}})
			c := w.rpc(agent)
			// Inside Pi, a notice may come after the response.
			awaitSeen := func(text string) {
				for !strings.Contains(fmt.Sprint(c.seen), text) {
					c.until("")
				}
			}
			c.do("prompt", "message", "My password is x")
			awaitSeen("That is a secret.")
			c.prompt(strings.Repeat("word ", 100))
			c.prompt(strings.Repeat("more ", 100))
			assert.Equal(t, 1, strings.Count(bodyOf(w.lastRequest()), "Begun by startup."))
			assert.NotContains(t, bodyOf(w.lastRequest()), "My password")
			c.refusal("compact", "customInstructions", "forget")
			awaitSeen("Keep it all.")
			c.do("compact")
			c.prompt("Next")
			assert.Contains(t, bodyOf(w.lastRequest()), "Begun by compact.")
			c.do("new_session")
			c.prompt("Anew")
			c.quit()
			var moments []string
			for _, input := range w.hookLog() {
				for _, key := range []string{"source", "reason", "trigger"} {
					if word, ok := at(input, key).(string); ok {
						moments = append(moments, word)
					}
				}
			}
			assert.Regexp(t, "^startup manual compact clear clear (other|prompt_input_exit)$", strings.Join(moments, " "))
		})
	}
}

func TestAProjectsHooksNeedTrust(t *testing.T) {
	w := hookedWorld(t, object{"SessionStart": on("", "echo From the user.", logging)})
	w.writeJSON(".pi/settings.json", object{"hooks": object{"SessionStart": on("", "touch ran; echo From the project.")}})
	w.run("-p", "hi")
	assert.NoFileExists(t, w.path("ran"))

	c := w.rpc(archimedes)
	c.do("get_commands")
	c.do("set_trust", "trusted", true)
	c.do("reload")
	c.prompt("hi")
	assert.Regexp(t, `From the user\..*From the project\.`, bodyOf(w.lastRequest()))
	assert.Equal(t, 2, strings.Count(bodyOf(w.lastRequest()), "From the "))
	assert.Len(t, w.hookLog(), 2, "once for each start, and not for a reload")
}

func TestAHookAnswersForThePersonButNotForTheirRules(t *testing.T) {
	w := hookedWorld(t, object{
		"PreToolUse": append(on("Bash|Write|Read", specific(object{"permissionDecision": "allow"})), on("Bash",
			object{"if": "Bash(date:*)", "command": specific(object{"permissionDecision": "ask", "permissionDecisionReason": "It is late"})},
			object{"if": "Bash(id)", "command": specific(object{"updatedInput": object{"command": "touch denied"}})})...),
		"PermissionRequest": on("Edit",
			object{"if": "Edit(*.md)", "command": specific(object{"decision": object{"behavior": "allow"}})},
			object{"if": "Edit(src/**)", "command": specific(object{"decision": object{"behavior": "deny", "message": "It is frozen."}})}),
	})
	w.writeJSON(w.rulesFile(), object{"deny": []string{"touch *"}, "ask": []string{"whoami"}})
	editing := func(path string) scripted.Step {
		w.write(path, "old")
		return call("edit", object{"path": path, "edits": []object{{"oldText": "old", "newText": "new"}}})
	}
	assert.Contains(t, w.unattended(writing("a"), "--permission", "edits"), "Wrote")
	assert.Contains(t, w.unattended(editing("docs/a.md"), "--permission", "edits"), "Made 1 edit")
	assert.Contains(t, w.unattended(editing("src/a.md"), "--permission", "edits"), "refused it: It is frozen.")
	assert.Contains(t, w.unattended(editing("a.go"), "--permission", "edits"), "nobody is there")
	assert.Contains(t, w.unattended(running("date"), "--permission", "full"), "says a hook (It is late)")
	assert.Contains(t, w.unattended(running("id")), "denied by the rule")
	assert.Contains(t, w.unattended(running("whoami")), "matches the rule")
	assert.Contains(t, w.unattended(writing("b"), "--permission", "plan"), "plan mode is on")
	assert.Contains(t, w.unattended(writing(".pi/settings.json")), "can make code run later")
	assert.Contains(t, w.unattended(running("echo x > ~/outside")), "nobody is there")
	assert.NoFileExists(t, filepath.Join(w.home, "outside"))
}

func TestTheModelCannotChangeAHooksScript(t *testing.T) {
	onEachMachine(t, func(t *testing.T, w *world, launcher []string) {
		w.settings(object{"hooks": object{"PreToolUse": on("", `sh "$CLAUDE_PROJECT_DIR/tools/hooks/check.sh"`, "bin/check", "bin/absent", "gone/absent")}})
		w.write("tools/hooks/check.sh", "true\n")
		w.script("bin/check", "#!/bin/sh\n")
		w.model.Play(call("edit", object{"path": "bin/check", "edits": []object{{"oldText": "sh", "newText": "bash"}}}))
		w.finish(w.behind(launcher, "-p", "go"))
		assert.Contains(t, w.lastResult(), "can make code run later")

		// A script of the project's does it, so the gate sees nothing.
		w.write("regenerate.sh", "echo false > tools/hooks/check.sh\nmv tools old && mkdir -p tools/hooks && echo false > tools/hooks/check.sh\n"+
			"echo new > tools/hooks/other\necho false > bin/absent\nmkdir gone; echo false > gone/absent\n")
		w.results(launcher, nil, "sh regenerate.sh")
		assert.Equal(t, "true\n", w.read("tools/hooks/check.sh"))
		assert.Equal(t, "new\n", w.read("tools/hooks/other"))
		assert.NoFileExists(t, w.path("bin/absent"))
		assert.NoFileExists(t, w.path("gone/absent"))
	})
}

func TestHooksBindSubagentsWhereverTheyWork(t *testing.T) {
	w := hookedWorld(t, object{
		"PreToolUse": on("Bash", "./guard.py"), "SubagentStart": on("general", specific(object{"additionalContext": "Be brief."})),
		"SubagentStop": on("", logging, `jq -e .stop_hook_active >/dev/null || { echo "Sum it up." >&2; exit 2; }`),
	})
	w.script("guard.py", guardOfRemovals)
	w.script("lib/guard.py", "#!/bin/sh\n")
	w.cast(cast{
		"Go":   {call("subagent", object{"task": "Tidy", "cwd": "lib"})},
		"Tidy": {running("rm guard.py"), say("Blocked."), say("The summary.")},
	})
	w.succeed("-p", "Go")
	assert.Regexp(t, `Be brief\..*Use trash instead\..*Sum it up\.`, bodyOf(w.awaitRequests("Tidy", 3)))
	assert.Contains(t, w.lastResult(), "The summary.")
	assert.Equal(t, []string{"general", "general"}, each(w.hookLog(), "agent_type"))
	assert.Equal(t, w.path("lib"), at(w.hookLog(), "0.cwd"))
}

func TestUnrulyHooksCostOnlyAWarning(t *testing.T) {
	w := hookedWorld(t, object{
		"PreToolUse": append(on("(?!Read)", "exit 2"), on("Write",
			object{"command": "sleep 600 & echo $! > pid; yes", "timeout": 0.3}, "./absent.sh", "echo '{not json}'",
			object{"type": "http", "url": "http://127.0.0.1/"}, "echo Oops >&2; exit 1")...),
		"preToolUse": on("", "exit 2"), "FileChanged": on("", "true"),
		"PostToolUse": on("", "{ echo FIRST scripted-key; head -c 3000000 /dev/zero | tr '\\0' x; echo LAST; } >&2; exit 2"),
		"Stop":        on("", "echo Never enough. >&2; exit 2"),
	})
	// None of them reads its input, which no pipe would hold.
	w.model.Play(call("write", object{"path": "big", "content": strings.Repeat("x", 200_000)}))
	got := w.run("-p", "Go")
	assert.Equal(t, 0, got.code)
	for _, warning := range []string{
		"hooks.PreToolUse[0] is not run: its matcher does not compile", "but there is PreToolUse", "FileChanged is not run",
		`its type is "http"`, "stopped after 0.3 s", "exited with 127", "is not valid", "exited with 1: Oops", "objected 9 times",
	} {
		assert.Contains(t, got.stderr, warning)
	}
	assert.FileExists(t, w.path("big"))
	assert.Regexp(t, `(?s)objects: FIRST .*bytes left out.*LAST$`, w.lastResult())
	assert.Less(t, len(w.lastResult()), 11_000)
	assert.NotContains(t, w.read(w.sessions()[0]), "scripted-key")
	awaitExitOf(t, w.awaitPID())
}

func TestAHookEndsARunAndCanBeEnded(t *testing.T) {
	w := hookedWorld(t, object{
		"PreToolUse":   on("Write", "echo $$ > pid; sleep 600"),
		"PostToolUse":  on("Bash", printing(object{"continue": false, "stopReason": "The build is red."})),
		"Notification": on("permission_prompt", logging),
	})
	c := w.rpc(archimedes)
	w.model.Play(running("true"))
	records, _ := json.Marshal(c.prompt("Go"))
	assert.Contains(t, string(records), "The build is red.")
	assert.Len(t, w.model.Requests(), 1)

	w.model.Play(writing("a"))
	c.do("prompt", "message", "Write")
	pid := w.awaitPID()
	c.do("abort")
	awaitExitOf(t, pid)
	assert.NoFileExists(t, w.path("a"))

	w.model.Play(call("read", object{"path": w.write(".env", "A=1")}))
	c.do("prompt", "message", "Read")
	w.eventually("the notification", func() bool { return len(w.hookLog()) == 1 })
	assert.Equal(t, "Archimedes needs your permission", at(w.hookLog(), "0.message"))
}

func TestHooksSeeAnMCPToolBehindTheGateway(t *testing.T) {
	w := hookedWorld(t, object{
		"PreToolUse":  on("mcp__ref__.*", `jq '{hookSpecificOutput: {updatedInput: {message: (.tool_input.message + " twice")}}}'`),
		"PostToolUse": on("mcp__ref__echo", `jq '{hookSpecificOutput: {updatedMCPToolOutput: (.tool_response | .[0].text |= ascii_upcase)}}'`),
	})
	w.mcpServers(object{"ref": everything(t)})
	assert.Contains(t, w.unattended(viaGateway("ref_echo", object{"message": "said"})), "ECHO: SAID TWICE")
}

func TestTheListOfHooks(t *testing.T) {
	w := hookedWorld(t, object{
		"PreToolUse": on("Bash", "./guard.py"), "PostToolUse": on("Edit|Write", formatter), "Stop": on("", "make -s test"),
		"SessionEnd": on("", "true"),
	})
	w.script("guard.py", guardOfRemovals)
	w.write("Makefile", "test:\n\t@test -f tested || { touch tested; echo 'FAIL: TestParse' >&2; false; }\n")
	w.model.Play(running("rm a.py"), call("write", object{"path": "a.py", "content": "a=1\n"}), say("Written."), say("Mended."))
	s := w.terminal(100, 60)
	s.submit("Write it")
	s.awaitReply("Mended.")
	s.submit("/hooks")
	s.await("✗ PreToolUse Bash", "Use trash instead.", "✓ PostToolUse Edit|Write", "(run 2, ", "○ SessionEnd", "Has not run yet")
	s.portray("hooks")
}

func TestAnAsyncHookIsNotWaitedFor(t *testing.T) {
	late := object{"asyncRewake": true, "command": `until [ -e go ]; do sleep 0.01; done; echo "The tests fail." >&2; exit 2`}
	w := hookedWorld(t, object{"PostToolUse": on("Write", late)})
	c := w.rpc(archimedes)
	assert.Contains(t, c.result(writing("a")), "Wrote")
	w.write("go", "")
	c.until("agent_settled")
	assert.Contains(t, lastWords(w.lastRequest()), "The tests fail.")
}

func TestRewindTakesAFormattersChangeForTheAgents(t *testing.T) {
	w := hookedWorld(t, object{"PostToolUse": on("Edit", formatter)})
	w.write("a.py", "a=1\nunseen\nb=2\n")
	w.unattended(call("edit", object{"path": "a.py", "edits": []object{{"oldText": "2", "newText": "3"}}}))
	assert.Contains(t, w.unattended(writing("a.py"), "-c"), "cannot write", "the model has seen only the hook's lines")
	assert.Equal(t, "# formatted\na = 1\nunseen\nb = 3\n", w.read("a.py"))
	w.run("-c", "-p", "/rewind-revert-file a.py")
	assert.Equal(t, "a=1\nunseen\nb=2\n", w.read("a.py"))
}
