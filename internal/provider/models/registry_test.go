package models

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/catalog"
	"archimedes/internal/sys/environ"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// files are the contents of an agent directory, by name.
type files map[string]string

func open(t testing.TB, contents files, env ...string) *Registry {
	dir := t.TempDir()
	for name, text := range contents {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	base := environ.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	r := Open(Options{AgentDir: dir, WorkDir: dir, Env: append(base, env...)})
	t.Cleanup(r.Close)
	return r
}

func providers(members string) files { return files{"models.json": `{"providers": {` + members + `}}`} }

// local is a provider's members, but for its models.
const local = `"baseUrl": "http://localhost:1/v1", "api": "openai-completions", "apiKey": "none"`

func find(t testing.TB, r *Registry, provider, id string) *llm.Model {
	model, ok := r.Find(provider, id)
	require.True(t, ok, "%s/%s", provider, id)
	return model
}

func write(t *testing.T, r *Registry, name, text string) {
	require.NoError(t, os.WriteFile(filepath.Join(r.opts.AgentDir, name), []byte(text), 0o600))
}

func TestWithoutCredentialsThereIsNoModel(t *testing.T) {
	r := open(t, nil)
	_, ok := r.Default()
	assert.False(t, ok)
	assert.Empty(t, r.Available())
	assert.Empty(t, r.Problems())
}

func TestTheDefaultComesFromTheFirstProviderWithCredentials(t *testing.T) {
	custom := providers(`"z": {` + local + `, "models": [{"id": "one"}, {"id": "two"}]}, "a": {` + local +
		`, "models": [{"id": "x"}]}`)
	for want, r := range map[string]*Registry{
		"z/one":                       open(t, custom),
		"openai/gpt-6.2-sol":          open(t, custom, "HF_TOKEN=k", "OPENAI_API_KEY=k"),
		"together/moonshotai/Kimi-K3": open(t, nil, "TOGETHER_API_KEY=k"),
	} {
		model, ok := r.Default()
		require.True(t, ok)
		assert.Equal(t, want, model.String())
	}
}

func TestFindKeepsItsPointersUntilReload(t *testing.T) {
	r := open(t, nil)
	listed, guessed := find(t, r, "openai", "gpt-5.5"), find(t, r, "openai", "gpt-9")
	assert.Same(t, listed, find(t, r, "openai", "gpt-5.5"))
	assert.Same(t, guessed, find(t, r, "openai", "gpt-9"))
	write(t, r, "models.json", `{"providers": {"openai": {"baseUrl": "http://localhost:1"}}}`)
	r.Reload()
	assert.Equal(t, "http://localhost:1", find(t, r, "openai", "gpt-9").BaseURL)
	assert.Equal(t, "https://api.openai.com/v1", listed.BaseURL)
}

func TestAnUnlistedModelTakesAfterItsProvidersDefault(t *testing.T) {
	r := open(t, providers(`"own": {`+local+
		`, "models": [{"id": "m"}]}, "anthropic": {"modelOverrides": {"claude-opus-99": {"maxTokens": 7}}}`),
		"OPENAI_API_KEY=k")
	usual, _ := r.Default()
	want := *usual
	next := find(t, r, "openai", "o99")
	want.ID, want.Name, want.ThinkingLevelMap = "o99", "o99", next.ThinkingLevelMap
	assertJSON(t, string(jsonx.MustMarshal(want)), next)

	assert.Equal(t, 7, find(t, r, "anthropic", "claude-opus-99").MaxTokens)
	assert.Contains(t, string(find(t, r, "anthropic", "claude-haiku-99").Compat), `"forceAdaptiveThinking":true`)
	_, ok := r.Find("own", "other")
	assert.False(t, ok, "the list in models.json is complete")
}

func TestAnUnlistedModelIsNeverToldToStopThinking(t *testing.T) {
	r, thinkers := open(t, nil), 0
	for _, p := range r.current.Load().providers {
		model := find(t, r, p.ID, "unheard-of")
		if model.Reasoning {
			thinkers++
			assert.NotContains(t, []llm.Level{llm.LevelOff, llm.LevelMinimal}, model.Clamp(llm.LevelOff), p.ID)
		}
	}
	assert.Greater(t, thinkers, 20)
}

func TestAnUnlistedModelHasNoFallbacks(t *testing.T) {
	r := open(t, providers(`"anthropic": {"compat": {"allowedFallbackModels": [{"model": "x"}]}}`))
	assert.NotContains(t, string(find(t, r, "anthropic", "claude-opus-99").Compat), "allowedFallbackModels")
}

func TestAnUnlistedModelAtAGatewayGoesTheWayOfItsMakersOthers(t *testing.T) {
	r := open(t, nil)
	for name, want := range map[string]llm.API{
		"github-copilot/claude-opus-99":              llm.AnthropicMessages,
		"github-copilot/gpt-99":                      llm.OpenAIResponses,
		"github-copilot/gemini-99":                   llm.OpenAICompletions,
		"opencode/gemini-99-pro":                     llm.GoogleGenerativeAI,
		"opencode/unheard-of":                        llm.OpenAICompletions,
		"openrouter/anthropic/claude-opus-99":        llm.AnthropicMessages,
		"cloudflare-ai-gateway/gpt-99":               llm.OpenAIResponses,
		"cloudflare-ai-gateway/workers-ai/@cf/a/b-1": llm.OpenAICompletions,
	} {
		provider, id, _ := strings.Cut(name, "/")
		assert.Equal(t, want, find(t, r, provider, id).API, name)
	}
}

func TestTheNearestModelStandsInForARetiredDefault(t *testing.T) {
	p := provider{Provider: catalog.Provider{Default: "claude-opus-5-5"}}
	models := []*llm.Model{{ID: "aleph"}, {ID: "claude-fable-7"}, {ID: "claude-opus-6"}, {ID: "claude-opus-6-fast"}}
	assert.Equal(t, "claude-opus-6", p.usual(models).ID)
}

func TestStartUpParsesOneProvider(t *testing.T) {
	resolve := func(provider, pattern string) func(*Registry) {
		return func(r *Registry) {
			_, err := r.Resolve(provider, pattern)
			require.NoError(t, err)
		}
	}
	for name, start := range map[string]func(*Registry){
		"provider/id":   resolve("", "xai/grok-4.7"),
		"with a level":  resolve("", "xai/grok-4.7:high"),
		"with a family": resolve("", "xai/grok"),
		"--provider":    resolve("xai", "grok"),
		"settings":      func(r *Registry) { r.Find("xai", "grok-4.7") },
		"unlisted":      func(r *Registry) { r.Find("xai", "grok-99") },
		"no settings":   func(r *Registry) { r.Default() },
		"enabledModels": func(r *Registry) { r.Scope([]string{"xai/grok-4.7", "xai/*:low"}) },
		"first screen":  func(r *Registry) { r.Providers(); r.Default() },
	} {
		r := open(t, nil, "XAI_API_KEY=k", "GROQ_API_KEY=k", "HF_TOKEN=k")
		parsed := map[string]bool{}
		for _, p := range r.current.Load().providers {
			models := p.models
			p.models = func() []*llm.Model { parsed[p.ID] = true; return models() }
		}
		start(r)
		assert.Empty(t, r.Problems())
		assert.Equal(t, map[string]bool{"xai": true}, parsed, name)
	}
}

func TestPisCacheAddsModelsWhenItIsNewer(t *testing.T) {
	release := open(t, nil).Catalog().Release().Date
	cache := func(dates string) files {
		const rest = `"provider": "xai", "api": "openai-responses", "baseUrl": "https://api.x.ai/v1", "contextWindow": 9, "maxTokens": 3`
		return files{"models-store.json": fmt.Sprintf(`{"xai": {%s, "models": [
			{"id": "grok-9", %[2]s}, {"id": "grok-4.5", "type": "chat", %[2]s}, {"id": "painter", "type": "image", %[2]s}, 7]}}`, dates, rest)}
	}
	later, earlier := release.Add(time.Hour).UnixMilli(), release.Add(-time.Hour).UnixMilli()
	r := open(t, cache(fmt.Sprintf(`"checkedAt": %d`, later)), "XAI_API_KEY=k")
	assert.Contains(t, names(r.Available()), "xai/grok-9")
	assert.NotContains(t, names(r.Available()), "xai/painter")
	assert.Equal(t, 9, find(t, r, "xai", "grok-4.5").ContextWindow)
	for dates, used := range map[string]bool{
		fmt.Sprintf(`"checkedAt": %d`, earlier):                            false,
		fmt.Sprintf(`"checkedAt": %d, "lastModified": %d`, later, earlier): false,
		fmt.Sprintf(`"checkedAt": %d, "lastModified": %d`, later, later):   true,
	} {
		assert.Equal(t, used, open(t, cache(dates)).Listed("xai", "grok-9"), dates)
	}
	assert.NotEmpty(t, open(t, files{"models-store.json": `{"xai": {"mod`}, "XAI_API_KEY=k").Available())
}

func TestModelsJSONDefinesAModel(t *testing.T) {
	r := open(t, files{"models.json": "\ufeff// mine\r\n" + `{"providers": {"own": {` + local + `,
		"compat": {"supportsStore": false, "maxTokensField": "max_tokens", "chatTemplateKwargs": {"a": 1, "b": 1}},
		"models": [{"id": "bare"}, {
			"id": "full", "name": "Full", "api": "anthropic-messages", "baseUrl": "http://localhost:2", "provider": "ignored",
			"reasoning": true, "thinkingLevelMap": {"off": null, "max": "most"}, "input": ["text", "image"], "contextWindow": 9,
			"cost": {"input": 1, "output": 2, "cacheRead": 0, "cacheWrite": 0, "tiers": [{"inputTokensAbove": 5, "input": 3}]},
			"inputLimits": {"images": {"maxPerRequest": 4, "resize": {"maxWidth": 10, "maxHeight": 10}}},
			"samplingParams": {"top_p": 0.9, "top_k": 1}, "samplingParamsByThinkingLevel": {"high": {"top_p": 0.5, "top_k": 2}},
			"compat": {"supportsStore": true, "chatTemplateKwargs": {"b": 2}}, "headers": {"X-Secret": "hush"},
		}],
		"modelOverrides": {"full": {
			"id": "ignored", "baseUrl": "http://localhost:3", "cost": {"output": 8}, "thinkingLevelMap": {"low": null},
			"inputLimits": {"images": {"resize": {"maxWidth": 20}}}, "compat": {"chatTemplateKwargs": {"c": 3}},
			"samplingParams": {"top_k": 5}, "samplingParamsByThinkingLevel": {"high": {"top_k": 6}},
		}},
	}}}`})
	require.Empty(t, r.Problems())
	assertJSON(t, `{"id": "bare", "name": "bare", "api": "openai-completions", "provider": "own", "baseUrl": "http://localhost:1/v1",
		"reasoning": false, "input": ["text"], "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
		"contextWindow": 128000, "maxTokens": 16384,
		"compat": {"supportsStore": false, "maxTokensField": "max_tokens", "chatTemplateKwargs": {"a": 1, "b": 1}}}`,
		find(t, r, "own", "bare"))
	assertJSON(t,
		`{"id": "full", "name": "Full", "api": "anthropic-messages", "provider": "own", "baseUrl": "http://localhost:2",
		"reasoning": true, "thinkingLevelMap": {"off": null, "low": null, "max": "most"}, "input": ["text", "image"],
		"cost": {"input": 1, "output": 8, "cacheRead": 0, "cacheWrite": 0,
			"tiers": [{"inputTokensAbove": 5, "input": 3, "output": 0, "cacheRead": 0, "cacheWrite": 0}]},
		"inputLimits": {"images": {"maxPerRequest": 4, "resize": {"maxWidth": 20, "maxHeight": 10}}}, "contextWindow": 9, "maxTokens": 16384,
		"samplingParams": {"top_p": 0.9, "top_k": 5}, "samplingParamsByThinkingLevel": {"high": {"top_p": 0.5, "top_k": 6}},
		"compat": {"supportsStore": true, "maxTokensField": "max_tokens", "chatTemplateKwargs": {"a": 1, "b": 2, "c": 3}}}`, find(t, r, "own", "full"))
}

func assertJSON(t *testing.T, want string, got any) {
	t.Helper()
	assert.JSONEq(t, want, string(jsonx.MustMarshal(got)))
}

func TestModelsJSONChangesABuiltInProvider(t *testing.T) {
	r := open(t, providers(`"openrouter": {"compat": {"x": 1}, "models": [
		{"id": "anthropic/claude-opus-5"}, {"id": "new"}, {"id": "newer", "api": "anthropic-messages"}]}`))
	replaced := find(t, r, "openrouter", "anthropic/claude-opus-5")
	assert.Equal(t, llm.AnthropicMessages, replaced.API)
	assert.Zero(t, replaced.Cost)
	assert.Equal(t, "https://openrouter.ai/api/v1", find(t, r, "openrouter", "new").BaseURL)
	assert.Equal(t, "https://openrouter.ai/api", find(t, r, "openrouter", "newer").BaseURL)
	assert.Subset(t, members(find(t, r, "openrouter", "anthropic/claude-opus-4.6").Compat),
		object{"x": jsonx.Value("1"), "forceAdaptiveThinking": jsonx.Value("true")})
}

func TestModelsJSONIsReadAsPiReadsIt(t *testing.T) {
	r := open(t, files{"models.json": `{"$schema": "s", "providers": {"own": {` + local + `,
		"models": [
			{"id": "m", "type": "chat", "contextWindow": 200000.0, "maxTokens": 8e3, "promptCache": {"short": 300}},
			{"id": "painter", "type": "image", "api": "openrouter-images", "output": ["image"]},
			{"id": "judge", "type": "classifier", "contextWindow": 9}],
		"modelOverrides": {"m": {"inputLimits": {"maxRequestBytes": 1e6}}},
		"imageModelOverrides": {}, "classifierModelOverrides": {}},
		"studio": {"models": [{"id": "painter", "type": "image", "api": "openrouter-images"}]}}}`})
	assert.Empty(t, r.Problems())
	assert.Equal(t, []string{"own/m"}, names(r.Available()))
	model := find(t, r, "own", "m")
	assert.Equal(t, []int{200_000, 8000, 1e6}, []int{
		model.ContextWindow, model.MaxTokens, model.InputLimits.MaxRequestBytes,
	})
}

func TestARegionalAddressServesBothOfAGatewaysAPIs(t *testing.T) {
	r := open(t, providers(`"openrouter": {"baseUrl": "https://eu.invalid/api/v1"}`))
	assert.Equal(t, "https://eu.invalid/api/v1", find(t, r, "openrouter", "openai/gpt-5.5").BaseURL)
	assert.Equal(t, "https://eu.invalid/api", find(t, r, "openrouter", "anthropic/claude-opus-5").BaseURL)
}

func TestABadEntryIsNamedAndTheOthersLoad(t *testing.T) {
	model := func(entry string) string { return `"p": {` + local + `, "models": [{"id": "ok"}, ` + entry + `]}` }
	for entry, want := range map[string]string{
		model(`{"id": "m", "contextWindow": "big"}`):      "providers.p.models[1].contextWindow must be a whole number",
		model(`{"id": "m", "maxTokens": 0.5}`):            "providers.p.models[1].maxTokens must be a whole number",
		model(`{"id": "m", "maxTokens": 0}`):              "providers.p.models[1].maxTokens must be above 0",
		model(`{"id": "m", "cost": {"input": "1"}}`):      "providers.p.models[1].cost.input must be a number",
		model(`{"id": "m", "input": ["audio"]}`):          "providers.p.models[1].input may hold only",
		model(`{"id": "m", "api": "openai"}`):             `providers.p.models[1] has the api "openai"`,
		model(`{"name": "m"}`):                            "providers.p.models[1] needs an id",
		model(`"m"`):                                      "providers.p.models[1] must be an object",
		`"p": {"apiKey": 123456}`:                         "providers.p.apiKey must be a string",
		`"p": {"baseUrl": "localhost:11434"}`:             "providers.p.baseUrl must be an address that starts with http",
		`"p": {"signIn": {"clientId": "c"}}`:              "providers.p.signIn needs clientId, tokenUrl",
		`"antropic": {"baseUrl": "http://localhost:1"}`:   "providers.antropic is not built in",
		`"xai": {"modelOverrides": {"m": {"compat": 1}}}`: "providers.xai.modelOverrides.m.compat must be an object",

		`"p": {"api": "openai-completions", "models": [{"id": "m"}]}`: "providers.p.models[0] needs a baseUrl",
	} {
		r := open(t, providers(entry+`, "good": {`+local+`, "models": [{"id": "m"}]}`))
		require.Len(t, r.Problems(), 1, entry)
		assert.ErrorContains(t, r.Problems()[0], "models.json: "+want)
		assert.NotContains(t, r.Problems()[0].Error(), "123456")
		assert.Contains(t, names(r.Available()), "good/m")
		assert.NotContains(t, names(r.Available()), "p/m")
	}
}

func TestABadEntryDoesNotSendRequestsPastItsProxy(t *testing.T) {
	r := open(t, providers(`"openai": {"baseUrl": "http://localhost:1", "headers": ["oops"]}`), "OPENAI_API_KEY=k",
		"OPENROUTER_API_KEY=k")
	assert.False(t, r.HasCredentials("openai"))
	_, err := r.Resolve("", "openai/gpt-oss-120b")
	assert.ErrorContains(t, err, "providers.openai.headers must be an object")
}

func TestBrokenFilesAreReportedWithTheirPlace(t *testing.T) {
	r := open(t, files{"models.json": "{\n  \"providers\": oops}", "auth.json": "{\n\n  nope"}, "XAI_API_KEY=k")
	require.Len(t, r.Problems(), 2)
	assert.Regexp(t, `models\.json\D+2\D+16`, r.Problems()[0])
	assert.Regexp(t, `auth\.json\D+3\D+\d`, r.Problems()[1])
	assert.True(t, r.HasCredentials("xai"))
}

func TestWhatWorksOnlyInPiIsSaidOnce(t *testing.T) {
	contents := providers(`"radius": {"baseUrl": "https://a.invalid", "models": [{"id": "a"}]},
		"mixed": {` + local + `, "models": [{"id": "ok"}, {"id": "b", "api": "pi-messages"}]},
		"typesafe": {` + local + `, "models": [{"id": "via-completions"}]}`)
	contents["auth.json"] = `{"radius": {"type": "api_key", "key": "k"}, "google-ai-ultra": {"type": "api_key", "key": "k"},
		"anthropic": {"type": "oauth", "access": "a", "refresh": "r", "expires": 9e15}}`
	r := open(t, contents)
	assert.Equal(t, []error{OnlyInPiError{"radius", "mixed/b", "the anthropic sign-in", "google-ai-ultra"}},
		r.Problems())
	assert.Equal(t, []string{"mixed/ok", "typesafe/via-completions"}, names(r.Available()))
	_, err := r.Resolve("google-ai-ultra", "any")
	assert.ErrorContains(t, err, "works inside Pi")
	assert.False(t, errors.Is(err, ErrUnknownProvider))
}

func FuzzAnyModelsJSONLoadsOrIsReported(f *testing.F) {
	f.Add(`"p": {` + local +
		`, "models": [{"id": "m", "compat": {"openRouterRouting": 1}}], "modelOverrides": {"m": {"cost": null}}}`)
	f.Add(`"xai": {"models": [{"id": "m", "thinkingLevelMap": {"off": null}}]}, "xai": null`)
	f.Fuzz(func(t *testing.T, members string) {
		r := open(t, providers(members), "XAI_API_KEY=k")
		for _, model := range r.Available() {
			require.True(t, speaks(model.API) && (model.BaseURL != "" || model.Provider == "azure") &&
				model.MaxTokens > 0, "%+v", model)
			require.Same(t, model, find(t, r, model.Provider, model.ID))
		}
		_, _ = r.Resolve("", members)
	})
}

func BenchmarkStart(b *testing.B) {
	opts := open(b, providers(`"own": {`+local+`, "models": [{"id": "m"}]}`), "ANTHROPIC_API_KEY=k").opts
	for name, step := range map[string]func(*Registry){
		"open":     func(*Registry) {},
		"custom":   func(r *Registry) { r.Find("own", "m") },
		"built-in": func(r *Registry) { r.Default() },
		"fuzzy":    func(r *Registry) { _, _ = r.Resolve("", "sonnet") },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step(Open(opts))
			}
		})
	}
}
