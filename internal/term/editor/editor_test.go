package editor

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/term"
	"archimedes/internal/term/keys"
	"archimedes/internal/term/theme"
)

const family = "👩‍👩‍👧"

// fixture is an editor with the default keys, and those for history that have none.
type fixture struct {
	*Editor
	keys *keys.Map
}

// newFixture takes text with a | for the caret.
func newFixture(text string) fixture {
	d := fixture{New(), keys.Default(false)}
	d.keys.Declare(keys.Binding{Action: keys.HistoryPrevious, Keys: []string{"ctrl+p"}})
	d.keys.Declare(keys.Binding{Action: keys.HistoryNext, Keys: []string{"ctrl+n"}})
	before, after, _ := strings.Cut(text, "|")
	d.text.replace(0, 0, before+after)
	d.caret = len(before)
	return d
}

// press takes names of keys. A name without ASCII, or of one letter, types itself.
func (d fixture) press(names string) (used bool) {
	for name := range strings.FieldsSeq(names) {
		key := keys.Key{Name: name}
		if name == "space" {
			key.Text = " "
		} else if len(name) == 1 || name[0] >= 0x80 {
			key.Text = name
		}
		used = d.Key(d.keys, key)
	}
	return used
}

func (d fixture) state() string { return d.Shown()[:d.caret] + "|" + d.Shown()[d.caret:] }

func (d fixture) view(width, height int) ([]string, term.Point) {
	frame := d.View(term.Screen{Width: width, Height: height, Theme: &theme.Theme{Colorless: true}})
	return frame.Lines, *frame.Caret
}

func longPaste(word string) string { return strings.Repeat(word+"\n", 12) }

func TestKeysEditAsInAShell(t *testing.T) {
	for _, c := range []struct{ before, keys, after string }{
		{"a" + family + "|b", "left", "a|" + family + "b"},
		{"a|" + family + "b", "delete", "a|b"},
		{"🇩🇪🇫🇷|", "backspace", "🇩🇪|"},
		{"cafe\u0301|", "backspace", "caf|"},
		{"one\n|two", "backspace", "one|two"},
		{"|", "backspace delete left right ctrl+w alt+d ctrl+u ctrl+k ctrl+y alt+y ctrl+-", "|"},
		{"src/main.go  |", "alt+b", "src/main.|go  "},
		{"|  foo_bar(x)", "alt+f alt+f", "  foo_bar(|x)"},
		{"привет мир|", "ctrl+w", "привет |"},
		{"one\ntw|o\nthree", "home x end y", "one\nxtwoy|\nthree"},
		{"one|\ntwo", "ctrl+k", "one|two"},
		{"one\n|two", "ctrl+u", "one|two"},
		{"a|b", "shift+enter", "a\n|b"},
		{"|a.b\nc.d", "ctrl+] . ctrl+] .", "a.b\nc|.d"},
		{"a.b.c|", "ctrl+alt+] . ctrl+alt+] .", "a|.b.c"},
		{"|abc", "ctrl+] z", "|abc"},
		{"|abc", "ctrl+] ctrl+] c", "c|abc"},
		{"long li|ne\nab\nanother line", "down down", "long line\nab\nanother| line"},
		{"abc|d\n日本語", "down", "abcd\n日|本語"},
		{"a|b\ncd", "up", "|ab\ncd"},
		{"ab\n|cd", "down", "ab\ncd|"},
		{"one two three|", "ctrl+w ctrl+w home ctrl+y", "two three|one "},
		{"|a\nb\nc", "ctrl+k ctrl+k ctrl+k ctrl+y ctrl+y", "a\nba\nb|\nc"},
		{"one two|", "ctrl+w left ctrl+w ctrl+y alt+y", "two| "},
		{"one two|", "ctrl+w left ctrl+w ctrl+y alt+y alt+y", "one| "},
		{"one two|", "ctrl+w left ctrl+w ctrl+y x alt+y", "onex| "},
		{"|", "a b space c d ctrl+-", "ab|"},
		{"abc|", "backspace backspace ctrl+-", "abc|"},
		{"a|bc", "delete delete ctrl+-", "a|bc"},
		{"one two|", "ctrl+w ctrl+w ctrl+-", "one |"},
		{"see [Image #12]|", "backspace", "see |"},
		{"|[Image #1][Image #2]", "alt+d", "|[Image #2]"},
		{"[Image #1],|", "ctrl+w", "[Image #1]|"},
		{"[Image #x]|", "backspace", "[Image #x|"},
	} {
		d := newFixture(c.before)
		assert.True(t, d.press(c.keys))
		assert.Equal(t, c.after, d.state(), "%q after %s", c.before, c.keys)
	}
}

