package editor

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"archimedes/internal/sys/jsonx"
)

func TestAPathIsToldFromTheIntent(t *testing.T) {
	for arguments, want := range map[string][2]string{
		"":                                     {"", ""},
		"fix these.":                           {"", "fix these."},
		"src/a.ts why is this failing?":        {"src/a.ts", "why is this failing?"},
		`what is wrong in lib\b.go?`:           {`lib\b.go`, "what is wrong in"},
		"a.ts against b.ts":                    {"a.ts", "against b.ts"},
		"why does Math.PI fail":                {"", "why does Math.PI fail"},
		"is Math.PI/2 wrong in (a.ts)?":        {"a.ts", "is Math.PI/2 wrong in"},
		"read and/or see https://x.org/a.html": {"", "read and/or see https://x.org/a.html"},
		`why is "my dir/c d.ts" wrong`:         {"my dir/c d.ts", "why is wrong"},
		`@"my dir/c d.ts" why`:                 {"my dir/c d.ts", "why"},
		"why a.ts:3:14?":                       {"a.ts", "why"},
		"Makefile fails":                       {"Makefile", "fails"},
	} {
		path, intent := splitPath(arguments, func(path string) bool {
			return slices.Contains([]string{"a.ts", "b.ts", "Makefile", "my dir/c d.ts"}, path)
		})
		assert.Equal(t, want, [2]string{path, intent}, arguments)
	}
}

func TestACappedResultIsJSONWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"a", `"`, `\`, "界", "\n", "<"}).Draw(t, "piece")
		result := jsonx.MustMarshal(strings.Repeat(piece, rapid.IntRange(0, 2*maxBytes).Draw(t, "count")))
		text := capped(result)
		assert.True(t, jsonx.Value(text).IsValid())
		assert.LessOrEqual(t, len(text), maxBytes)
		assert.Equal(t, len(result) <= maxBytes, text == string(result))
	})
}
