package local

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/models"
	"archimedes/internal/sys/environ"
)

// find points every product at one server.
func find(t *testing.T, server http.Handler, env ...string) []Server {
	mock := httptest.NewServer(server)
	t.Cleanup(mock.Close)
	return Find(t.Context(), mock.Client(),
		append(env, "OLLAMA_HOST="+mock.URL, "LLAMA_BASE_URL="+mock.URL+"/v1/", "LMSTUDIO_BASE_URL="+mock.URL))
}

// answers are by path, followed by the request's body.
type answers map[string]string

func (a answers) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	if answer, ok := a[req.URL.Path+string(body)]; ok {
		_, _ = io.WriteString(w, answer)
	} else {
		http.NotFound(w, req)
	}
}

func TestEachProductsListIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		answers answers
		want    []Model
	}{
		"Ollama": {answers{
			"/api/tags": `{"models":[{"name":"a","details":{"parameter_size":"8B"}},{"name":"b"},{"name":"embed"},{"name":"unshown"}]}`,
			"/api/ps":   `{"models":[{"name":"b","context_length":4096}]}`,
			`/api/show{"model":"a"}`: `{"capabilities":["completion","tools","vision","thinking"],"parameters":"top_k 4\nnum_ctx     16384",
				"model_info":{"general.architecture":"llama","llama.context_length":65536}}`,
			`/api/show{"model":"b"}`:     `{"capabilities":["completion"]}`,
			`/api/show{"model":"embed"}`: `{"capabilities":["embedding"]}`,
		}, []Model{{ID: "a", Size: "8B", Window: 16384, Longest: 65536, Thinks: true, Sees: true}, {
			ID: "b", Window: 4096, NoTools: true,
		}, {ID: "unshown"}}},
		"llama.cpp router": {answers{
			"/v1/models": `{"data":[{"id":"m","status":{"args":["--ctx-size","8192","--model","m.gguf"]},"architecture":{"input_modalities":["text","image"]}}]}`,
			"/props":     `{"role":"router","build_info":"b1","default_generation_settings":{"n_ctx":0}}`,
		}, []Model{{ID: "m", Window: 8192, Sees: true}}},
		"LM Studio": {answers{
			"/api/v1/models": `{"models":[{"type":"embedding","key":"e","params_string":null},{"type":"llm","key":"g","params_string":"26B",
				"max_context_length":262144,"loaded_instances":[{"config":{"context_length":4096}}],"capabilities":{"vision":true}}]}`,
		}, []Model{{ID: "g", Size: "26B", Window: 4096, Longest: 262144, Sees: true}}},
		"LM Studio 0.3": {answers{
			"/api/v0/models": `{"data":[{"id":"q","type":"vlm","max_context_length":32768},{"id":"e","type":"embeddings"}]}`,
		}, []Model{{ID: "q", Longest: 32768, Sees: true}}},
	} {
		servers := find(t, c.answers)
		require.Len(t, servers, 1, name)
		assert.True(t, strings.HasPrefix(name, servers[0].Name), name)
		assert.Equal(t, c.want, servers[0].Models, name)
	}
}

func TestOtherProgramsOnThePortsAreNoServers(t *testing.T) {
	for _, body := range []string{"<html>", "{}", "[]", `{"models":7,"data":7}`} {
		assert.Empty(t, find(t,
			http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })), body)
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed")
	}))
	defer elsewhere.Close()
	assert.Empty(t, find(t, http.RedirectHandler(elsewhere.URL, http.StatusFound)))
}

func TestAServerWithoutModelsOrAKeySaysWhatToDo(t *testing.T) {
	assert.ErrorContains(t, find(t, answers{"/api/tags": `{"models":[]}`})[0].Problem, "ollama pull")

	locked := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/props" && req.Header.Get("Authorization") != "Bearer secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		answers{"/v1/models": `{"data":[{"id":"m"}]}`, "/props": `{"build_info":"b1"}`}.ServeHTTP(w, req)
	})
	assert.ErrorContains(t, find(t, locked)[0].Problem, "set LLAMA_API_KEY")
	assert.Equal(t, "$LLAMA_API_KEY", find(t, locked, "LLAMA_API_KEY=secret")[0].entry(Model{}).APIKey)
}

func TestAddressesAreReadAsOllamaReadsThem(t *testing.T) {
	for text, want := range map[string]string{
		"0.0.0.0": "http://127.0.0.1:11434", ":5000": "http://127.0.0.1:5000", "box": "http://box:11434",
		"::1":       "http://[::1]:11434",
		"[::]:5000": "http://127.0.0.1:5000", "HTTPS://box/llm/v1/": "https://box/llm", "ftp://box": "", "box:port": "",
	} {
		assert.Equal(t, want, parseAddress(text, "11434"), text)
	}
	for _, server := range candidates(environ.Env{"LLAMA_API_KEY=secret"}) {
		assert.Contains(t, server.Address, "http://127.0.0.1:")
		assert.False(t, server.keyed, "whatever has a usual port gets no key")
	}
}

func TestAddGivesAUsableModelAndLeavesOtherEntriesAlone(t *testing.T) {
	server := Server{Name: "Ollama", Address: "http://127.0.0.1:5000", product: products()[0]}
	entry := func(address string) string {
		return `{"providers":{"ollama":{"baseUrl":"` + address +
			`","api":"openai-completions","models":[{"id":"mine"/* kept */}]}}}`
	}
	for before, want := range map[string]string{
		"": "ollama", entry("http://localhost:5000/v1/"): "ollama", entry("http://box/v1"): "ollama-2",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "models.json")
		require.NoError(t, os.WriteFile(path, []byte(before), 0o600))
		for range 2 {
			provider, err := server.Add(t.Context(), dir, Model{ID: "new", Longest: 8192})
			require.NoError(t, err)
			require.Equal(t, want, provider)
		}
		registry := models.Open(models.Options{AgentDir: dir})
		model, _ := registry.Find(want, "new")
		require.NotNil(t, model, registry.Problems())
		assert.Equal(t, []int{8192, 2048}, []int{model.ContextWindow, model.MaxTokens})
		assert.True(t, registry.HasCredentials(want))
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(string(after), `"new"`))
		assert.Equal(t, strings.Count(before, "/* kept */"), strings.Count(string(after), "/* kept */"))
	}
}