func TestOtherKeysAreLeftToTheOwner(t *testing.T) {
	d := newFixture("text|")
	for _, name := range []string{"enter", "escape", "tab", "ctrl+o", "ctrl+p"} {
		assert.False(t, d.press(name), name)
	}
	d.SingleLine = true
	for _, name := range []string{"up", "down", "pageup", "shift+enter"} {
		assert.False(t, d.press(name), name)
	}
	assert.Equal(t, "text|", d.state())
}

func TestAPasteIsCleaned(t *testing.T) {
	d := newFixture("")
	d.Paste("a\r\nb\rc\t\x1b[31mred\x1b[0m\x00\x07\u202e\xff")
	assert.Equal(t, "a\nb\nc\tred\ufffd", d.Text())

	d = newFixture("")
	d.SingleLine = true
	d.Paste("\r\n" + longPaste("ab"))
	assert.Equal(t, strings.TrimSpace(strings.Repeat("ab ", 12)), d.Shown())
}

func TestALongPasteIsOneMarkerThatAlwaysSpellsOut(t *testing.T) {
	d, lines, line := newFixture("see |"), longPaste("line"), strings.Repeat("é", 1001)
	d.Paste(lines)
	d.Paste(line)
	assert.Equal(t, "see [paste #1 +12 lines][paste #2 1001 chars]|", d.state())
	for _, presses := range []string{"backspace backspace ctrl+-", "ctrl+u ctrl+y", "left left right right"} {
		d.press(presses)
		assert.Equal(t, "see "+lines+line, d.Text(), presses)
	}

	d.Remember(d.Text())
	d.Clear()
	d.press("up")
	assert.Equal(t, "see [paste #1 +12 lines][paste #2 1001 chars]", d.Shown())
	assert.Equal(t, "see "+lines+line, d.Text())
}

func TestTextThatLooksLikeAMarkerStaysText(t *testing.T) {
	d := newFixture("")
	d.Paste(longPaste("line"))
	marker := d.Shown()
	d.Paste(marker + "\x02paste #1 +12 lines\x03")
	assert.Equal(t, longPaste("line")+marker+"paste #1 +12 lines", d.Text())
}

func TestNothingCutsIntoAMarker(t *testing.T) {
	d := newFixture("")
	d.Paste(longPaste("line"))
	assert.False(t, d.Replace("paste", "x"))
	d.ReplaceBeforeCaret(len("lines]"), "x")
	assert.Equal(t, longPaste("line")+"x", d.Text())
}

func TestStartsWithSeesIntoAPaste(t *testing.T) {
	d := newFixture("!|")
	assert.False(t, d.StartsWith("!!"))
	d.Paste(longPaste("!ls"))
	assert.True(t, d.StartsWith("!!l"))
	assert.False(t, d.StartsWith("!["))
}

func TestReplaceKeepsTheCaretInItsText(t *testing.T) {
	for before, after := range map[string]string{
		"old old he|re old": "old newer he|re old",
		"he|re old":         "he|re newer",
		"o|ld":              "newer|",
	} {
		d := newFixture(before)
		assert.True(t, d.Replace("old", "newer"))
		assert.Equal(t, after, d.state())
	}
}

func TestHistoryKeepsTheDraftAndChanges(t *testing.T) {
	d := newFixture("draft|")
	for _, text := range []string{"first", "two\nlines", "last", "last", " "} {
		d.Remember(text)
	}
	for _, step := range [][2]string{
		{"up", "last|"},
		{"!", "last!|"},
		{"up", "|two\nlines"},
		{"up", "first|"},
		{"up", "|first"},
		{"down", "two\nlines|"},
		{"up", "two|\nlines"},
		{"ctrl+n", "last!|"},
		{"down", "draft|"},
		{"down", "draft|"},
		{"ctrl+p ctrl+p", "|two\nlines"},
		{"ctrl+-", "draft|"},
	} {
		d.press(step[0])
		assert.Equal(t, step[1], d.state(), step[0])
	}
}

