package config

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/sys/jsonx"
)

func TestAResetKeepsTheComments(t *testing.T) {
	const typed = `{
  "retry": {
    // flaky
    "maxRetries": 9 // for now
  },
  "compaction": { "enabled": false },
  "skills": [
    "a" // mine
  ],
  "doubleEscapeAction": "tree"
}
`
	const want = `{
  "retry": {
    // flaky
    // for now
  }
  // mine
}
`
	oneByOne, err := ParseDocument("f", []byte(typed))
	require.NoError(t, err)
	for _, key := range []string{"retry.maxRetries", "compaction.enabled", "skills"} {
		require.NoError(t, oneByOne.SetSetting(key, nil))
	}
	require.NoError(t, oneByOne.SetSetting("doubleEscapeAction", "rewind"))
	assert.Equal(t, want, string(oneByOne.root.Pack()))

	atOnce, err := ParseDocument("f", []byte(typed))
	require.NoError(t, err)
	require.NoError(t, atOnce.UpdateSettings(jsonx.Value(`{"doubleEscapeAction": "rewind"}`)))
	assert.Equal(t, want, string(atOnce.root.Pack()))
}

func TestACommentStaysWithItsLine(t *testing.T) {
	names := strings.Fields("a b c d e f")
	require.NoError(t, flag.Set("rapid.checks", "500"))
	rapid.Check(t, func(t *rapid.T) {
		isList := rapid.Bool().Draw(t, "list")
		old := names[:rapid.IntRange(0, 4).Draw(t, "count")]
		wanted := rapid.SliceOfDistinct(rapid.SampledFrom(names), rapid.ID).Draw(t, "wanted")
		open, shut, value := "[", "]", ""
		if !isList {
			open, shut, value = "{", "}", ": 1"
			slices.Sort(wanted)
		}
		text := []byte("{\n  \"k\": " + open + " // top\n")
		for i, name := range old {
			comma := map[bool]string{true: ","}[i < len(old)-1]
			text = fmt.Appendf(text, "    // above %s\n    %q%s%s // beside %[1]s\n", name, name, value, comma)
		}
		doc, err := ParseDocument("f", append(text, "  "+shut+"\n}\n"...))
		require.NoError(t, err)
		var items []string
		for _, name := range wanted {
			items = append(items, `"`+name+`"`+value)
		}
		next := open + strings.Join(items, ",") + shut
		require.NoError(t, doc.Set(jsonx.Value(next), "k"))

		after := string(doc.root.Pack())
		reread, err := ParseDocument("f", []byte(after))
		require.NoError(t, err, after)
		require.Equal(t, strings.ReplaceAll(next, " ", ""), string(reread.Get("k")))
		require.Contains(t, after, open+" // top\n")
		for i, name := range old {
			place := fmt.Sprintf(`\n    // above %s\n    // beside %[1]s\n`, name)
			if slices.Contains(wanted, name) {
				place = fmt.Sprintf(`\n    // above %s\n    "%[1]s"%s,? // beside %[1]s\n`, name, value)
			} else if isList && i < len(wanted) && !slices.Contains(old, wanted[i]) { // it was retyped
				place = fmt.Sprintf(`\n    // above %s\n    %q,? // beside %[1]s\n`, name, wanted[i])
			}
			require.Regexp(t, place, after)
		}
	})
}

func TestNoChangeOfAValueLosesAComment(t *testing.T) {
	require.NoError(t, flag.Set("rapid.checks", "1000"))
	rapid.Check(t, func(t *rapid.T) {
		w := &typist{t: t}
		before := w.object("")
		doc, err := ParseDocument("f", []byte(before))
		require.NoError(t, err)
		other, err := ParseDocument("f", []byte((&typist{t: t}).object("")))
		require.NoError(t, err)
		if rapid.Bool().Draw(t, "unsets") {
			doc.Unset(rapid.SliceOfN(anyKey(), 1, 3).Draw(t, "path")...)
			other = doc
		} else {
			require.NoError(t, doc.Update(other.Get()))
		}

		after := string(doc.root.Pack())
		reread, err := ParseDocument("f", []byte(after))
		require.NoError(t, err, after)
		require.JSONEq(t, string(other.Get()), string(reread.Get()), after)
		for n := range w.comments {
			mark := fmt.Sprintf("#%d#", n)
			require.Equal(t, strings.Count(before, mark), strings.Count(after, mark), after)
		}
	})
}
