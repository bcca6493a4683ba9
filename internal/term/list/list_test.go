package list

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

func searchable(items ...string) *List[string] {
	l := &List[string]{Text: func(item string) string { return item }}
	l.Describe = func(item string, _ *theme.Theme) Row { return Row{Label: item} }
	l.SetItems(items)
	return l
}

func found(l *List[string], query string) (items []string) {
	l.SetQuery(query)
	for row := range l.Len() {
		items = append(items, l.At(row))
	}
	return items
}

func numbered(count int) (items []string) {
	for i := range count {
		items = append(items, fmt.Sprintf("provider-%d/model-%d", i%40, i))
	}
	return items
}

func screen(width, height int) term.Screen {
	return term.Screen{Width: width, Height: height, Theme: &theme.Theme{Colorless: true}}
}

func TestAFuzzySearchTakesWordsInAnyOrderAndPutsWholeOnesFirst(t *testing.T) {
	l := searchable("openai/o-pro-plus", "anthropic/claude-opus-latest", "Anthropic/Claude-Opus", "groq/llama")
	assert.Equal(t, []string{"Anthropic/Claude-Opus", "anthropic/claude-opus-latest", "openai/o-pro-plus"}, found(l, "OPUS"))
	assert.Equal(t, []string{"anthropic/claude-opus-latest"}, found(l, "latest anthr"))
	assert.Len(t, found(l, " "), 4)
}

func TestALiteralSearchKeepsTheOrder(t *testing.T) {
	l := searchable("a long Lever, please", "leave it here", "lever")
	l.Literal = true
	assert.Equal(t, []string{"a long Lever, please", "lever"}, found(l, "lever"))
	assert.Empty(t, found(l, "lvr"))
	assert.Contains(t, l.View(screen(30, 9)).Lines[1], "Nothing matches.")
	assert.Len(t, l.View(screen(30, 9)).Lines, 4, "as tall as with no search")
}

func TestMovingAndDrawingDescribeOnlyWhatIsOnScreen(t *testing.T) {
	l, described := searchable(numbered(10_000)...), 0
	l.Describe = func(item string, _ *theme.Theme) Row {
		described++
		return Row{Label: item}
	}
	l.Key(keys.Default(false), keys.Key{Name: "up"})
	assert.Contains(t, l.View(screen(40, 11)).Lines[10], "model-9999")
	assert.Equal(t, "10000/10000", l.Position())
	assert.Equal(t, 10, described)
}

func TestAValueOutlastsItsLabelAndNote(t *testing.T) {
	row := Row{Label: "Compact automatically", Value: "on    ", Note: "the agent"}
	assert.Equal(t, "  Compact automatically  on      the agent", draw(row, screen(42, 1), 0, false))
	assert.Equal(t, "  Compact auto…  on", draw(row, screen(19, 1), 0, false))
}

func TestTheCursorIsAlwaysOnScreenAndNoLineOverflows(t *testing.T) {
	bindings := keys.Default(false)
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", " ", "漢", "👩‍🔬", "\n", "\x1b]0;x\a", "\xff"}), 0, 30), func(parts []string) string {
		return strings.Join(parts, "")
	})
	rapid.Check(t, func(t *rapid.T) {
		l := searchable()
		l.Literal, l.Aligned = rapid.Bool().Draw(t, "literal"), rapid.Bool().Draw(t, "aligned")
		l.Describe = func(item string, _ *theme.Theme) Row {
			return Row{Lead: "● ", Label: item, Value: "on"[:len(item)%3], Note: item, Tail: "3d"}
		}
		t.Repeat(map[string]func(*rapid.T){
			"items": func(t *rapid.T) { l.SetItems(rapid.SliceOfN(texts, 0, 40).Draw(t, "items")) },
			"paste": func(t *rapid.T) { l.Paste(texts.Draw(t, "text")) },
			"key": func(t *rapid.T) {
				name := rapid.SampledFrom(strings.Fields("up down pageup pagedown home end backspace ctrl+u")).Draw(t, "key")
				l.Key(bindings, keys.Key{Name: name})
			},
			"type": func(*rapid.T) { l.Key(bindings, keys.Key{Name: "a", Text: "a"}) },
			"": func(t *rapid.T) {
				s := screen(rapid.IntRange(3, 60).Draw(t, "width"), rapid.IntRange(2, 15).Draw(t, "height"))
				lines := l.View(s).Lines
				require.LessOrEqual(t, len(lines), s.Height)
				require.Equal(t, min(l.Len(), 1), strings.Count(strings.Join(lines, ""), "›"))
				for _, line := range lines {
					require.LessOrEqual(t, term.Width(line), s.Width)
					require.NotContains(t, line, "\x1b]")
					require.NotContains(t, line, "\n")
				}
			},
		})
	})
}

func BenchmarkTenThousandRows(b *testing.B) {
	l, bindings, s := searchable(numbered(10_000)...), keys.Default(false), screen(160, 20)
	b.Run("move", func(b *testing.B) {
		for b.Loop() {
			l.Key(bindings, keys.Key{Name: "down"})
			l.View(s)
		}
	})
	b.Run("search", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			l.SetQuery([]string{"mdl9", "pro 12"}[i%2])
			l.View(s)
		}
	})
}
