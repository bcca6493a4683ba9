package models

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/llm"
)

// openShelves has two providers with credentials, and one without.
func openShelves(t testing.TB, env ...string) *Registry {
	return open(t, providers(`
		"one": {`+local+
		`, "models": [{"id": "zeta-1"}, {"id": "zeta-2"}, {"id": "zeta-3-20260101"}, {"id": "twin"}, {"id": "tag:7b"},
			{"id": "odd:high"}, {"id": "n", "name": "Pretty Name"}, {"id": "wide[1m]"}, {"id": "locked/deep"}, {"id": "shared"}]},
		"a/b": {`+local+`, "models": [{"id": "twin"}, {"id": "one/zeta-1"}]},
		"locked": {"baseUrl": "http://localhost:1", "api": "openai-completions", "models": [{"id": "deep"}, {"id": "shared"}, {"id": "alone"}]}`), env...)
}

func spell(choice Choice) string {
	if choice.Thinking == "" {
		return choice.Model.String()
	}
	return choice.Model.String() + " " + string(choice.Thinking)
}

func TestResolve(t *testing.T) {
	r := openShelves(t)
	for _, test := range []struct{ provider, pattern, want string }{
		{"", "zeta-1", "one/zeta-1"},
		{"", " ONE/Zeta-1 ", "one/zeta-1"},
		{"", "zeta", "one/zeta-2"},
		{"", "zeta:low", "one/zeta-2 low"},
		{"", "pretty", "one/n"},
		{"", "tag:7b", "one/tag:7b"},
		{"", "tag:7b:max", "one/tag:7b max"},
		{"", "odd:high", "one/odd:high"},
		{"", "a/b/twin", "a/b/twin"},
		{"", "shared", "one/shared"},
		{"", "alone", "locked/alone"},
		{"", "one/locked/deep", "one/locked/deep"},
		{"", "one/zeta:high", "one/zeta-2 high"},
		{"a/b", "one/zeta-1", "a/b/one/zeta-1"},
		{"LOCKED", "locked/shared", "locked/shared"},
	} {
		choice, err := r.Resolve(test.provider, test.pattern)
		require.NoError(t, err, test.pattern)
		assert.Equal(t, test.want, spell(choice), test.pattern)
		assert.Empty(t, choice.Warning, test.pattern)
	}
}

func TestResolveTakesAnUnlistedIDOnAKnownProvider(t *testing.T) {
	r := openShelves(t)
	choice, err := r.Resolve("", "one/org/next:q4:high")
	require.NoError(t, err)
	assert.Equal(t, "one/org/next:q4 high", spell(choice))
	assert.Equal(t, llm.LevelHigh, choice.Model.Clamp(llm.LevelHigh))
	assert.Equal(t, "http://localhost:1/v1", choice.Model.BaseURL)

	choice, err = r.Resolve("one", "zeta-l")
	require.NoError(t, err)
	assert.Contains(t, choice.Warning, "did you mean one/zeta-1")
}

func TestAProviderThatIsNamedIsNeverLeftInSilence(t *testing.T) {
	const gateway = `"gate": {` + local + `, "models": [{"id": "xai/grok-98"}, {"id": "xai/grok-98:free"}]}`
	for _, test := range []struct{ key, pattern, want, warning string }{
		{"XAI_API_KEY=k", "xai/grok-98", "xai/grok-98", "did you mean gate/xai/grok-98?"},
		{"XAI_API_KEY=k", "xai/grok-98:low", "xai/grok-98 low", "did you mean gate/xai/grok-98?"},
		{"XAI_API_KEY=k", "xai/grok-98:free", "xai/grok-98:free", "did you mean gate/xai/grok-98:free?"},
		{"XAI_API_KEY=", "xai/grok-98", "gate/xai/grok-98", "xai has no credentials"},
		{"XAI_API_KEY=", "XAI/grok-98:low", "gate/xai/grok-98 low", "goes to gate"},
	} {
		r := open(t, providers(gateway), test.key)
		choice, err := r.Resolve("", test.pattern)
		require.NoError(t, err)
		assert.Equal(t, test.want, spell(choice))
		assert.Contains(t, choice.Warning, test.warning)

		scope, warnings := r.Scope([]string{test.pattern})
		require.Len(t, scope, 1, test.pattern)
		assert.Equal(t, test.want, spell(scope[0]))
		assert.Equal(t, []string{choice.Warning}, warnings)
	}

	r := open(t, providers(gateway))
	choice, err := r.Resolve("", "xai/grok")
	require.NoError(t, err)
	assert.Equal(t, "xai", choice.Model.Provider, "only a gateway's very id leads there")
	scope, warnings := r.Scope([]string{"xai/*"})
	assert.Len(t, scope, 2)
	assert.Contains(t, warnings[0], "write gate/xai/*")
	scope, _ = open(t, providers(gateway), "XAI_API_KEY=k").Scope([]string{"xai/*"})
	assert.False(t, slices.ContainsFunc(scope, func(c Choice) bool { return c.Model.Provider != "xai" }))
}

