package display

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/term"
)

// Whatever was painted before, an emulator shows the last frame, below all that was printed above one.
func TestTheScreenHoldsWhatWasPrintedAndThenTheLastFrame(t *testing.T) {
	const width, height = 12, 6
	line := rapid.SampledFrom([]string{"", "a", "\x1b[31mred", "full of text", "far too long for it", "日本語日本語x"})
	rapid.Check(t, func(t *rapid.T) {
		screen, p := vt.NewEmulator(width, height), painter{width: width, whole: rapid.Bool().Draw(t, "whole")}
		defer screen.Close()
		if p.whole {
			_, _ = screen.WriteString(ansi.SetModeAltScreenSaveCursor)
		}
		var printed []string
		for range rapid.IntRange(1, 8).Draw(t, "frames") {
			var above []string
			if !p.whole {
				above = rapid.SliceOfN(line, 0, 2*height).Draw(t, "above")
			}
			frame := term.Frame{Lines: rapid.SliceOfN(line, 1, height-1).Draw(t, "frame")}
			if rapid.Bool().Draw(t, "caret") {
				frame.Caret = &term.Point{X: 3, Y: rapid.IntRange(0, len(frame.Lines)-1).Draw(t, "row")}
			}
			p.stale = rapid.Bool().Draw(t, "stale")
			_, _ = screen.Write(p.paint(nil, above, frame))
			printed = append(printed, above...)

			scrolled := screen.ScrollbackLen()
			rows := slices.Concat(printed, frame.Lines, make([]string, height))[scrolled:][:height]
			for y, got := range strings.Split(screen.String(), "\n") {
				require.Equal(t, ansi.Truncate(ansi.Strip(rows[y]), width, ""), strings.TrimRight(got, " "))
			}
			require.LessOrEqual(t, scrolled, len(printed))
			if frame.Caret != nil {
				require.Equal(t, uv.Pos(3, len(printed)-scrolled+frame.Caret.Y), screen.CursorPosition())
			}
			require.Empty(t, p.paint(nil, nil, frame))
		}
	})
}

func TestOnlyTextColoursAndLinksReachTheTerminal(t *testing.T) {
	for line, painted := range map[string]string{
		"a\x1b[2Jb\x1b]52;c;eA==\ac\r\n\x9b\u009bd": "abcd",
		"\x1b[1;38:5:3mbold":                        "\x1b[1;38:5:3mbold\x1b[m",
		"\x1b]8;;http://a/\x1b\\link":               "\x1b]8;;http://a/\x1b\\link\x1b]8;;\a",
		"\x1b[>4;2me\u0301234567日":                  "e\u0301234567",
	} {
		assert.Equal(t, painted, string(appendLine(nil, line, 8)))
	}
}

func FuzzAppendLine(f *testing.F) {
	f.Add("a\x1b[31m日\x1b]8;;x\ab\x1bP\x1b")
	allowed := regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;[^\x00-\x1f]*(\a|\x1b\\)`)
	f.Fuzz(func(t *testing.T, line string) {
		text := allowed.ReplaceAllString(string(appendLine(nil, line, 20)), "")
		assert.True(t, utf8.ValidString(text))
		assert.False(t, strings.ContainsFunc(text, unicode.IsControl), "%q", text)
	})
}
