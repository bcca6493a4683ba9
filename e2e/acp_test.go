//go:build e2e

package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/llm"
)

// acpEditor speaks to "archimedes acp" line by line. web/tests/acp.spec.ts uses the protocol's own library.
type acpEditor struct {
	*client
	methods any
}

func (w *world) acpEditor(capabilities object, args ...string) *acpEditor {
	e := &acpEditor{client: w.serve(w.command(archimedes, append([]string{"acp"}, args...)...))}
	e.methods = at(e.request("initialize", object{"protocolVersion": 1, "clientCapabilities": capabilities}), "result.authMethods")
	return e
}

func (e *acpEditor) request(method string, params object) object {
	e.calls++
	require.NoError(e.t, json.NewEncoder(e.stdin).Encode(object{"jsonrpc": "2.0", "id": e.calls, "method": method, "params": params}))
	for {
		line, err := e.stdout.ReadBytes('\n')
		require.NoError(e.t, err, e.stderr.String())
		var message object
		require.NoError(e.t, json.Unmarshal(line, &message))
		e.seen = append(e.seen, message)
		if message["method"] == nil {
			return message
		}
	}
}

func (e *acpEditor) open(method string, id any) object {
	return e.request(method, object{"sessionId": id, "cwd": e.project, "mcpServers": []any{}})
}

func (e *acpEditor) say(id any) object {
	return e.request("session/prompt", object{"sessionId": id, "prompt": []object{{"type": "text", "text": "Hello"}}})
}

func TestAnEditorsTerminalSignsInAndTheSameAgentGoesOn(t *testing.T) {
	w := bareWorld(t)
	w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{"office": object{
		"api": llm.OpenAICompletions, "baseUrl": w.model.BaseURL(llm.OpenAICompletions), "models": []object{{"id": "m"}},
	}}})
	plain := w.acpEditor(object{})
	assert.Equal(t, []string{"credentials"}, each(plain.methods, "id"))
	assert.EqualValues(t, -32000, at(plain.request("authenticate", object{"methodId": "credentials"}), "error.code"))
	assert.Contains(t, at(plain.open("session/new", ""), "error.message"), "archimedes auth login")

	configured := []string{"--", "--model", "office/m"}
	e := w.acpEditor(object{"auth": object{"terminal": true}}, configured...)
	require.Equal(t, "terminal", at(e.methods, "0.type"))
	id := at(e.open("session/new", ""), "result.sessionId")
	refused := e.say(id)
	assert.EqualValues(t, -32000, at(refused, "error.code"))
	assert.Contains(t, at(refused, "error.message"), at(e.methods, "0.name"))

	s := w.emulate(w.command(archimedes, append(append([]string{"acp"}, configured...), at(e.methods, "0.args.0").(string))...), 80, 40)
	s.await("Anthropic", "which provider")
	s.typeText("office")
	s.press("enter")
	s.await("API key")
	s.typeText("office-key")
	s.press("enter")
	require.Zero(t, s.awaitExit())

	w.model.Play(say("Hi"), scripted.Step{Status: http.StatusUnauthorized, Body: `{"error":{"message":"That key is revoked"}}`})
	assert.Equal(t, "end_turn", at(e.say(id), "result.stopReason"))
	assert.Equal(t, "Bearer office-key", w.lastRequest().Header.Get("Authorization"))
	assert.Contains(t, plain.request("authenticate", object{"methodId": "credentials"}), "result")
	assert.Contains(t, plain.open("session/new", ""), "result")
	refused = e.say(id)
	assert.EqualValues(t, -32000, at(refused, "error.code"))
	assert.Contains(t, at(refused, "error.message"), "That key is revoked")
}

func TestARefusalEndsAnEditorsTurnAsOne(t *testing.T) {
	w := quietWorld(t, nil)
	e := w.acpEditor(object{})
	w.model.Play(scripted.Step{Raw: `data: {"choices":[{"delta":{},"finish_reason":"content_filter"}]}` + "\n\ndata: [DONE]\n\n"})
	assert.Equal(t, "refusal", at(e.say(at(e.open("session/new", ""), "result.sessionId")), "result.stopReason"))
}

func TestAnEditorCanLoadASessionThatHasNoMessageYet(t *testing.T) {
	w := quietWorld(t, nil)
	e := w.acpEditor(object{})
	id := at(e.open("session/new", ""), "result.sessionId")
	assert.Contains(t, e.open("session/load", id), "result")
	assert.Contains(t, e.open("session/resume", id), "result")
	require.Zero(t, e.quit())
	assert.Empty(t, w.sessions())

	e = w.acpEditor(object{})
	assert.EqualValues(t, -32002, at(e.open("session/load", ".."), "error.code"))
	assert.Contains(t, e.open("session/load", id), "result")
	w.model.Play(say("Hi"))
	assert.Equal(t, "end_turn", at(e.say(id), "result.stopReason"))
	e.request("session/close", object{"sessionId": id})
	require.Len(t, w.sessions(), 1)
	assert.Contains(t, w.sessions()[0], id)

	require.NoError(t, os.Remove(w.sessions()[0]))
	assert.EqualValues(t, -32002, at(e.open("session/load", id), "error.code"), "a deleted session does not come back empty")
}

func TestAnEditorGetsTheUncommittedChangesAsAFencedDiff(t *testing.T) {
	w := newWorld(t)
	w.git("init", "--quiet")
	w.write("a_b.md", "```\n\t*one*\n")
	e := w.acpEditor(object{})
	id := at(e.open("session/new", ""), "result.sessionId")
	e.request("session/prompt", object{"sessionId": id, "prompt": []object{{"type": "text", "text": "/diff"}}})
	var texts []any
	for _, message := range e.seen {
		if at(message, "params.update.sessionUpdate") == "agent_message_chunk" {
			texts = append(texts, at(message, "params.update.content.text"))
		}
	}
	assert.Equal(t, []any{"````diff\ncreated a_b.md +2 -0\n@@ -0,0 +1,2 @@\n+```\n+    *one*\n````\n\n"}, texts)
}