func TestAnIDIsNotTakenForTheStartOfAnother(t *testing.T) {
	r := open(t, providers(
		`"google": {"models": [{"id": "gemini-98-pro-preview-customtools"}, {"id": "gemini-99.1"}]}`,
	), "GEMINI_API_KEY=k")
	for _, id := range []string{"gemini-98-pro-preview", "gemini-99"} {
		choice, err := r.Resolve("", "google/"+id)
		require.NoError(t, err)
		assert.Equal(t, id, choice.Model.ID)
		assert.True(t, choice.Unlisted)
	}
}

func TestResolveErrorsSayWhatToType(t *testing.T) {
	r := openShelves(t)
	for _, test := range []struct{ provider, pattern, want string }{
		{"", "twin", "name one of one/twin, a/b/twin"},
		{"", "zeat-2", "did you mean one/zeta-2"},
		{"", "sonet", "did you mean anthropic/claude-sonnet"},
		{"", "zeta-1:hihg", "no model matches"},
		{"", "no such thing", "--list-models"},
		{"antropic", "x", "did you mean anthropic?"},
		{"one", " ", "--model"},
	} {
		_, err := r.Resolve(test.provider, test.pattern)
		assert.ErrorContains(t, err, test.want)
	}
}

func TestAKeyOnTheCommandLineNeverGoesToAGuessedProvider(t *testing.T) {
	r := openShelves(t)
	_, err := r.ResolveWithKey("", "shared", "k")
	require.ErrorContains(t, err, "several providers")
	for _, pattern := range []string{"sonnet", "gpt-5", "gpt-oss-120b"} {
		_, err = r.ResolveWithKey("", pattern, "k")
		require.ErrorContains(t, err, "several providers", pattern)
	}
	gatewaysID, err := r.ResolveWithKey("", "openai/gpt-oss-120b", "k")
	require.NoError(t, err)
	assert.Equal(t, "openai", gatewaysID.Model.Provider)
	choice, err := r.ResolveWithKey("", "locked/deep", "k")
	require.NoError(t, err)
	assert.Equal(t, "k", access(t, r, choice.Model).Key)
	assert.Equal(t, "locked", choice.Model.Provider)
}

func TestScope(t *testing.T) {
	r := openShelves(t, "XAI_API_KEY=k")
	for _, test := range []struct {
		patterns, want []string
		warning        string
	}{
		{[]string{"zeta-2:low", "ZETA-?:high", ""}, []string{"one/zeta-2 low", "one/zeta-1 high"}, ""},
		{[]string{"a/b/*"}, []string{"a/b/twin"}, ""},
		{[]string{"wide[1m]:max"}, []string{"one/wide[1m] max"}, ""},
		{[]string{"xai/grok-9:low"}, []string{"xai/grok-9 low"}, ""},
		{[]string{"twin"}, []string{"one/twin", "a/b/twin"}, "write provider/id"},
		{[]string{"zeta-1:hihg"}, []string{"one/zeta-1"}, "no thinking level"},
		{[]string{"alone", "zeta-1"}, []string{"one/zeta-1"}, `matches "alone"`},
		{[]string{"q[", "zeta-1"}, []string{"one/zeta-1"}, `matches "q["`},
	} {
		choices, warnings := r.Scope(test.patterns)
		var got []string
		for _, choice := range choices {
			got = append(got, spell(choice))
		}
		assert.Equal(t, test.want, got)
		if test.warning == "" {
			assert.Empty(t, warnings)
		} else if assert.Len(t, warnings, 1) {
			assert.Contains(t, warnings[0], test.warning)
		}
	}
}

func FuzzAPatternNamesAModelOrIsRefused(f *testing.F) {
	r := openShelves(f)
	for _, pattern := range []string{
		"zeta:low", "a/b/twin", "one/new:q4:high", "wide[1m]", "one/*:max", "/", "one/:high", "{a,b}*",
	} {
		f.Add(pattern)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if choice, err := r.Resolve("", pattern); err == nil {
			require.NotEmpty(t, choice.Model.ID)
			require.Positive(t, choice.Model.ContextWindow)
		}
		choices, _ := r.Scope([]string{pattern})
		for _, choice := range choices {
			require.True(t, r.HasCredentials(choice.Model.Provider))
		}
	})
}
