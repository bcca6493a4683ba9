package models

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCredentialsThatMayServeOtherWorkComeLast(t *testing.T) {
	for want, variables := range map[string][]string{
		"amazon-bedrock": {"AWS_PROFILE=work"},
		"openrouter":     {"AWS_PROFILE=work", "OPENROUTER_API_KEY=k"},
	} {
		r := open(t, nil, variables...)
		for _, family := range []string{"sonnet", "kimi", "qwen", "gpt-oss"} {
			choice, err := r.Resolve("", family)
			require.NoError(t, err)
			assert.Equal(t, want, choice.Model.Provider, family)
		}
	}
	r := open(t, providers(`"own": {`+local+`, "models": [{"id": "m"}]}`), "AWS_PROFILE=work")
	model, _ := r.Default()
	assert.Equal(t, "own/m", model.String())
}
