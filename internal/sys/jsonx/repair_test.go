package jsonx

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRepairReadsStringsAsTheyWereMeant(t *testing.T) {
	for spelled, want := range map[string]string{
		"all:\\n\tcc a.c":  "all:\n\tcc a.c",
		"one\r\ntwo\n":     "one\r\ntwo\n",
		`^\d+\.\d+$`:       `^\d+\.\d+$`,
		`\bfoo\(\b\n`:      "\\bfoo\\(\\b\n",
		`C:\temp\src\new`:  `C:\temp\src\new`,
		`a:\n  b: \d`:      "a:\n  b: \\d",
		`C:\users\\me`:     `C:\users\me`,
		`\u00e9 \"x\" \u1`: `é "x" \u1`,
		"a \\\nb":          "a \\\nb",
	} {
		var got []string
		require.NoError(t, Unmarshal(Repair("[\n\t\""+spelled+"\"]"), &got), spelled)
		assert.Equal(t, []string{want}, got)
	}
}

func FuzzRepairKeepsValidTextAndCompletesNothing(f *testing.F) {
	f.Add(`{"a":"x\\\"y\u00e9","b":[1,{"c":"}"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		repaired := Repair(text)
		assert.Equal(t, repaired, Repair(string(repaired)))
		if !Value(text).IsValid(Options) || text[0] != '{' || text[len(text)-1] != '}' {
			return
		}
		assert.Equal(t, text, string(repaired))
		for cut := range len(text) {
			assert.False(t, Repair(text[:cut]).IsValid(Options), text[:cut])
		}
	})
}
