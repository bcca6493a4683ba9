package models

import (
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

func access(t *testing.T, r *Registry, model *llm.Model) llm.Access {
	t.Helper()
	granted, err := r.Access(t.Context(), model)
	require.NoError(t, err)
	return granted
}

func refusal(t *testing.T, r *Registry, model *llm.Model, fault llm.Fault) string {
	t.Helper()
	_, err := r.Access(t.Context(), model)
	require.IsType(t, &llm.Error{}, err)
	assert.Equal(t, fault, llm.FaultOf(err))
	return err.Error()
}

func read(t *testing.T, r *Registry, name string) string {
	text, err := os.ReadFile(filepath.Join(r.opts.AgentDir, name))
	require.NoError(t, err)
	return string(text)
}

func TestEachSourceOfAKeyOutranksTheOneBefore(t *testing.T) {
	r := open(t, nil, "XAI_API_KEY=variable\r", "MINE=models")
	model := find(t, r, "xai", "grok-4.5")
	assert.Equal(t, "variable", access(t, r, model).Key)
	write(t, r, "models.json", `{"providers": {"xai": {"apiKey": "from-$MINE"}}}`)
	r.Reload()
	assert.Equal(t, "from-models", access(t, r, model).Key)
	write(t, r, "auth.json", "\ufeff"+`{"xai": {"type": "api_key", "key": "${MINE}", "env": {"MINE": "stored"}}}`)
	assert.Equal(t, "stored", access(t, r, model).Key, "auth.json needs no Reload")
	r.UseKey("xai", "$flag")
	assert.Equal(t, "$flag", access(t, r, model).Key)
}

func TestHeadersAreResolvedAndTheModelsWin(t *testing.T) {
	r := open(t, providers(`"own": {`+local+
		`, "authHeader": true, "headers": {"x-a": "$A", "x-b": "provider", "x-c": "provider"},
		"models": [{"id": "m", "headers": {"X-C": "!echo model"}}], "modelOverrides": {"m": {"headers": {"X-B": "$$1", "x-c": "override"}}}}`), "A=1")
	assert.Equal(t, http.Header{"X-A": {"1"}, "X-B": {"$1"}, "X-C": {"model"}, "Authorization": {"Bearer none"}},
		access(t, r, find(t, r, "own", "m")).Headers)
}

func TestACommandRunsPerRequestInModelsJSONAndOnceInAuthJSON(t *testing.T) {
	contents := providers(`"xai": {"apiKey": "!printf x >> each; echo k"}`)
	contents["auth.json"] = `{"groq": {"type": "api_key", "key": "!test -e unlocked && printf x >> once && echo k"}}`
	r := open(t, contents)
	require.NotEmpty(t, r.Available())
	assert.NoFileExists(t, filepath.Join(r.opts.WorkDir, "each"))
	assert.Contains(t, refusal(t, r, find(t, r, "groq", "m"), llm.Unauthorized), "the key for groq in auth.json")
	write(t, r, "unlocked", "")
	var callers sync.WaitGroup
	for range 3 {
		for _, model := range []*llm.Model{find(t, r, "xai", "m"), find(t, r, "groq", "m")} {
			callers.Go(func() {
				granted, err := r.Access(t.Context(), model)
				assert.NoError(t, err)
				assert.Equal(t, "k", granted.Key)
			})
		}
	}
	callers.Wait()
	assert.Equal(t, "xxx", read(t, r, "each"))
	assert.Equal(t, "x", read(t, r, "once"))
}

func TestAMissingCredentialSaysWhatToDoAndShowsNoSecret(t *testing.T) {
	r := open(t, providers(`"xai": {"apiKey": "hush$UNSET"}, "groq": {"apiKey": "!printf 'hush\\nuser: me'"},
		"meta": {"apiKey": "k", "headers": {"X-Team": "!true hush"}},
		"own": {"baseUrl": "http://localhost:1", "api": "openai-completions", "models": [{"id": "m"}]}`),
		"XAI_API_KEY=k", "CLOUDFLARE_API_KEY=k")
	for provider, want := range map[string]string{
		"anthropic":             `run "archimedes auth login anthropic", or set ANTHROPIC_API_KEY`,
		"openai-codex":          `"pi auth login openai-codex"`,
		"own":                   `"apiKey" in models.json`,
		"xai":                   "the variable UNSET is not set",
		"groq":                  "line break",
		"meta":                  `the header "X-Team" of meta/m`,
		"cloudflare-workers-ai": "needs CLOUDFLARE_ACCOUNT_ID",
	} {
		message := refusal(t, r, find(t, r, provider, "m"), llm.Unauthorized)
		assert.Contains(t, message, want)
		assert.NotContains(t, message, "hush")
	}
	assert.False(t, r.HasCredentials("xai"))
}

func TestProvidersWithCustomsOfTheirOwn(t *testing.T) {
	r := open(t, files{"auth.json": `{
		"cloudflare-ai-gateway": {"type": "api_key", "key": "cf", "env": {"CLOUDFLARE_ACCOUNT_ID": "acc"}},
		"github-copilot": {"type": "oauth", "access": "tid=1;proxy-ep=proxy.business.invalid;x", "refresh": "r", "expires": 9e15,
			"availableModelIds": ["claude-sonnet-5", "gpt-7"]}}`},
		"CLOUDFLARE_GATEWAY_ID=gate", "LLAMA_BASE_URL=http://localhost:9/v1/", "ANTHROPIC_AUTH_TOKEN=t",
		"ANTHROPIC_API_KEY=k")
	to := func(provider string) llm.Access { return access(t, r, find(t, r, provider, "m")) }
	assert.Equal(t, llm.Access{
		Headers: http.Header{"Cf-Aig-Authorization": {"Bearer cf"}},
		BaseURL: "https://gateway.ai.cloudflare.com/v1/acc/gate/compat",
	}, to("cloudflare-ai-gateway"))
	assert.Equal(t, llm.Access{Headers: http.Header{}, BaseURL: "http://localhost:9/v1"}, to("llama.cpp"))
	assert.Equal(t, llm.Access{Key: "t", Bearer: true, Headers: http.Header{}}, to("anthropic"))
	assert.Equal(t, "https://api.business.invalid", to("github-copilot").BaseURL)
	assert.Equal(t, "https://copilot-api.corp.invalid", copilotURL("https://corp.invalid/", "token"))
	plan, _ := r.Scope([]string{"github-copilot/*"})
	require.Len(t, plan, 2)
	assert.Equal(t, "gpt-7", plan[1].Model.ID)
}

func TestAHalfWrittenAuthFileDoesNotSignAnyoneOut(t *testing.T) {
	r := open(t, files{"auth.json": `{"xai": {"type": "api_key", "key": "k"}}`})
	require.True(t, r.HasCredentials("xai"))
	lock := r.CredentialsPath() + ".lock"
	require.NoError(t, os.Mkdir(lock, 0o700))
	for _, text := range []string{`{"xai": {"ty`, ""} {
		write(t, r, "auth.json", text)
		assert.True(t, r.HasCredentials("xai"))
	}
	require.NoError(t, os.Remove(lock))
	assert.False(t, r.HasCredentials("xai"))
}
