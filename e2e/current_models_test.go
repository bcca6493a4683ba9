//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
)

func TestARecentClaudeGoesOnAfterItsPromptHasChanged(t *testing.T) {
	for model, refusals := range map[string]bool{
		"anthropic/claude-opus-5-5": false, "anthropic/claude-opus-9": false, "gateway/our-opus-5-5": true,
	} {
		t.Run(model, func(t *testing.T) {
			// This server is expected to refuse what only a refusal can teach.
			w, server := newWorld(t), scripted.Start()
			defer server.Close()
			url := server.BaseURL(llm.AnthropicMessages)
			w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{
				"anthropic": object{"baseUrl": url, "apiKey": "key"},
				"gateway": object{
					"baseUrl": url, "apiKey": "key", "api": llm.AnthropicMessages, "models": []object{{"id": "our-opus-5-5", "reasoning": true}},
				},
			}})
			w.settings(object{"compaction": object{"keepRecentTokens": 200}})
			server.Respond(func(scripted.Request) scripted.Step { return scripted.Step{Thinking: "Hm.", Text: "Fine."} })
			c := w.rpc(archimedes, "--model", model, "-n", "Bound")
			answers := func(prompt string) {
				ended := ofType(c.prompt(prompt), "message_end")
				assert.Equal(t, "stop", at(ended[len(ended)-1], "message.stopReason"), at(ended[len(ended)-1], "message.errorMessage"))
			}
			answers(strings.Repeat("first ", 400))
			answers(strings.Repeat("second ", 400))
			answers("third")
			c.do("compact")
			answers("after the compaction")
			before := len(server.Rejections())
			answers("and again")
			assert.Len(t, server.Rejections(), before, "a refusal is met once")
			c.quit()

			w.write("AGENTS.md", "Be brief.")
			got := w.run("--model", model, "-c", "-p", "after an edit")
			assert.Equal(t, outcome{stdout: "Fine.\n", stderr: got.stderr}, got)
			assert.Equal(t, refusals, len(server.Rejections()) > 0, server.Rejections())
		})
	}
}

func TestARefusedKeyIsNamedWithTheWayToSignInHere(t *testing.T) {
	w := newWorld(t)
	w.model.Respond(func(scripted.Request) scripted.Step {
		return scripted.Step{Status: http.StatusUnauthorized, Body: `{"error":{"message":"Wrong key."}}`}
	})
	assert.Contains(t, w.run("-p", "hi").stderr,
		`Wrong key. The credential is from models.json; to sign in again, run "archimedes auth login completions"`)
	assert.Contains(t, w.run("-p", "hi", "--model", "gemini/m", "--api-key", "other").stderr, "is from --api-key\n")
	s := w.terminal(200, 30, "hi")
	s.await("to sign in again, use /login completions")
}

func TestTheDebugLogCanBeAttachedToAReport(t *testing.T) {
	w := newWorld(t)
	w.write("notes", "PRIVATE-FILE")
	w.model.Play(
		scripted.Step{Status: http.StatusServiceUnavailable, Body: "no capacity for scripted-key"},
		call("read", object{"path": "notes"}), say("PRIVATE-ANSWER"),
	)
	got := w.run("--debug", "-p", "PRIVATE-PROMPT")
	logs, err := filepath.Glob(filepath.Join(w.agentDir, "archimedes", "logs", "*.jsonl"))
	require.NoError(t, err)
	require.Len(t, logs, 1)
	assert.Contains(t, got.stderr, logs[0])
	info, err := os.Stat(logs[0])
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	var story []string
	for line := range strings.Lines(w.read(logs[0])) {
		var record object
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		if record["msg"] != "event" {
			story = append(story, record["msg"].(string))
		}
	}
	assert.Equal(t, "start request response reply retry request response reply request response reply", strings.Join(story, " "))
	assert.Contains(t, w.read(logs[0]), "no capacity for [redacted]")
	assert.NotRegexp(t, "PRIVATE|scripted-key", w.read(logs[0]))

	w.env = append(w.env, "ARCHIMEDES_DEBUG=trace.jsonl")
	w.run("-p", "hello")
	assert.Contains(t, w.read("trace.jsonl"), `"status":200`)
	w.env = append(w.env, "ARCHIMEDES_DEBUG=0")
	w.succeed("-p", "hello")

	w.env = append(w.env, "ARCHIMEDES_DEBUG=trace.jsonl")
	w.write(filepath.Join(w.agentDir, "auth.json"), `{"completions":{"type":"api_key","key":"!echo PRIVATE-KEY >&2; false"}}`)
	assert.Contains(t, w.run("-p", "hello").stderr, "PRIVATE-KEY")
	assert.Contains(t, w.read("trace.jsonl"), "is not usable")
	assert.NotContains(t, w.read("trace.jsonl"), "PRIVATE")
}
