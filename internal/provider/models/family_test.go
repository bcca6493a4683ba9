package models

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

func TestAFamilyNamePicksItsNewestPlainModel(t *testing.T) {
	// The first id of each row is the right one.
	for _, test := range []struct{ typed, ids string }{
		{"opus", "opus-9 opus-8 opus-9-fast opus-10-fast"},
		{"opus", "opus-10 opus-9"},
		{"opus", "claude-opus-5-5 claude-opus-5 claude-opus-4-8 claude-opus-5-5-20260101"},
		{"opus", "claude-opus-5-10 claude-opus-5-9"},
		{"opus", "claude-opus-4-1-20250805 claude-opus-4-20250514 claude-3-opus-20240229"},
		{"opus", "a/claude-opus-5.6 a/claude-opus-5.6:batch a/claude-opus-5.6:free ~a/claude-opus-latest"},
		{"opus", "global.anthropic.claude-opus-5-5 anthropic.claude-opus-5-5 us.anthropic.claude-opus-5-5 eu.anthropic.claude-opus-5-5"},
		{"opus-4.6", "claude-opus-4-6 claude-opus-4-7"},
		{"sonnet", "claude-sonnet-4 claude-3-7-sonnet"},
		{"gpt-5", "gpt-5.5 gpt-5.5-pro gpt-5.4 gpt-5.6-mini gpt-5.6-codex gpt-5.5-2026-01-01 gpt-50"},
		{"gpt-5", "o/gpt-5 o/gpt-5.5"},
		{"mini", "gpt-5.4-mini gemini-9 minimax-m9 gpt-4o-mini"},
		{"flash", "gemini-3.8-flash gemini-3.9-flash-lite gemini-flash-latest glm-5.3-flash"},
		{"pro", "gemini-3.1-pro-preview gemini-3.1-pro-preview-customtools gemini-2.5-pro"},
		{"glm", "models/glm-5p3 routers/glm-5p3-us models/glm-5 routers/glm-latest"},
		{"kimi", "kimi-k3 kimi-k2.6 kimi-k3-highspeed"},
		{"qwen", "qwen3.8-max qwen3.7-max qwen3.8-max-0902"},
	} {
		var models []*llm.Model
		for id := range strings.FieldsSeq(test.ids) {
			models = append(models, &llm.Model{ID: id})
		}
		want := models[0].ID
		for range 2 {
			assert.Equal(t, want, bestOf(filter(models, holds(test.typed)), test.typed).ID, test.typed)
			slices.Reverse(models)
		}
	}
}

func TestFamilyNamesInTheRealCatalogue(t *testing.T) {
	gateways := []string{"OPENROUTER_API_KEY=k", "AI_GATEWAY_API_KEY=k", "COPILOT_GITHUB_TOKEN=k", "OPENCODE_API_KEY=k"}
	makers := open(t, nil, append(gateways, "ANTHROPIC_API_KEY=k", "OPENAI_API_KEY=k", "GEMINI_API_KEY=k",
		"XAI_API_KEY=k", "ZAI_API_KEY=k")...)
	gateway := open(t, nil, gateways[0])
	const version = `\d\d?([.-]\d\d?)?`
	for typed, want := range map[string]struct{ maker, id string }{
		"opus":       {"anthropic", "claude-opus-" + version},
		"Sonnet":     {"anthropic", "claude-sonnet-" + version},
		"haiku":      {"anthropic", "claude-haiku-" + version},
		"claude":     {"anthropic", "claude-opus-" + version},
		"gpt":        {"openai", "gpt-" + version + "(-sol)?"},
		"gpt-6":      {"openai", `gpt-6(\.\d+)?(-sol)?`},
		"mini":       {"openai", "gpt-" + version + "-mini"},
		"codex":      {"openai", "gpt-" + version + "-codex"},
		"flash":      {"google", "gemini-" + version + "-flash(-preview)?"},
		"flash-lite": {"google", "gemini-" + version + "-flash-lite(-preview)?"},
		"grok":       {"xai", "grok-" + version},
		"glm":        {"zai", "glm-" + version},
	} {
		for pattern, r := range map[string]*Registry{
			want.maker + "/" + want.id: makers, `openrouter/[\w-]+/` + want.id: gateway,
		} {
			choice, err := r.Resolve("", typed+":high")
			require.NoError(t, err, typed)
			assert.Regexp(t, "^"+pattern+" high$", spell(choice))
			scope, warnings := r.Scope([]string{typed + ":high"})
			assert.Equal(t, []Choice{choice}, scope)
			assert.Empty(t, warnings)
		}
	}
}

func TestTheMakerAndTheUsersOwnServerComeBeforeAGateway(t *testing.T) {
	r := open(t, providers(`"own": {`+local+`, "models": [{"id": "qwen3:8b"}]}`), "OPENCODE_API_KEY=k",
		"OPENROUTER_API_KEY=k", "XAI_API_KEY=k")
	for pattern, want := range map[string]string{"qwen3": "own/qwen3:8b", "grok-4.7": "xai/grok-4.7"} {
		choice, err := r.Resolve("", pattern)
		require.NoError(t, err)
		assert.Equal(t, want, spell(choice))
	}
}

func TestAProviderWithoutAnIDStaysThatProvider(t *testing.T) {
	choice, err := open(t, providers(""), "OPENAI_API_KEY=k", "OPENROUTER_API_KEY=k").Resolve("", "openai/")
	require.NoError(t, err)
	assert.Equal(t, "openai", choice.Model.Provider)
}
