//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

// firstRunWorld has no model, and no splash, title or footer.
func firstRunWorld(t testing.TB) *world {
	w, off := bareWorld(t), object{"enabled": false}
	w.writeJSON(w.settingsFile(), object{"theme": "light/dark", "quietStartup": true, "archimedes.sessionName": off, "archimedes.footer": off})
	return w
}

func (w *world) settingsFile() string { return filepath.Join(w.agentDir, "settings.json") }

func (w *world) modelsFile() string { return filepath.Join(w.agentDir, "models.json") }

// localServer answers a product's listing paths as given, and passes chats to the scripted model.
func (w *world) localServer(variable string, answers map[string]string) string {
	model, err := url.Parse(w.model.BaseURL(llm.OpenAICompletions))
	require.NoError(w.t, err)
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", http.StripPrefix("/v1", httputil.NewSingleHostReverseProxy(model)))
	for pattern, answer := range answers {
		mux.HandleFunc(pattern, func(reply http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(reply, answer) })
	}
	server := httptest.NewServer(mux)
	w.t.Cleanup(server.Close)
	w.env = append(w.env, variable+"="+server.URL)
	return server.URL
}

func (w *world) ollama() string {
	return w.localServer("OLLAMA_HOST", map[string]string{
		"GET /api/tags": `{"models":[{"name":"qwen3:8b","details":{"parameter_size":"8.2B"}},{"name":"gpt-oss:20b","details":{"parameter_size":"20.9B"}}]}`,
		"GET /api/ps":   `{"models":[{"name":"qwen3:8b","context_length":40960}]}`,
		"POST /api/show": `{"capabilities":["completion","tools","thinking"],
			"model_info":{"general.architecture":"qwen3","qwen3.context_length":40960}}`,
	})
}

func TestTheFirstScreenLeadsToALocalModelAndAFirstAnswer(t *testing.T) {
	w := firstRunWorld(t)
	w.ollama()
	w.localServer("LMSTUDIO_BASE_URL", map[string]string{"GET /api/v1/models": `{"models":[
		{"type":"llm","key":"google/gemma-4-26b-a4b","params_string":"26B-A4B"},{"type":"embedding","key":"nomic-embed"}]}`})
	w.model.Play(say("Hello from this machine."))
	s := w.terminal(100, 24, "Waiting prompt")
	s.await("qwen3:8b", "gemma-4")
	s.snapshot("welcome")
	s.pick("qwen3:8b")
	s.awaitReply("Hello from this machine.")
	assert.Equal(t, "qwen3:8b", w.lastRequest().Model)
	s.await("Model: ollama/qwen3:8b.")
	s.quit()

	for _, agent := range []program{archimedes, pi} {
		assert.Equal(t, outcome{stdout: "done\n"}, w.pipe(agent, "", "-p", "again"), agent)
		assert.Equal(t, "qwen3:8b", w.lastRequest().Model)
	}
}

func TestTheFirstScreenFindsARealLlamaServer(t *testing.T) {
	slow(t)
	w := firstRunWorld(t)
	address := startLlama(t, recitingModel(recital{pieces: []string{"Hello", " from", " llama."}}))
	w.env = append(w.env, "LLAMA_BASE_URL="+address)
	s := w.terminal(100, 30, "--tools", "read")
	s.pick("m.gguf")
	s.await("Model: llamacpp/m.gguf.", "8192 tokens is small")
	s.submit("Hello")
	s.awaitReply(greeting)
	assert.Contains(t, w.read(w.modelsFile()), `"contextWindow": 8192`)
}

func TestALocalModelJoinsTheUsersOwnEntry(t *testing.T) {
	w := firstRunWorld(t)
	w.write(w.modelsFile(), `{"providers": {"ollama": {"baseUrl": "`+w.ollama()+`/v1", "api": "openai-completions", "apiKey": "k", "models": [
		{"id": "qwen3:8b"} // my first
	]}}}`)
	s := w.terminal(100, 30)
	s.submit("/login")
	s.pick("gpt-oss:20b")
	s.await("Model: ollama/gpt-oss:20b.", "OLLAMA_CONTEXT_LENGTH")
	assert.Contains(t, w.read(w.modelsFile()), `{"id": "qwen3:8b"}, // my first`)
}

