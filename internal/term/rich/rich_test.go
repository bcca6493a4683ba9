package rich

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/term/theme"
)

func texts(scraps ...string) *rapid.Generator[Text] {
	return rapid.Custom(func(t *rapid.T) (text Text) {
		for _, scrap := range rapid.SliceOfN(rapid.SampledFrom(scraps), 1, 30).Draw(t, "scraps") {
			text = text.Add(scrap, Style{Bold: rapid.Bool().Draw(t, "bold")})
		}
		return text
	})
}

func characters(rows ...Text) string {
	var all strings.Builder
	for _, span := range slices.Concat(rows...) {
		all.WriteString(span.Text)
	}
	return all.String()
}

func TestBreakingKeepsEverythingAndFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, width := texts("word", " ", "汉", "👨‍👩‍👧", "e\u0301").Draw(t, "text"), rapid.IntRange(2, 12).Draw(t, "width")
		rows := text.Break(width)
		require.Equal(t, characters(text), characters(rows...))
		for _, row := range rows {
			require.LessOrEqual(t, row.Width(), width)
		}
	})
}

func TestWrappingLosesOnlySpacesAndFits(t *testing.T) {
	ink := strings.NewReplacer(" ", "", "\n", "")
	rapid.Check(t, func(t *rapid.T) {
		text, width := texts("word", " ", "\n", "汉", "。", "👨‍👩‍👧").Draw(t, "text"), rapid.IntRange(2, 12).Draw(t, "width")
		rows := text.Wrap(width)
		require.Equal(t, ink.Replace(characters(text)), ink.Replace(characters(rows...)))
		for _, row := range rows {
			require.LessOrEqual(t, Text{{Text: strings.TrimRight(characters(row), " ")}}.Width(), width)
		}
	})
}

func TestALineEndsWhatItStarts(t *testing.T) {
	text := Text{}.Add("a", Style{}).Add("b", Style{Fg: "<fg>", Bg: "<bg>", URL: "u"}).Add("c", Style{Fg: "<fg>", Bg: "<bg>", URL: "u"})
	assert.Equal(t, "a<fg><bg>\x1b]8;;u\x1b\\bc\x1b]8;;\x1b\\\x1b[39m\x1b[49m", text.Line(&theme.Theme{Links: true}))
}
