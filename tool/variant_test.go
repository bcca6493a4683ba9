package tool

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
)

func TestAVariantIsPickedByItsParameterAlone(t *testing.T) {
	type arguments struct {
		Command string `json:"command"`
	}
	base := Define(Tool{}, func(context.Context, Call, arguments) (Result, error) { return Text("base"), nil })
	extended := Variant{
		Parameter: "later", Description: "Not now", Aliases: []string{"async"},
		Run: func(_ context.Context, call Call) (Result, error) { return Text(string(call.Args)), nil },
	}.Extend(base)
	assert.JSONEq(t, `{"type":"object","required":["command"],
		"properties":{"command":{"type":"string"},"later":{"type":"boolean","description":"Not now"}}}`,
		string(extended.Parameters))

	for args, want := range map[string]string{
		`{"command":"x"}`:               "base",
		`{"command":"x","later":false}`: "base",
		`{"async":"True","command":1}`:  `{"command":"1","later":true}`,
	} {
		prepared, err := extended.Prepare(jsonx.Value(args))
		require.NoError(t, err)
		result, err := extended.Run(t.Context(), Call{Args: prepared})
		require.NoError(t, err)
		assert.Equal(t, want, result.Content.Text())
	}
}
