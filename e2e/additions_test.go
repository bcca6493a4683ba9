//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func TestSetTrustLoadsAProjectAndGetWorkspaceSaysSo(t *testing.T) {
	w := newWorld(t)
	instructions := w.write("AGENTS.md", "Be brief.")
	w.write(".pi/prompts/review.md", "Review it.")
	c := w.rpc(archimedes)
	before := c.do("get_workspace")
	assert.Equal(t, []any{w.project, false, true}, []any{at(before, "cwd"), at(before, "trusted"), at(before, "needsTrust")})
	assert.Equal(t, object{"instructions": []any{instructions}, "skills": []any{}, "templates": []any{}}, at(before, "loaded"))

	c.do("set_trust", "trusted", true)
	after := c.do("get_workspace")
	assert.Equal(t, []any{true, false, "review"}, []any{at(after, "trusted"), at(after, "needsTrust"), at(after, "loaded.templates.0")})
	c.do("set_trust", "trusted", false)
	assert.Empty(t, at(c.do("get_workspace"), "loaded.templates"))
	assert.Zero(t, c.quit())
	assert.NoFileExists(t, filepath.Join(w.agentDir, "trust.json"))
}

func TestSetScopeDecidesTheCycleInBothDirections(t *testing.T) {
	c := newWorld(t).rpc(archimedes)
	scope := []any{"completions/m", "gemini/other:high", "messages/m"}
	c.do("set_scope", "patterns", scope)
	assert.Equal(t, scope, at(c.do("get_workspace"), "scope"))
	assert.Equal(t, "messages", at(c.do("cycle_model", "backward", true), "model.provider"))
	back := c.do("cycle_model", "backward", true)
	assert.Equal(t, []any{"gemini", "high", true}, []any{at(back, "model.provider"), at(back, "thinkingLevel"), at(back, "isScoped")})
	assert.Equal(t, "messages", at(c.do("cycle_model"), "model.provider"))

	c.do("set_scope", "patterns", []string{})
	assert.Equal(t, false, at(c.do("cycle_model"), "isScoped"))
	assert.Zero(t, c.quit())
}

func TestGetBranchAndExportJSONLLeaveOtherBranchesOut(t *testing.T) {
	w := newWorld(t)
	w.model.Play(say("one"), say("two"), say("three"), say("four"))
	c := w.rpc(archimedes, "--name", "branches")
	assert.Contains(t, c.refusal("export_jsonl", "outputPath", "out.jsonl"), "no message yet")
	c.prompt("kept")
	c.prompt("abandoned")
	c.do("navigate_tree", "entryId", at(c.do("get_fork_messages"), "messages.1.entryId"))
	c.prompt("instead")

	branch := c.do("get_branch")
	texts := each(at(branch, "entries"), "message.content.0.text")
	assert.Equal(t, []string{"kept", "one", "instead", "three"}, texts[len(texts)-4:])
	assert.Equal(t, at(branch, "entries.-1.id"), at(branch, "leafId"))

	assert.Equal(t, w.path("out.jsonl"), at(c.do("export_jsonl", "outputPath", "out.jsonl"), "path"))
	assert.Contains(t, w.read("out.jsonl"), at(c.do("get_state"), "sessionId"))
	assert.NotContains(t, w.read("out.jsonl"), "abandoned")
	assert.Contains(t, c.refusal("export_jsonl", "outputPath", w.sessions()[0]), "not overwritten")
	assert.Contains(t, c.refusal("export_jsonl"), "outputPath is required")
	require.Zero(t, c.quit())

	reader := w.rpc(pi, "--session", w.path("out.jsonl"))
	assert.Equal(t, "three", at(reader.do("get_last_assistant_text"), "text"))
	assert.Zero(t, reader.quit())
}

func TestGetContextDividesTheProvidersCount(t *testing.T) {
	w := newWorld(t)
	w.write("notes.txt", strings.Repeat("lever ", 2000))
	w.model.Play(call("read", object{"path": "notes.txt"}), scripted.Step{Text: "Read.", Usage: &scripted.Usage{Input: 9990, Output: 10}})
	c := w.rpc(archimedes, "--no-session")
	assert.Equal(t, false, at(c.do("get_context"), "counted"))
	c.prompt("Read the notes")

	whole, tokens, sum := c.do("get_context"), map[string]float64{}, 0.0
	for _, part := range at(whole, "parts").([]any) {
		tokens[at(part, "group").(string)+" "+at(part, "name").(string)] = at(part, "tokens").(float64)
		sum += at(part, "tokens").(float64)
	}
	assert.Equal(t, []any{true, 128000.0, 128000.0 - 16384}, []any{at(whole, "counted"), at(whole, "contextWindow"), at(whole, "compactAbove")})
	assert.InDelta(t, 10000, sum, float64(len(tokens)))
	assert.Greater(t, tokens["files notes.txt"], sum/2)
	assert.Positive(t, tokens["tools bash"])
	assert.Positive(t, tokens["prompt system prompt"])
	assert.Zero(t, c.quit())
}

func TestAFollowerIsToldOfChangesAheadOfTheResponse(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes)
	latest := func(kind string) any {
		events := ofType(c.seen, kind)
		require.NotEmpty(t, events, kind)
		return events[len(events)-1]
	}
	c.do("hello", "follow", true)
	pushed := at(latest("branch_loaded"), "entries")
	assert.Equal(t, w.project, at(latest("workspace_changed"), "cwd"))
	first := at(latest("state_changed"), "state.sessionId")
	assert.Equal(t, at(c.do("get_branch"), "entries"), pushed)

	c.do("new_session")
	assert.Len(t, ofType(c.seen, "branch_loaded"), 2)
	assert.NotEqual(t, first, at(latest("state_changed"), "state.sessionId"))
	assert.Zero(t, c.quit())
}