func TestADraftThatAnOldPromptDisplacedCanBeUndoneBack(t *testing.T) {
	d := newFixture("draft|")
	d.Remember("old")
	d.press("up")
	d.Clear()
	d.press("ctrl+- ctrl+-")
	assert.Equal(t, "draft|", d.state())
}

func TestAMaskedEditorGivesNothingAway(t *testing.T) {
	d := newFixture("")
	d.Masked = true
	d.Paste("pass 语 word\n")
	lines, caret := d.view(20, 3)
	assert.Equal(t, []string{"•••••••••••"}, lines)
	assert.Equal(t, term.Point{X: 11}, caret)
	assert.Equal(t, "pass 语 word", d.Text())

	d.Remember(d.Text())
	d.press("ctrl+w ctrl+y up")
	assert.True(t, d.Empty())
}

func TestRowsBreakBetweenWordsAndKeepRoomForTheCaret(t *testing.T) {
	for _, c := range []struct {
		text  string
		width int
		rows  []string
		caret term.Point
	}{
		{"the quick brown fox|", 10, []string{"the quick ", "brown fox"}, term.Point{X: 9, Y: 1}},
		{"the quick |brown", 10, []string{"the quick ", "brown"}, term.Point{Y: 1}},
		{"abcdefgh|", 4, []string{"abcd", "efgh", ""}, term.Point{Y: 2}},
		{"a 日本語|です", 7, []string{"a 日本", "語です"}, term.Point{X: 2, Y: 1}},
		{"abc" + family + "|", 4, []string{"abc", family}, term.Point{X: 2, Y: 1}},
		{"\tx|\n", 8, []string{"    x", ""}, term.Point{X: 5}},
		{"see [Image #1]|", 12, []string{"see ", "[Image #1]"}, term.Point{X: 10, Y: 1}},
		{"語\t|a", 1, []string{"…", " ", "a", ""}, term.Point{Y: 2}},
		{"a\u200b|b", 8, []string{"a◌b"}, term.Point{X: 2}},
	} {
		rows, caret := newFixture(c.text).view(c.width, 9)
		assert.Equal(t, c.rows, rows)
		assert.Equal(t, c.caret, caret, c.text)
	}
}

func TestTheViewScrollsOnlyToKeepTheCaret(t *testing.T) {
	d := newFixture("0\n1\n2\n3\n4\n5\n6\n7|")
	for _, step := range [][2]string{{"", "567 5 0"}, {"up up", "567 5 0"}, {"up", "456 4 1"}, {"pageup", "123 1 4"}, {"pagedown", "234 2 3"}} {
		d.press(step[0])
		rows, _ := d.view(10, 3)
		above, below := d.Hidden()
		assert.Equal(t, step[1], fmt.Sprint(strings.Join(rows, ""), " ", above, below), step[0])
	}
}

func TestASingleLineScrollsSideways(t *testing.T) {
	d := newFixture("abcdefgh|")
	d.SingleLine = true
	for _, step := range [][2]string{{"", "efgh 4"}, {"left left", "efgh 2"}, {"home", "abcde 0"}, {"end backspace backspace", "cdef 4"}} {
		d.press(step[0])
		rows, caret := d.view(5, 3)
		assert.Equal(t, step[1], fmt.Sprint(strings.Join(rows, "\n"), " ", caret.X), step[0])
	}
}

func BenchmarkAKeyInAMegabyte(b *testing.B) {
	for name, part := range map[string]string{
		"lines": "a line of some thirty characters\n", "one paragraph": "words without a break ", "CJK": "日本語の文章",
	} {
		for _, place := range []string{"start", "end"} {
			b.Run(name+" at the "+place, func(b *testing.B) {
				d := newFixture(strings.Repeat(part, 1<<20/len(part)))
				if place == "start" {
					d.caret = 0
				}
				for b.Loop() {
					d.press("x")
					_ = d.BeforeCaret()
					d.view(100, 15)
				}
			})
		}
	}
}

func BenchmarkAPasteByCharacters(b *testing.B) {
	for _, size := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				e := New()
				for i := range size {
					e.Insert("word "[i%5 : i%5+1])
				}
			}
		})
	}
}
