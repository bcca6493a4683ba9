package remote

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/term"
	"archimedes/internal/term/complete"
)

func TestAnOfferReplacesOnlyWhatItsCompletionsChange(t *testing.T) {
	offer := offerOf("see #é", []Completion{{Label: "12", Before: "see #12"}, {Label: "è", Before: "see #è"}})
	assert.Equal(t, complete.Offer{Replace: len("é"), Items: []complete.Item{
		{Label: "12", Insert: "12"}, {Label: "è", Insert: "è"},
	}}, offer)
	assert.Empty(t, offerOf("/note pears", []Completion{{Before: "/note pears"}}).Items)
}

func TestAnOverlayCoversItsCellsAndNoOthers(t *testing.T) {
	scene := Scene{Overlays: []Patch{{Row: 1, Column: 3, Width: 4, Lines: []string{"AB", "CDEF", "below the screen"}}}}
	frame := scene.Float(term.Frame{Lines: []string{"0123456789", "日本語の文字"}}, term.Screen{Width: 12, Height: 3})
	var lines []string
	for _, line := range frame.Lines {
		lines = append(lines, term.Unstyled(line))
	}
	assert.Equal(t, []string{"", "012AB  789", "日 CDEF 文字"}, lines)
}

func FuzzStyledLinesHoldOnlyColoursAndLinks(f *testing.F) {
	for _, seed := range []string{
		"\x1b[1;31mred", "\x1b]52;c;c2VjcmV0\a", "\x1b]8;;http://x\x1b\\link", "\x1b_Gimage\x1b\\", "a\rb\n\x9b2J",
		"\x1b]8;;\x1b[2J\a", "\x1b[?1049h\x1b", "\x1b[>4;2m", "\xe0\n",
	} {
		f.Add(seed)
	}
	allowed := regexp.MustCompile("\x1b\\[[0-9;:]*m|\x1b\\]8;[^\x00-\x1f]*(\a|\x1b\\\\)")
	f.Fuzz(func(t *testing.T, line string) {
		drawn := styled([]string{line}, maxWidth)[0]
		assert.False(t, strings.ContainsFunc(allowed.ReplaceAllString(drawn, ""), unicode.IsControl), "%q", drawn)
	})
}