func TestABrokenModelsFileIsNamedAndNotOverwritten(t *testing.T) {
	w := firstRunWorld(t)
	w.ollama()
	w.write(w.modelsFile(), `{"providers": `)
	s := w.terminal(200, 30)
	s.pick("qwen3:8b")
	s.await("│ ✗ " + w.modelsFile())
	assert.Equal(t, `{"providers": `, w.read(w.modelsFile()))
}

func TestTheFirstScreenTakesAKeyAndPicksTheProvidersModel(t *testing.T) {
	w := firstRunWorld(t)
	w.writeJSON(w.modelsFile(), object{"providers": object{"groq": object{"baseUrl": w.model.BaseURL(llm.OpenAICompletions)}}})
	s := w.terminal(100, 24)
	s.await("no server found")
	s.pick("Paste an API key")
	s.await("Anthropic", "Type to search")
	s.snapshot("providers")
	s.submit("groq")
	s.await("API key for Groq")
	s.paste(" sk-very-secret\n")
	s.snapshot("key")
	s.press("enter")
	s.await("Saved the key for Groq. The model is groq/openai/gpt-oss-120b")
	s.submit("Hello")
	s.awaitReply("done")
	assert.Equal(t, "Bearer sk-very-secret", w.lastRequest().Header.Get("Authorization"))
	assert.NotContains(t, s.written(), "very-secret")
}

func TestTheFirstScreenTakesAnotherServersAddressAndKey(t *testing.T) {
	w := firstRunWorld(t)
	model, err := url.Parse(w.model.BaseURL(llm.OpenAICompletions))
	require.NoError(t, err)
	chats := http.StripPrefix("/v1", httputil.NewSingleHostReverseProxy(model))
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer !pa$$word$very-secret":
			http.Error(reply, `{"error":"no"}`, http.StatusUnauthorized)
		case r.URL.Path == "/v1/models":
			_, _ = io.WriteString(reply, `{"data":[{"id":"small"},{"id":"team/large","max_model_len":131072}]}`)
		default:
			chats.ServeHTTP(reply, r)
		}
	}))
	defer server.Close()
	s := w.terminal(100, 24)
	s.await("no server found")
	s.pick("Use another server")
	s.await("The base URL")
	s.snapshot("another-server")
	s.submit(server.Listener.Addr().String())
	s.await("API key")
	s.submit("wrong")
	s.await("does not take that key")
	s.press("enter")
	s.pick("Use another server")
	s.await("The base URL", server.Listener.Addr().String())
	s.press("enter")
	s.await("API key")
	s.submit("!pa$$word$very-secret")
	s.await("small", "131072 tokens")
	s.submit("large")
	s.await("/team/large.")
	s.submit("Hello")
	s.awaitReply("done")
	s.quit()

	assert.NotContains(t, s.written()+w.read(w.modelsFile()), "very-secret")
	for _, agent := range []program{archimedes, pi} {
		assert.Equal(t, outcome{stdout: "done\n"}, w.pipe(agent, "", "-p", "again"), agent)
		assert.Equal(t, "team/large", w.lastRequest().Model)
	}
}

func TestTheFirstScreenCanBeSkippedOrLeftForTheTour(t *testing.T) {
	s := firstRunWorld(t).terminal(100, 30)
	s.pick("Take the tour")
	s.await("This is a tour")
	s.press("ctrl+c", "ctrl+c")
	s.await("Welcome to Archimedes")
	s.press("escape")
	s.await("No model is set up.")
	s.submit("/quit")
	assert.Zero(t, s.awaitExit())
}
