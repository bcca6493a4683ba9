//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

// shape reduces JSON to its keys and kinds. A list has the shape of its last element, and a tree that of all its nodes.
func shape(value any, path string, into map[string]string) {
	path = strings.TrimSuffix(path, ".children[]")
	switch value := value.(type) {
	case object:
		for key, member := range value {
			shape(member, path+"."+key, into)
		}
	case []any:
		if len(value) > 0 {
			shape(value[len(value)-1], path+"[]", into)
		}
	}
	if _, known := into[path]; !known || value != nil { // members come in no order, and null says least
		into[path] = fmt.Sprintf("%T", value)
	}
}

// TestEveryCommandAnswersInPisShape sends both agents every documented command, and finds in our records each member
// of Pi's, with the same kind of value.
func TestEveryCommandAnswersInPisShape(t *testing.T) {
	play := func(t *testing.T, agent program) map[string]string {
		w := newWorld(t)
		w.settings(object{"compaction": object{"keepRecentTokens": 1}})
		w.write(filepath.Join(w.agentDir, "prompts", "fix.md"), "Fix $1")
		w.model.Play(scripted.Step{Status: 503},
			scripted.Step{Thinking: "hm", Text: "Looking.", Calls: []scripted.Call{{Name: "bash", Args: object{"command": "echo x; sleep .5"}}}})
		c := w.rpc(agent, "--name", "first")
		c.do("steer", "message", "a")
		c.do("follow_up", "message", "b")
		c.do("clear_queue")
		c.prompt("one")
		c.do("bash", "command", "echo hi")
		c.prompt("two")
		for _, kind := range []string{
			"abort", "abort_retry", "abort_bash", "get_state", "get_messages", "get_available_models", "get_session_stats",
			"get_available_thinking_levels", "cycle_thinking_level", "cycle_model", "get_last_assistant_text", "get_commands",
			"get_tree", "export_html", "compact",
		} {
			c.do(kind)
		}
		c.do("set_model", "provider", "messages", "modelId", "m")
		c.do("set_thinking_level", "level", "low")
		c.do("set_steering_mode", "mode", "all")
		c.do("set_follow_up_mode", "mode", "all")
		c.do("set_auto_compaction", "enabled", false)
		c.do("set_auto_retry", "enabled", false)
		c.do("set_session_name", "name", "second")
		c.do("get_entries", "since", at(c.do("get_entries"), "entries.0.id"))
		first := at(c.do("get_state"), "sessionFile")
		c.do("clone")
		c.do("fork", "entryId", at(c.do("get_fork_messages"), "messages.1.entryId"))
		c.do("new_session")
		c.do("switch_session", "sessionPath", first)
		require.Zero(t, c.quit())

		shapes := map[string]string{}
		for _, record := range c.seen {
			if role := at(record, "message.role"); role != "system" && record["type"] != "entry_appended" {
				shape(record, fmt.Sprint(record["type"], ":", record["command"], ":", role, ":", at(record, "assistantMessageEvent.type")), shapes)
			}
		}
		return shapes
	}
	var theirs, ours map[string]string
	t.Run("pi", func(t *testing.T) { theirs = play(t, pi) })
	t.Run("archimedes", func(t *testing.T) { ours = play(t, archimedes) })

	require.Greater(t, len(theirs), 500)
	// What Pi adds without documenting it, what is optional, and its record of its own system prompt.
	spared := regexp.MustCompile(`(message|\[\])\.durationMs$|totalFromProvider$|usage\.reasoning$|structuredContent|` +
		`^message_start.*(errorMessage|thinkingLevel)$|partialResult.details$|^response:get_tree.*(sections|toolsAdded|content$)`)
	var missing []string
	for _, path := range slices.Sorted(maps.Keys(theirs)) {
		if ours[path] != theirs[path] && !spared.MatchString(path) {
			missing = append(missing, path+" "+theirs[path])
		}
	}
	assert.Empty(t, missing)
}

func TestBadLinesAreRefusedInTurnAndServingGoesOn(t *testing.T) {
	c := newWorld(t).rpc(archimedes)
	_, err := io.WriteString(c.stdin, "\uFEFF{\"type\":\"get_state\"}\r\n\n{oops\n[1]\n"+
		`{"id":"a","type":"prompt","message":7}`+"\n"+`{"id":"b","type":"nonsense"}`+"\n")
	require.NoError(t, err)
	c.do("get_state")
	responses := ofType(c.seen, "response")
	assert.Equal(t, []string{"get_state", "parse", "parse", "prompt", "nonsense", "get_state"}, each(responses, "command"))
	assert.Equal(t, []string{"true", "false", "false", "false", "false", "true"}, each(responses, "success"))
	assert.Equal(t, `"message" has the wrong type`, at(responses, "3.error"))

	assert.Contains(t, c.refusal("prompt", "message", " "), "empty")
	assert.Contains(t, c.refusal("set_steering_mode", "mode", "some"), "one-at-a-time")
	assert.Contains(t, c.refusal("set_auto_retry"), "required")
	assert.Contains(t, c.refusal("get_entries", "since", "nope"), "nope")
	assert.Contains(t, c.refusal("switch_session", "sessionPath", "absent.jsonl"), "absent.jsonl")
	assert.Zero(t, c.quit())
}

