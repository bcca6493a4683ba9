package hooks

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/shell"
	"archimedes/plugin"
	"archimedes/tool"
)

func foreign(name, args string) *foreignCall {
	call := tool.Call{Name: name, Args: jsonx.Value(args)}
	return translate(call, func(path string) string { return filepath.Join("/work", path) })
}

func TestAMatcherIsNamesOrElseAPattern(t *testing.T) {
	names := foreign("edit", `{}`).names
	for text, want := range map[string]bool{
		"": true, "*": true, "Edit": true, "edit": true, "MultiEdit": true, "Write, Edit": true, "Ed.*": true, "dit$": true,
		"EDIT": false, "Ed": false, "Write|Read": false, "^dit": false,
	} {
		m, err := parseMatcher(text)
		require.NoError(t, err)
		assert.Equal(t, want, m.matches(names), text)
	}
}

func TestAConditionLooksIntoTheCall(t *testing.T) {
	line := func(command string) *foreignCall {
		return foreign("bash", string(jsonx.MustMarshal(fields{"command": command})))
	}
	file := foreign("write", `{"path": "src/a/b.go"}`)
	for _, c := range []struct {
		text string
		call *foreignCall
		want bool
	}{
		{"Bash(git *)", line("A=1 make && /usr/bin/git push"), true},
		{"Bash(git:*)", line("git"), true},
		{"Bash(rm *)", line("echo $(rm -r a/b)"), true},
		{"Bash(git *)", line("$TOOL push"), true},
		{"Bash(git push *)", line("git $VERB"), true},
		{"Bash(git push *)", line("git pull"), false},
		{"Bash(git *)", line("echo git is fine; gitk"), false},
		{"Bash", file, false},
		{"Edit(*.go)", file, true},
		{"Write(src/**)", file, true},
		{"Edit(//work/src/**)", file, true},
		{"Edit(a/**)", file, false},
		{"Edit(./b.go)", file, false},
	} {
		condition, err := parseCondition(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.want, condition.holds(c.call, nil, "/work"), "%s on %s", c.text, c.call.Args)
	}
}

