package resources

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

var mentionsIn = map[string][]string{
	"@a.md and @~/b.md":                           {"a.md", "~/b.md"},
	"- see (@docs/__init__.md), **@c.md**":        {"docs/__init__.md),", "c.md**"},
	`@my\ notes.md`:                               {"my notes.md"},
	"write to me@example.org, or to x.@y":         nil,
	"`@a.md` and ``x ` @b.md`` and `one\n@c.md`":  nil,
	"a stray ` here\n\n@a.md and `code`":          {"a.md"},
	"```sh\n@a.md\n\n~~~\n@b.md\n```\n@c.md":      {"c.md"},
	"````\n```\n@a.md\n```\n````\n@b.md":          {"b.md"},
	"1. ~~~\n   @a.md\n   ~~~\n> ```\n> @b.md":    nil,
	"```x``` @a.md":                               {"a.md"},
	"<!-- @a.md\n\n@b.md --> @c.md":               {"c.md"},
	`@//host/share/a.md @\\host\share @/top/b.md`: {"/top/b.md"},
}

func TestMentions(t *testing.T) {
	for text, want := range mentionsIn {
		assert.Equal(t, want, mentions(text), text)
	}
}

func FuzzMentions(f *testing.F) {
	for text := range mentionsIn {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range mentions(text) {
			assert.NotEmpty(t, name)
			assert.NotContains(t, name, "\n")
		}
	})
}
