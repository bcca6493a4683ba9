package markdown

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAStreamShowsWhatTheWholeTextWould(t *testing.T) {
	scraps := rapid.SampledFrom([]string{
		"\n", "\n", "\n", "\n\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word", "two words ", "汉字", "é", "\x1b[31m", "&#27;",
		"\n- ", "\n* ", "\n1. ", "\n7) ", "\n  - ", "- ", "[ ] ", "\n> ", ">", "\n# ", "#", "\n---", "\n===", "-",
		"\n```", "\n```go\n", "\n  ```py\n", "\n~~~", "*", "**", "_", "`", "~~", "[", "](http://a.org)", "<b>", "\\",
		"\n|a|b|", "\n|-|-|", "|", "/*", "*/", `"""`, strings.Repeat("x := f(1)\n", 9), strings.Repeat("    y += 2\n", 40),
		strings.Repeat("a *long* one ", 350), strings.Repeat("many `short` lines\n", 250), strings.Repeat("字", 1500),
	})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(scraps, 10, 50).Draw(t, "scraps"), "")
		screen, style := screenOf(rapid.IntRange(8, 90).Draw(t, "width")), Style{Unindent: rapid.Bool().Draw(t, "unindent")}
		var stream Stream
		for rest := source; rest != ""; {
			n := min(rapid.SampledFrom([]int{1, 1, 2, 5, 30, 700, 3000}).Draw(t, "piece"), len(rest))
			stream.Append(rest[:n])
			rest = rest[n:]
			if lines := stream.Lines(screen, style); rest == "" || n > 5 {
				require.Equal(t, strings.Join(Render(stream.Text(), screen, style), "\n"), strings.Join(lines, "\n"))
			}
		}
		require.Equal(t, source, stream.Text())
	})
}

func TestALongParagraphDoesNotTurnIntoATitleFromWhereItWasLastDrawn(t *testing.T) {
	var stream Stream
	screen := screenOf(40)
	for range 2 {
		stream.Append(strings.Repeat("word ", 450) + "\n===\n" + strings.Repeat("word ", 450))
		assert.Equal(t, Render(stream.Text(), screen, Style{}), stream.Lines(screen, Style{}))
	}
}

func TestAStreamFollowsTheScreenAndTheStyle(t *testing.T) {
	var stream Stream
	stream.Append("one two three\n\nfour five six\n\nseven\n")
	screen := screenOf(40)
	stream.Lines(screen, Style{})
	screen.Width = 9
	assert.Equal(t, Render(stream.Text(), screen, Style{}), stream.Lines(screen, Style{}))
	assert.Equal(t, Render(stream.Text(), screen, Style{Italic: true}), stream.Lines(screen, Style{Italic: true}))
}

func TestSealedLinesAndTheRestShowEachWordOnceOnAnyScreens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var source strings.Builder
		words := 0
		for range rapid.IntRange(1, 5).Draw(t, "blocks") {
			form := rapid.SampledFrom([][3]string{
				{"", "w%d and then some more words ", "\n\n"}, {"", "- w%d and more\n", "\n"}, {"```go\n", "w%d := 1\n", "```\n\n"}, {"|a|b|\n|-|-|\n", "|w%d|x|\n", "\n"},
			}).Draw(t, "form")
			source.WriteString(form[0])
			for range rapid.SampledFrom([]int{1, 20, 150}).Draw(t, "words") {
				words++
				fmt.Fprintf(&source, form[1], words)
			}
			source.WriteString(form[2])
		}
		var stream Stream
		var printed, lines []string
		for rest := source.String(); rest != ""; {
			n := min(rapid.IntRange(200, 4000).Draw(t, "piece"), len(rest))
			stream.Append(rest[:n])
			rest, lines = rest[n:], stream.Lines(screenOf(rapid.SampledFrom([]int{20, 70}).Draw(t, "width")), Style{})
			from := stream.Sealed()
			stream.Seal()
			printed = append(printed, lines[from:stream.Sealed()]...)
		}
		found := regexp.MustCompile(`w\d+`).FindAllString(strings.Join(append(printed, lines[stream.Sealed():]...), "\n"), -1)
		require.Len(t, found, words)
		for i, word := range found {
			require.Equal(t, fmt.Sprint("w", i+1), word)
		}
	})
}

// longReplies are made of a head, and a part that is repeated with its number.
var longReplies = []struct{ name, head, part string }{
	{"prose", "", "## Step %d\n\nFirst **read** the file, and then change `main` as the [notes](http://a.org) say.\n\n"},
	{"short paragraphs", "", "Paragraph %d has **some** words in it.\n\n"},
	{"fence", "```go\n", "func step%d(n int) error {\n\t// Try it twice.\n\treturn retry(2, \"step\", n)\n}\n\n"},
	{"indented fence", "```json\n{\n", "  \"key%d\": [1, true, \"text\"],\n"},
	{"list", "", "1. Item %d has **some** words and `code` in it\n"},
	{"table", "| File | Line |\n|---|--:|\n", "| a **changed** `file.go` | %d |\n"},
	{"paragraph", "", "Sentence %d has **some** words and `code` in it. "},
}

func longReply(head, part string, size int) string {
	text := []byte(head)
	for n := 0; len(text) < size; n++ {
		text = fmt.Appendf(text, part, n)
	}
	return string(text)
}

// streamIn draws after every 64 bytes, as a terminal does for a model that writes 300 tokens a second.
func streamIn(source string, after func(*Stream)) {
	stream, screen := new(Stream), screenOf(100)
	for at := 0; at < len(source); at += 64 {
		stream.Append(source[at:min(at+64, len(source))])
		stream.Lines(screen, Style{})
		after(stream)
	}
}

func TestWhatAStreamDrawsAgainDoesNotGrowWithIt(t *testing.T) {
	for _, reply := range longReplies {
		most := 0
		streamIn(longReply(reply.head, reply.part, 24<<10), func(s *Stream) { most = max(most, len(s.Text())-s.settled.offset) })
		assert.Less(t, most, 5<<10, reply.name)
	}
}

func BenchmarkStream(b *testing.B) {
	for _, reply := range longReplies {
		for _, kilobytes := range []int{8, 32, 512} {
			source := longReply(reply.head, reply.part, kilobytes<<10)
			b.Run(fmt.Sprintf("%s/%dKB", reply.name, kilobytes), func(b *testing.B) {
				for b.Loop() {
					streamIn(source, func(*Stream) {})
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(source)/64), "µs/draw")
			})
		}
	}
}
