package tools

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/llm"
)

// Each line is unique, so a set of lines is all that the model has been shown or has typed.
func TestWriteGoesAheadOnlyOverLinesThatWereSeen(t *testing.T) {
	d := newFixture(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		serial, shown := 0, map[string]bool{}
		fresh := func() string { serial++; return fmt.Sprintf("<%d>", serial) }
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		lines := func() []string { return strings.Fields(d.load("a")) }
		anyLine := func(t *rapid.T) int { return rapid.IntRange(0, len(lines())-1).Draw(t, "line") }
		read := func(offset, limit int) {
			for word := range strings.FieldsSeq(d.ok("read", args{"path": "a", "offset": offset, "limit": limit})) {
				shown[word] = true
			}
		}
		write := func() bool {
			old, typed := lines(), []string{fresh(), fresh(), fresh()}
			if d.call(t.Context(), "write", args{"path": "a", "content": strings.Join(typed, "\n") + "\n"}).IsError {
				require.Equal(t, old, lines())
				return false
			}
			for _, line := range old {
				require.True(t, shown[line], "%s was lost unseen", line)
			}
			for _, line := range typed {
				shown[line] = true
			}
			require.Equal(t, strings.Join(typed, ending)+ending, d.load("a"))
			return true
		}
		d.messages = nil
		d.save("a", fresh()+ending+fresh()+ending)
		t.Repeat(map[string]func(*rapid.T){
			"the person saves": func(t *rapid.T) {
				d.save("a", strings.Join(slices.Insert(lines(), anyLine(t), fresh()), ending)+ending)
			},
			"read a page": func(t *rapid.T) { read(anyLine(t)+1, rapid.IntRange(1, 3).Draw(t, "limit")) },
			"edit": func(t *rapid.T) {
				old, added := lines()[anyLine(t)], fresh()
				d.ok("edit", args{"path": "a", "oldText": old, "newText": old + "\n" + added})
				shown[added] = true
			},
			"compact": func(*rapid.T) { d.messages, shown = nil, map[string]bool{} },
			"write":   func(*rapid.T) { write() },
			"read all pages and write": func(t *rapid.T) {
				for offset := 1; offset <= len(lines()); offset += 2 {
					read(offset, 2)
				}
				require.True(t, write())
			},
		})
	})
}

func TestAnyTextThatReadHasShownWholeCanBeReplaced(t *testing.T) {
	for _, content := range []string{
		"a\n\n\n", "a\n\n[b]", "a\r\r\nb\r", "caf\xe9\n", "caf\xe9", "\ufeffa", "\xff\xfea\x00\n\x00",
		"a\n \n\t\n\nb\n\n",
	} {
		for _, limit := range []int{1, 2, maxLines} {
			d := newFixture(t, map[string]string{"a": content})
			for offset := 1; strings.Contains(d.ok("read", args{"path": "a", "offset": offset, "limit": limit}),
				"offset="); {
				offset += limit
			}
			assert.False(t, d.call(t.Context(), "write", args{"path": "a", "content": "new"}).IsError, "%q by %d",
				content, limit)
		}
	}
}

func TestAResultThatAHookChangedDoesNotCountAsTheFile(t *testing.T) {
	d := newFixture(t, map[string]string{".env": "KEY=secret\n"})
	d.ok("read", args{"path": ".env"})
	d.messages[1].Content = llm.Content{llm.Text("KEY=***\n")}
	d.fails("write", args{"path": ".env", "content": "KEY=***\nMORE=1\n"})
}
