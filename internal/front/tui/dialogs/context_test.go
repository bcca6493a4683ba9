package dialogs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/protocol"
)

func TestTheGridGivesEachShareItsCells(t *testing.T) {
	grid := func(messages int) string {
		return strings.Join(newChart(protocol.ContextParts{
			Window: 2000, CompactAbove: 1600,
			Parts: []protocol.ContextPart{
				{Group: "prompt", Tokens: 1}, {Group: "files", Tokens: 499}, {Group: "messages", Tokens: messages},
			},
		}).grid(&theme.Theme{}, 5), "|")
	}
	assert.Equal(t, "◆ ■ ■ ■ ■|● ● · · ·|· · · · ·|· × × × ×", grid(200))
	assert.Equal(t, "◆ ■ ● ● ●|● ● ● ● ●|● ● ● ● ●|● ● ● ● ●", grid(4500), "a context may be overfull")
}

func TestTheChartFoldsLesserFilesAndFitsAnyWidth(t *testing.T) {
	whole := protocol.ContextParts{Window: 10_000}
	for i := 1; i <= 20; i++ {
		whole.Parts = append(whole.Parts, protocol.ContextPart{
			Group: "files", Name: fmt.Sprint("漢字/\n", i, ".go"), Tokens: i,
		})
	}
	for width := 1; width <= 100; width++ {
		lines := newChart(whole).draw(term.Screen{Width: width, Theme: &theme.Theme{}})
		for _, line := range lines {
			assert.LessOrEqual(t, term.Width(line), width)
		}
		if width == 100 {
			assert.Regexp(t, `(?s)20\.go.*14\.go.*and 13 more[ ━]+91\s`, strings.Join(lines, "\n"))
		}
	}
}