func TestUpdatedInputComesBackInOurSpelling(t *testing.T) {
	const edit = `{"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}`
	const edits = `{"path": "a", "edits": [{"oldText": "x", "newText": "y"}, {"oldText": "z", "newText": ""}]}`
	for _, c := range []struct{ name, args, change, want string }{
		{"bash", `{"command": "a", "timeout": 1.5, "background": true}`, `{}`, ""},
		{"edit", edits, `{}`, ""},
		{"mcp", `{"tool": "t", "args": {"path": 1}}`, `{}`, ""},
		{"bash", `{"command": "a"}`, `{"timeout": 2000, "run_in_background": true}`, `{"command": "a", "timeout": 2, "background": true}`},
		{"write", `{"path": "a", "content": "x"}`, `{"file_path": "/b"}`, `{"path": "/b", "content": "x"}`},
		{"read", `{"path": "a"}`, `{"path": "b"}`, `{"path": "b"}`},
		{"edit", edit, `{"new_string": "z"}`, `{"path": "a", "edits": [{"oldText": "x", "newText": "z"}]}`},
		{"edit", edits, `{"edits": [{"old_string": "x", "new_string": "y"}]}`, edit},
	} {
		call := foreign(c.name, c.args)
		updated := maps.Clone(call.input)
		maps.Copy(updated, objectOf(jsonx.Value(c.change)))
		got, err := call.arguments(updated)
		require.NoError(t, err)
		assert.JSONEq(t, cmp.Or(c.want, c.args), string(got))
	}

	got, err := foreign("edit", edit).arguments(objectOf(jsonx.Value(`{"file_path": "/work/a", "old_string": "x", "new_string": "y"}`)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"path": "/work/a", "edits": [{"oldText": "x", "newText": "y"}]}`, string(got))
	_, err = foreign("edit", edits).arguments(object{"new_string": jsonx.Value(`"all"`)})
	assert.ErrorIs(t, err, errSeveralEdits)
}

func TestExitCodeTwoBlocksWhateverIsPrinted(t *testing.T) {
	for _, c := range []struct {
		code   int
		stdout string
		want   plugin.Advice
		fails  bool
	}{
		{2, `{"hookSpecificOutput": {"permissionDecision": "allow", "permissionDecisionReason": "fine"}}`, plugin.Advice{Verdict: plugin.Deny, Reason: "stderr"}, false},
		{2, `{broken}`, plugin.Advice{Verdict: plugin.Deny, Reason: "stderr"}, false},
		{1, "\ufeff{\"decision\": \"block\", \"reason\": \"why\"}\r\n", plugin.Advice{Verdict: plugin.Deny, Reason: "why"}, false},
		{0, `{"decision": "approve", "suppressOutput": true}`, plugin.Advice{Verdict: plugin.Allow}, false},
		{0, `{"decision": "Block"}`, plugin.Advice{}, true},
		{0, `{"continue": "no"}`, plugin.Advice{}, true},
		{0, `plain words`, plugin.Advice{}, false},
		{1, ``, plugin.Advice{}, true},
	} {
		ran := shell.Captured{ExitCode: c.code, Stdout: []byte(c.stdout), Stderr: []byte("\x1b[31mstderr\x1b[0m\n")}
		said := readReply(preToolUse, time.Second, ran)
		assert.Equal(t, c.want, said.Advice, c.stdout)
		assert.Equal(t, c.fails, said.failure != "", c.stdout)
	}
}

func TestScriptsAreFoundButNotTheirData(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"check", "README.md"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	env := environ.Env{projectVariable + "=" + dir, "HOME=" + dir}
	for line, want := range map[string]string{
		`"$CLAUDE_PROJECT_DIR"/a.sh README.md`: "a.sh", `cat README.md | ~/bin/x`: "bin/x", `python3.12 -u check README.md`: "check",
		`uv run --quiet absent.py`: "absent.py", `cd tools && timeout 5 bash x.sh`: "tools/x.sh",
		handler{Command: "node", Args: []string{"${CLAUDE_PROJECT_DIR}/it's.js"}}.script(): "it's.js",
		`prettier --write README.md`: "", `node_modules/.bin/eslint`: "", `python3 -c 'print("a.py")'`: "",
	} {
		var files []string
		if want != "" {
			files = []string{filepath.Join(dir, want)}
		}
		assert.ElementsMatch(t, files, scriptsOf(line, env, dir), line)
	}
}

func FuzzNoSettingOrOutputPanics(f *testing.F) {
	f.Add(`{"PreToolUse": [{"matcher": "E.*", "hooks": [{"command": "x", "if": "Edit([)", "timeout": 1e300}]}], "Stop": 1}`,
		`{"hookSpecificOutput": {"updatedInput": {"edits": [null, 1], "timeout": 1e308}}}`)
	f.Add(`{"PreToolUse": [null, {"hooks": [null, {"Command": "x"}]}]}`, `{"hookSpecificOutput": {"updatedInput": {"timeout": -1e308}}}`)
	f.Fuzz(func(t *testing.T, settings, stdout string) {
		if !jsonx.Value(settings).IsValid(jsonx.Options) {
			return
		}
		calls := []*foreignCall{foreign("edit", `{"path": "a", "edits": [{}]}`), foreign("bash", `{"command": "a b"}`), foreign("bash", settings)}
		all, _ := readHooks([]config.Layer{{Hooks: jsonx.Value(settings)}})
		said := readReply(preToolUse, time.Second, shell.Captured{Stdout: []byte(stdout)})
		for _, call := range calls {
			for _, h := range all {
				require.NotEmpty(t, h.script)
				h.condition.holds(call, nil, "/work")
			}
			if said.input == nil {
				continue
			}
			if args, err := call.arguments(said.input); err == nil {
				require.True(t, args.IsValid(jsonx.Options))
			}
		}
	})
}
