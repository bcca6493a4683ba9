//go:build e2e

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func (w *world) agentFile(name, frontMatter string) {
	w.write(filepath.Join(w.agentDir, "agents", name+".md"), "---\nname: "+name+"\ndescription: Helps\n"+frontMatter+"\n---\nHelp.")
}

func TestAnAgentFileForClaudeCodeRunsWithNoMoreThanItLists(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"docs": w.unruly("docs", object{"includeTools": []string{"echo"}}), "other": w.unruly("other", nil)})
	w.agentFile("scout", "tools: Glob, LS, MultiEdit, TodoWrite, WebFetch, WebSearch, Bash(git * main), mcp__docs\nmodel: Opus")
	w.cast(cast{"Go": {call("subagent", object{"agent": "scout", "task": "Look"})}})
	got := w.run("-p", "--model", "completions/other", "Go")
	require.Zero(t, got.code, got.stderr)
	child := w.requestsOf("Look")[0]
	assert.ElementsMatch(t, []string{"find", "ls", "edit", "manage_todo_list", "web_fetch", "docs_echo"}, child.Tools)
	assert.Equal(t, "other", child.Model)
	for _, told := range []string{w.lastResult(), got.stderr} {
		assert.Contains(t, told, "Bash(git * main) in its tools gives it nothing")
		assert.Contains(t, told, "It runs on completions/other, since there are no credentials")
	}
}

func TestEveryModelThatClaudeCodeTakesRunsWithoutAClaudeKey(t *testing.T) {
	for _, model := range []string{"claude-sonnet-4-5-20250929", "opusplan", "default"} {
		t.Run(model, func(t *testing.T) {
			w := newWorld(t)
			w.agentFile("scout", "model: "+model)
			w.cast(cast{"Go": {call("subagent", object{"agent": "scout", "task": "Look"})}})
			w.run("-p", "Go")
			assert.Len(t, w.requestsOf("Look"), 1)
		})
	}
}

func TestDeniedToolsBindAnAgentItsDescendantsAndTheirLaterRuns(t *testing.T) {
	w := newWorld(t)
	w.knownServers(object{"docs": w.unruly("docs", nil)})
	w.agentFile("careful", "DisallowedTools : WRITE, Bash(rm:*), mcp__Docs")
	w.cast(cast{
		"Go":    {call("subagent", object{"agent": "careful", "task": "Outer", "model": "Inherit"}), directing("follow_up", "2", "message", "More"), directing("result", "2", "wait", true)},
		"Outer": {delegating("Inner")},
		"Inner": {viaGateway("docs_echo", object{})},
	})
	require.Zero(t, w.run("-p", "Go").code)
	inner := w.requestsOf("Inner")
	require.Len(t, inner, 3)
	assert.Contains(t, lastWords(inner[1]), "there is no MCP tool")
	for _, request := range append(inner, w.requestsOf("Outer")...) {
		assert.Contains(t, request.Tools, "edit")
		for _, denied := range []string{"write", "bash", "sudo_exec", "docs_echo"} {
			assert.NotContains(t, request.Tools, denied)
		}
	}
	assert.Contains(t, w.requestsOf("Go")[0].Tools, "write")
}

func TestAChildsAnswerIsItsLastWordsAndGetsNoTitle(t *testing.T) {
	w := newWorld(t)
	blank := say(" \n")
	w.cast(cast{
		"Go":    {delegating("Count", "Plain")},
		"Count": {{Text: "There are 12.", Calls: []scripted.Call{{Name: "bash", Args: object{"command": "true"}}}}, blank, blank, blank},
	})
	c := w.rpc(archimedes, "--name", "Named")
	c.prompt("Go")
	assert.Contains(t, lastWords(w.awaitRequests("Go", 2)), "There are 12.")
	require.Zero(t, c.quit())
	for _, request := range w.model.Requests() {
		assert.NotEmpty(t, request.Tools, "a request on the side: %s", request.System)
	}
}

func TestATemplateGetsWhatWasTypedAsItWasTyped(t *testing.T) {
	w := newWorld(t)
	w.write(filepath.Join(w.agentDir, "prompts", "port.md"), "Port this:\n$@")
	w.write(filepath.Join(w.agentDir, "prompts", "tidy.md"), "Tidy up.")
	const code = "\tif ok {\n\t\tsay('a  b', \"$1\")\n\t}"
	for typed, want := range map[string]string{"/port\n" + code: "Port this:\n" + code, "/tidy only 'the docs'": "Tidy up.\n\nonly 'the docs'"} {
		w.model.Play(say("Done."))
		w.succeed("-p", typed)
		assert.Equal(t, want, lastWords(w.lastRequest()))
	}
}

func TestAChildThatHasAnsweredIsNotCompacted(t *testing.T) {
	w := quietWorld(t, object{"compaction": object{"keepRecentTokens": 1}})
	w.cast(cast{
		"Go":   {delegating("Fill")},
		"Fill": {call("bash", object{"command": "seq 500"}), {Text: "Full.", Usage: &scripted.Usage{Input: 127_000}}},
	})
	w.succeed("-p", "Go")
	assert.Contains(t, w.lastResult(), "Full.")
	assert.Len(t, w.model.Requests(), 4)
}
