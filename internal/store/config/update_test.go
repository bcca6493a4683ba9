package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/sys/jsonx"
)

func TestUpdateLeavesWhatIsTheSameAsItWasTyped(t *testing.T) {
	doc, err := ParseDocument("f", []byte(`{
	"seed": 12345678901234567890, // too long for JavaScript
	"gone": 1,
	"input": ["text"],
	"models": [
		{"id": "a"},
		// the big one
		{
			"id": "b", // stays
			"maxTokens": 1e3
		}
	]
}
`))
	require.NoError(t, err)
	require.NoError(t, doc.Update(jsonx.Value(`{"first":0,"seed":12345678901234567000,"input":["text","image"],
		"models":[{"id":"b","maxTokens":1000,"name":"B"},{"id":"c"}]}`)))
	assert.Equal(t, `{
	"first": 0,
	"seed": 12345678901234567890, // too long for JavaScript
	"input": ["text", "image"],
	"models": [
		// the big one
		{
			"id": "b", // stays
			"maxTokens": 1e3,
			"name": "B"
		},
		{
			"id": "c"
		}
	]
}
`, string(doc.root.Pack()))
}

func anyValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, min(depth*2, 2)).Draw(t, "kind"); kind {
	case 1:
		return anyObject(t, depth-1)
	case 2:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) }), 0, 3).Draw(t, "list")
	}
	return rapid.SampledFrom([]any{nil, 1, true, "x", "y"}).Draw(t, "scalar")
}

func anyObject(t *rapid.T, depth int) map[string]any {
	value := rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth) })
	return rapid.MapOfN(rapid.SampledFrom([]string{"id", "a", "b"}), value, 0, 3).Draw(t, "object")
}

func TestUpdatesGiveTheValueInPlainJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc, err := ParseDocument("f", jsonx.MustMarshal(anyObject(t, 2)))
		require.NoError(t, err)
		for range 3 {
			wanted := jsonx.MustMarshal(anyObject(t, 2))
			require.NoError(t, doc.Update(wanted))
			require.JSONEq(t, string(wanted), string(doc.root.Pack()))
		}
	})
}
