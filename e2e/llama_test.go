//go:build e2e

package e2e

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// llamaWindow is the server's real context size. A token of the generated model's prompts is about a byte.
	llamaWindow = 8192

	readCue, noteCue = "§", "¶"
	greeting         = "Hello from llama."
)

func TestAgainstLlamaServer(t *testing.T) {
	slow(t)
	t.Parallel()
	address := startLlama(t, recitingModel(
		recital{pieces: []string{"Hello", " from", " llama."}},
		recital{cue: readCue, pieces: []string{
			"<think>", "I should look.", "</think>",
			"<tool_call>", `{"name": "read", `, `"arguments": {"path": `, `"note.txt"}}`, "</tool_call>",
		}},
		recital{cue: noteCue, pieces: []string{"The note", " arrived."}},
	))
	for provider, path := range map[string]string{"completions": "/v1", "responses": "/v1", "messages": ""} {
		for name, test := range map[string]func(*testing.T, *world){
			"an answer streams and the session continues": llamaAnswersAndContinues,
			"a tool's result reaches the model":           llamaCallsATool,
			"an overflow is compacted away":               llamaOverflowsAndCompacts,
			"a prompt that can never fit says so":         llamaRefusesAHugePrompt,
		} {
			t.Run(provider+"/"+name, func(t *testing.T) {
				w := bareWorld(t)
				// The window is overstated, as it is when nobody sets it, so only the server can tell that it is full.
				w.writeJSON(filepath.Join(w.agentDir, "models.json"), object{"providers": object{"llama": object{
					"api": providers[provider], "baseUrl": address + path, "apiKey": "none",
					"models": []object{{"id": "m", "reasoning": true, "contextWindow": 128_000}},
				}}})
				w.settings(object{
					"defaultProvider": "llama", "defaultTools": []string{"read"},
					"retry": object{"enabled": false}, "compaction": object{"keepRecentTokens": 100},
				})
				test(t, w)
			})
		}
	}
}

func llamaAnswersAndContinues(t *testing.T, w *world) {
	ask := func(args ...string) (prompt, cached float64) {
		c := w.rpc(archimedes, args...)
		records := c.prompt("Hello")
		var deltas []string
		for _, update := range ofType(records, "message_update") {
			if at(update, "assistantMessageEvent.type") == "text_delta" {
				deltas = append(deltas, at(update, "assistantMessageEvent.delta").(string))
			}
		}
		assert.Equal(t, []string{"Hello", " from", " llama."}, deltas)
		reply := at(ofType(records, "message_end"), "-1.message")
		require.Equal(t, "stop", at(reply, "stopReason"), reply)
		assert.EqualValues(t, 4, at(reply, "usage.output"), "three pieces and the end")
		require.Zero(t, c.quit())
		cached = at(reply, "usage.cacheRead").(float64)
		return at(reply, "usage.input").(float64) + cached, cached
	}
	first, _ := ask("--name", "greetings")
	second, cached := ask("-c")
	assert.Len(t, w.sessions(), 1)
	assert.Positive(t, first)
	assert.Greater(t, second, first+float64(len(greeting)))
	assert.GreaterOrEqual(t, cached, first, "the server finds the whole first prompt in its cache")
}

func llamaCallsATool(t *testing.T, w *world) {
	w.write("note.txt", noteCue)
	c := w.rpc(archimedes, "--no-session")
	c.prompt("Read the note " + readCue)
	messages := at(c.do("get_messages"), "messages")
	require.Equal(t, []string{"thinking", "toolCall"}, each(at(messages, "-3.content"), "type"), messages)
	assert.Equal(t, "toolUse", at(messages, "-3.stopReason"))
	assert.Equal(t, "I should look.", at(messages, "-3.content.0.thinking"))
	assert.Equal(t, object{"path": "note.txt"}, at(messages, "-3.content.1.arguments"))
	assert.Equal(t, "The note arrived.", at(messages, "-1.content.0.text"), messages)
	assert.Zero(t, c.quit())
}

func llamaOverflowsAndCompacts(t *testing.T, w *world) {
	c := w.rpc(archimedes, "--no-session", "--no-extensions") // their tools would not leave room for half
	half := strings.Repeat("word ", llamaWindow/2/len("word "))
	require.Empty(t, ofType(c.prompt(half), "compaction_end"))
	compactions := ofType(c.prompt(half), "compaction_end")
	require.Equal(t, []string{"overflow"}, each(compactions, "reason"), at(c.do("get_messages"), "messages.-1"))
	assert.Contains(t, at(compactions, "0.result.summary"), greeting, compactions)
	assert.Equal(t, greeting, at(c.do("get_last_assistant_text"), "text"))
	assert.Equal(t, "stop", at(c.do("get_messages"), "messages.-1.stopReason"))
	assert.Zero(t, c.quit())
}

func llamaRefusesAHugePrompt(t *testing.T, w *world) {
	got := w.run("-p", strings.Repeat("x", llamaWindow))
	assert.Equal(t, 1, got.code)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, "exceeds the available context size (8192 tokens)")
	assert.Contains(t, got.stderr, "larger context window")
}

// startLlama serves a model on a free loopback port, and returns the address once the model is loaded.
func startLlama(t *testing.T, model []byte) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "m.gguf"), model, 0o644))
	cmd := exec.CommandContext(t.Context(), installed(t, "../.tools/llama/bin/llama-server"),
		"--offline", "--host", "127.0.0.1", "--port", "0", "--model", "m.gguf", "--temp", "0",
		"--ctx-size", strconv.Itoa(llamaWindow), "--parallel", "1", "--threads", "1")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()

	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "server is listening on "); ok {
			go io.Copy(io.Discard, log) //nolint:errcheck // It only keeps the pipe from filling.
			return address
		}
	}
	t.Fatalf("llama-server did not start:\n%s", &said)
	return ""
}
