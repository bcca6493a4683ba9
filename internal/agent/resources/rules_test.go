package resources

import (
	"testing"

	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/environ"
)

func FuzzAnExactPathOutranksAnyGlob(f *testing.F) {
	for _, glob := range []string{"**/*.md", "skills/{a,b", `[^\`, "~/*", "review", ""} {
		f.Add(glob)
	}
	const base, file = "/project", "/project/skills/review/SKILL.md"
	f.Fuzz(func(t *testing.T, glob string) {
		allows := func(entries ...string) bool {
			return parseRules(environ.Env{"HOME=/home/me"}, entries).allow(file, base)
		}
		require.True(t, allows("+skills/review", "!"+glob))
		require.False(t, allows("-skills/review", glob))
	})
}
