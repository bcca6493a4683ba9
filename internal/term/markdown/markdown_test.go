package markdown

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

func screenOf(width int) term.Screen { return term.Screen{Width: width, Theme: theme.Builtin(true)} }

func withLinks(width int) term.Screen {
	screen := screenOf(width)
	screen.Theme.Links = true
	return screen
}

func shown(source string, width int) string {
	return term.Unstyled(strings.Join(Render(source, screenOf(width), Style{}), "\n"))
}

func TestBlocksAreLaidOut(t *testing.T) {
	for name, c := range map[string]struct{ source, want string }{
		"nothing":            {" \n\n", ""},
		"headings":           {"# One\ntext\n\nTwo\n---\n", "One\n\ntext\n\nTwo"},
		"line breaks stay":   {"one\ntwo  \nthree<br>four", "one\ntwo\nthree\nfour"},
		"wrapping":           {"the quick **brown fox** jumps over", "the quick brown fox\njumps over"},
		"a long word":        {"see " + strings.Repeat("x", 25), "see\n" + strings.Repeat("x", 20) + "\nxxxxx"},
		"Chinese":            {"a " + strings.Repeat("汉", 9) + "。字", "a " + strings.Repeat("汉", 8) + "\n汉。字"},
		"nested lists":       {"- a\n  - b\n    - c\n- a long item that has to wrap", "• a\n  ◦ b\n    ▪ c\n• a long item that\n  has to wrap"},
		"lazy numbers":       {"9. a\n9. b\n\n9. c", "9. a\n10. b\n\n11. c"},
		"tasks":              {"- [ ] a\n- [X] b\n\n1. [x] c", "☐ a\n✓ b\n\n1. ✓ c"},
		"a list just begun":  {"Steps:\n- ", "Steps:\n-"},
		"and an inner one":   {"- a\n  - \n  b", "• a\n  -\n  b"},
		"quotes":             {"> a\n>\n> > b", "│ a\n│\n│ │ b"},
		"an alert":           {"> [!warning]\n> a\n>\n> b", "│ Warning\n│ a\n│\n│ b"},
		"ranges":             {"5~10,20~30 ~~a~~", "5~10,20~30 a"},
		"Chinese emphasis":   {"**注意：**这个\n是**“a”**吗\n~~旧。~~新", "注意：这个\n是“a”吗\n旧。新"},
		"footnotes":          {"a[^1] [^a] `[^2]`\n\n[^1]: b", "a⁽¹⁾ [^a] [^2]\n\n⁽¹⁾ b"},
		"a rule":             {"***", strings.Repeat("─", 20)},
		"a fence":            {"```go\nif x {\n\ty()\n}\n```", "── go ──────────────\nif x {\n    y()\n}\n────────────────────"},
		"a fence in an item": {"- a\n  ```\n  b\n  ```", "• a\n  ──────────────────\n  b\n  ──────────────────"},
		"HTML":               {"<div>\n<b>a</b> &lt;\n</div>", "<div>\n<b>a</b> <\n</div>"},
		"a definition":       {"[a][1]\n\n[1]: http://b.org", "[a][1]\n\n[1]: http://b.org"},
		"an image":           {"![a](b.png)", "▣ a (b.png)"},
		"CRLF":               {"# a\r\n\r\n- b\r\n  c\r\n\r\n- d\r\n", "a\n\n• b\n  c\n\n• d"},
		"a table": {
			"|a|b|\n|-|-:|\n|`x\\|y`|100|\n|z|",
			"╭─────┬─────╮\n│ a   │   b │\n├─────┼─────┤\n│ x|y │ 100 │\n│ z   │     │\n╰─────┴─────╯",
		},
		"a table that wraps": {
			"|a|b|\n|-|-|\n|one two three four|x|\n|five|y|",
			"╭──────────────┬───╮\n│ a            │ b │\n├──────────────┼───┤\n│ one two      │ x │\n│ three four   │   │\n" +
				"├──────────────┼───┤\n│ five         │ y │\n╰──────────────┴───╯",
		},
		"a table too wide for a grid": {
			"|name|meaning|\n|-|-|\n|threshold|the boundary|",
			"────────────────────\nname: threshold\nmeaning: the\nboundary\n────────────────────",
		},
	} {
		assert.Equal(t, c.want, shown(c.source, 20), name)
	}
}

func TestAParagraphOfOneLineIsPlacedAsAnyOther(t *testing.T) {
	assert.Equal(t, "│ a\n│\n│ b\n\n• c\n\n  d", shown("> a\n>\n> b\n\n- c\n\n  d\n", 30))
	assert.NotContains(t, shown(strings.Repeat("text\n\n", 300)+"Title\n=====\n", 30), "=")
}

func TestEmphasisIsEndedOnEveryRow(t *testing.T) {
	assert.Equal(t,
		[]string{"\x1b[1maa\x1b[22m", "\x1b[1m\x1b[3mbb\x1b[22m\x1b[23m", "\x1b[9mcc\x1b[29m"},
		Render("**aa *bb*** ~~cc~~", screenOf(3), Style{}))
}