func TestSteeringWaitsForTheBatchAndFollowUpsForTheEnd(t *testing.T) {
	w := newWorld(t)
	w.model.Play(scripted.Step{Calls: []scripted.Call{
		{Name: "bash", Args: object{"command": "until [ -e go ]; do sleep .01; done"}},
		{Name: "bash", Args: object{"command": "true"}},
	}})
	c := w.rpc(archimedes)
	c.do("prompt", "message", "start")
	c.until("tool_execution_start")
	assert.Contains(t, c.refusal("prompt", "message", "again"), "streamingBehavior")
	c.do("prompt", "message", "later", "streamingBehavior", "followUp")
	c.do("steer", "message", "now")
	c.do("bash", "command", "echo mine")
	w.write("go", "")
	c.until("agent_settled")

	assert.Equal(t, []string{"user", "assistant", "toolResult", "toolResult", "user", "bashExecution", "assistant", "user", "assistant"},
		each(at(c.do("get_messages"), "messages"), "role"))
	sent := w.lastRequest().Messages
	assert.Equal(t, []string{"now", "later"}, []string{sent[4].Text, sent[len(sent)-1].Text})
}

func TestPreferencesAreSavedBesideTheUsersComments(t *testing.T) {
	w := newWorld(t)
	path := w.write(filepath.Join(w.agentDir, "settings.json"), "{\n\t// mine\n\t\"unknown\": 1\n}\n")
	c := w.rpc(archimedes)
	c.do("set_auto_compaction", "enabled", false)
	assert.Equal(t, "{\n\t// mine\n\t\"unknown\": 1,\n\t\"compaction\": {\n\t\t\"enabled\": false\n\t}\n}\n", w.read(path))

	w.write(path, "{ broken")
	c.do("set_steering_mode", "mode", "all")
	assert.Equal(t, "all", at(c.do("get_state"), "steeringMode"))
	c.quit()
	assert.Equal(t, "{ broken", w.read(path))
	assert.Contains(t, c.stderr.String(), "not saved")
}

func TestReloadPicksUpChangesAndKeepsTheModel(t *testing.T) {
	w := newWorld(t)
	c := w.rpc(archimedes)
	assert.Equal(t, object{"version": 1.0}, c.do("hello"))
	c.do("set_model", "provider", "gemini", "modelId", "other")
	w.write("AGENTS.md", "NEW-RULE")
	w.settings(object{"defaultTools": []string{"+ls"}, "followUpMode": 7})
	c.prompt("before")
	assert.NotContains(t, w.lastRequest().System, "NEW-RULE")

	c.do("reload")
	assert.Contains(t, at(ofType(c.seen, "warning"), "0.message"), "followUpMode")
	c.prompt("after")
	request := w.lastRequest()
	assert.Contains(t, request.System, "NEW-RULE")
	assert.Contains(t, request.Tools, "ls")
	assert.Equal(t, "other", request.Model)
	assert.Len(t, request.Messages, 3)
}

func TestScopeLimitsCyclingAndSetsLevels(t *testing.T) {
	c := newWorld(t).rpc(archimedes, "--models", "gemini/other:low,messages/m:high")
	assert.Equal(t, "low", at(c.do("get_state"), "thinkingLevel"))
	for _, want := range []string{"messages high true", "gemini low true"} {
		next := c.do("cycle_model")
		assert.Equal(t, want+"\n", fmt.Sprintln(at(next, "model.provider"), at(next, "thinkingLevel"), at(next, "isScoped")))
	}
}

func TestAbortBashStopsOnlyWhatIsRunning(t *testing.T) {
	c := newWorld(t).rpc(archimedes)
	id := c.send("bash", "command", "echo begun; tail -f /dev/null")
	assert.Equal(t, id, c.until("bash_execution_update")["id"])
	c.send("abort_bash")
	assert.Equal(t, object{"output": "begun\n", "cancelled": true, "truncated": false}, c.response(id)["data"])
	assert.InDelta(t, 0, at(c.do("bash", "command", "true"), "exitCode"), 0)
}
