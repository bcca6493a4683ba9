package expand

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func TestVariables(t *testing.T) {
	env := environ.Env{"A=1", "A_2=$A", "EMPTY="}
	for text, want := range map[string]string{
		"A": "A", "$A": "1", "x${A}y$A-": "x1y1-", "$A_2": "$A", "$$A": "$A", "$!echo": "!echo", "$$$A": "$1",
		"$": "$", "5$ $1 $é": "5$ $1 $é", "${": "${", "${$A": "${1", "${}": "${}", "${A:-$A}": "${A:-$A}",
	} {
		got, err := Variables(env, text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	_, err := Variables(env, "secret-${EMPTY}")
	assert.EqualError(t, err, "the variable EMPTY is not set")
}

func FuzzDoublingEachDollarKeepsTextAsItIs(f *testing.F) {
	f.Add("a$B${C}$!$")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Variables(environ.Env{"A=1"}, text)
		got, err := Variables(nil, strings.ReplaceAll(text, "$", "$$"))
		require.NoError(t, err)
		require.Equal(t, text, got)
	})
}
