package resources

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEditSheetKeepsWhatIsNotItsOwn(t *testing.T) {
	for _, c := range []struct {
		old   string
		sheet Sheet
		want  string
	}{
		{"", Sheet{Body: "Hi $1"}, "Hi $1\n"},
		{"", Sheet{Name: "a", Description: "Use when: x", Manual: true, Body: "B"}, "---\nname: a\ndescription: 'Use when: x'\ndisable-model-invocation: true\n---\n\nB\n"},
		{"Top\r\n---\r\nrule\r\n---\r\n", Sheet{ArgumentHint: "[file]", Body: "Top\n---\nrule\n---"}, "---\r\nargument-hint: '[file]'\r\n---\r\nTop\r\n---\r\nrule\r\n---\r\n"},
		{
			"\ufeff---\r\n# mine\r\ndescription: old # why\r\nmetadata:\r\n  a: 1\r\n---\r\nB\r\n",
			Sheet{Description: "new", Body: "C\nD"},
			"\ufeff---\r\n# mine\r\ndescription: new # why\r\nmetadata:\r\n  a: 1\r\n---\r\nC\r\nD\r\n",
		},
	} {
		got, err := EditSheet([]byte(c.old), c.sheet)
		require.NoError(t, err)
		assert.Equal(t, c.want, string(got))
	}
}
