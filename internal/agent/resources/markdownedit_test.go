package resources

import (
	"strings"
	"testing"
	"unicode/utf8"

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

func FuzzAnEditedSheetKeepsWhatWasNotChanged(f *testing.F) {
	f.Add("---\r\nname: a # note\r\ndescription: >\r\n  b\r\nargument-hint: [x]\r\n---\r\nbody\r\n", "Use when: x")
	f.Add("only a body", "new")
	f.Fuzz(func(t *testing.T, text, description string) {
		old, err := ParseSheet(text)
		if err != nil || !utf8.ValidString(text+description) || strings.HasPrefix(text, "\ufeff") {
			return
		}
		old.Description = description
		edited, err := EditSheet([]byte(text), old)
		if err != nil {
			return
		}
		saved, err := ParseSheet(string(edited))
		require.NoError(t, err)
		require.Equal(t, strings.Fields(description), strings.Fields(saved.Description))
		require.Equal(t, old.Manual, saved.Manual)
		require.Equal(t, strings.Fields(old.Name+" "+old.Body), strings.Fields(saved.Name+" "+saved.Body))
	})
}
