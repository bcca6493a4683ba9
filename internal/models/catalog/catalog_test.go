package catalog

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/llm"
)

func TestEveryTableBelongsToAProviderAndHoldsUsableModels(t *testing.T) {
	tables := 0
	for _, provider := range Providers() {
		assert.False(t, OnlyInPi(provider.ID), provider.ID)
		assert.True(t, provider.Compat == "" || provider.Blank("x").Compat.IsValid(), provider.ID)
		seen := map[string]bool{}
		for _, model := range provider.Models() {
			assert.Equal(t, provider.ID, model.Provider)
			assert.False(t, seen[model.ID], "%s twice", model)
			assert.True(t, model.ContextWindow > 0 && model.MaxTokens > 0 && len(model.Levels()) > 0, model.String())
			assert.True(t, model.Cost.Input >= 0 && model.Cost.CacheRead <= model.Cost.Input, model.String())
			seen[model.ID] = true
		}
		if len(seen) > 0 {
			tables++
			// catwalk lags behind Groq, and lacks the models that Cloudflare serves itself.
			assert.True(t, seen[provider.Default] || provider.ID == "groq" || provider.ID == "cloudflare-ai-gateway", "the default of %s is not listed", provider.ID)
		}
	}
	files, err := data.ReadDir("data")
	require.NoError(t, err)
	assert.Len(t, files, tables)
	assert.False(t, Published().IsZero())
}

func find(t *testing.T, provider, id string) *llm.Model {
	providers := Providers()
	models := providers[slices.IndexFunc(providers, func(p Provider) bool { return p.ID == provider })].Models()
	i := slices.IndexFunc(models, func(model *llm.Model) bool { return model.ID == id })
	require.GreaterOrEqual(t, i, 0, id)
	return models[i]
}

func TestCachePricesAreTheRightWayRoundWhicheverFieldCatwalkUses(t *testing.T) {
	assert.Equal(t, llm.Rates{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3.75}, find(t, "anthropic", "claude-sonnet-4-6").Cost.Rates)
	assert.Equal(t, llm.Rates{Input: 2.5, Output: 15, CacheRead: 0.25}, find(t, "openai", "gpt-5.4").Cost.Rates)
	assert.Equal(t, llm.Rates{Input: 0.75, Output: 3.75, CacheRead: 0.075}, find(t, "google", "gemini-3.7-flash").Cost.Rates)
}

func TestRulesAddWhatCatwalkLacks(t *testing.T) {
	assert.Contains(t, string(find(t, "anthropic", "claude-opus-4-6").Compat), `"forceAdaptiveThinking":true`)
	assert.Empty(t, find(t, "anthropic", "claude-opus-4-20250514").Compat, "a date is no minor version")
	assert.Equal(t, []llm.Level{"medium", "high", "xhigh"}, find(t, "openai", "gpt-5.4-pro").Levels())
	assert.Equal(t, 272_000, find(t, "openai-codex", "gpt-5.6-sol").Cost.Tiers[0].InputTokensAbove)
	assert.Equal(t, llm.AnthropicMessages, find(t, "github-copilot", "claude-sonnet-5").API)
	assert.Equal(t, llm.OpenAIResponses, find(t, "github-copilot", "gpt-5.5").API)
	assert.Equal(t, llm.GoogleGenerativeAI, find(t, "opencode", "gemini-3.7-flash").API)
}