func TestALinkLeadsSomewhereOrShowsItsAddress(t *testing.T) {
	linked := func(source string) string { return Render(source, withLinks(80), Style{})[0] }
	assert.Contains(t, linked("[a](https://b.org/ü)"), "\x1b]8;;https://b.org/%C3%BC\x1b\\a\x1b]8;;\x1b\\")
	assert.Equal(t, "a", term.Unstyled(linked("[a](https://b.org)")))
	assert.Contains(t, linked("see www.b.org."), "\x1b]8;;http://www.b.org\x1b\\")
	assert.Equal(t, "a (https://b.org), https://c.org", shown("[a](https://b.org), [https://c.org](https://c.org)", 80))
	for _, address := range []string{"file:///etc/hosts", "javascript:x", "vscode://x", "src/main.go", "http"} {
		line := linked("[a](" + address + ")")
		assert.NotContains(t, line, "\x1b]8")
		assert.Equal(t, "a ("+address+")", term.Unstyled(line))
	}
}

func TestThinkingHasItsOwnVoice(t *testing.T) {
	screen, source := screenOf(20), "a\n```go\n    if x {\n        y()\n    }\n```"
	keyword := screen.Theme.Colors[theme.SyntaxKeyword].Fg
	lines := Render(source, screen, Style{Text: theme.ThinkingText, Italic: true, Unindent: true})
	assert.Equal(t, screen.Theme.Colors[theme.ThinkingText].Fg+"\x1b[3ma\x1b[39m\x1b[23m", lines[0])
	assert.Equal(t, "if x {\n    y()\n}", term.Unstyled(strings.Join(lines[3:6], "\n")))
	assert.Contains(t, lines[3], keyword)

	lines = Render(source, screen, Style{Text: theme.ThinkingText, Muted: true})
	assert.Equal(t, "    if x {", term.Unstyled(lines[3]))
	assert.NotContains(t, lines[3], keyword)
}

func TestWithoutColourCodeAndHeadingsKeepTheirMarks(t *testing.T) {
	lines := Render("## a\n`b`", term.Screen{Width: 20, Theme: &theme.Theme{Colorless: true}}, Style{})
	assert.Equal(t, []string{theme.Bold("## a"), "", "`b`"}, lines)
}

func TestALongParagraphKeepsItsWordsAndItsEmphasis(t *testing.T) {
	for _, gap := range []string{" ", "\n"} {
		source := strings.Repeat("plain **two words** and `some code`"+gap, 600)
		want := strings.Repeat("plain two words and some code"+gap, 600)
		assert.Equal(t, strings.Join(term.Wrap(strings.TrimSpace(want), 47), "\n"), shown(source, 47))
	}
}

func TestDeepNestingBecomesText(t *testing.T) {
	for _, marker := range []string{"> ", "- ", "[", "*a "} {
		assert.Contains(t, shown(strings.Repeat(marker, 20_000)+" end", 80), "end")
	}
}

func TestATableOfTooManyColumnsIsText(t *testing.T) {
	table := func(columns int) string {
		return strings.Repeat("|a", columns) + "\n" + strings.Repeat("|-", columns) + "\nb"
	}
	assert.Contains(t, shown(table(100), 80), "a: b")
	assert.Contains(t, shown(table(5000), 80), "|-|-|")
}

// ownSequences are those that drawing may add.
var ownSequences = regexp.MustCompile(`\x1b\[(38;2;\d+;\d+;\d+|1|3|4|9|22|23|24|29|39)m|\x1b\]8;;((?i:https?|mailto):[!-~]*)?\x1b\\`)

func requireSafe(t require.TestingT, lines []string, width int) {
	for _, line := range lines {
		bare := ownSequences.ReplaceAllString(line, "")
		require.True(t, utf8.ValidString(line), "%q", line)
		require.Equal(t, strings.NewReplacer("\n", "", "\t", "").Replace(term.Plain(bare)), bare)
		require.LessOrEqual(t, term.Width(line), width, "%q", line)
	}
}

func FuzzLinesFitAndHoldNoControls(f *testing.F) {
	for _, source := range []string{
		"a\x1b[41mb\x1b]0;title\ac\u009b2J\u202e\xff", "&#27;[41m &#x1b;]52;c;eA==&#7; &#155;2J &Tab;&NewLine;&#8238;",
		"[a](http://b/&#27;\\&#7;) [a](<x\x1b[41m>) <http://a\x7f> ![&#27;](&#27;)", "```&#27;[41m\n\x1b[41m\r\x08\n```",
		"|&#27;|👨‍👩‍👧|\n|-|-|\n|汉字|\x1b[41m|", "<a b='\x1b[41m'>`\x1b[41m`", "> - 1. 汉❤*️*\n>   ```\n>   汉字", "# \x1b[41m\x00",
	} {
		for _, width := range []uint8{0, 1, 7, 40} {
			f.Add(source, width)
		}
	}
	f.Fuzz(func(t *testing.T, source string, columns uint8) {
		screen := withLinks(int(columns) + 1)
		whole := Render(source, screen, Style{})
		requireSafe(t, whole, screen.Width)
		var stream Stream
		for line := range strings.Lines(source) {
			stream.Append(line[:len(line)/2])
			stream.Lines(screen, Style{})
			stream.Append(line[len(line)/2:])
		}
		require.Equal(t, strings.Join(whole, "\n"), strings.Join(stream.Lines(screen, Style{}), "\n"))
	})
}
