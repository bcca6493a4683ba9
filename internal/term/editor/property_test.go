package editor

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/term"
)

// wholes stay one unit each, whatever stands beside them.
var wholes = []string{"a", "b", " ", ".", "\n", "\t", "語", "e\u0301", family, "🇩🇪", "[Image #3]"}

// parts join with their neighbours, into graphemes and markers.
var parts = append([]string{"\u0301", "\u200d", "👩", "🇩", "\ufe0f", "❤", "ᄀ", "ᅡ", "[Image #", "1", "]", "word", "\r\n", "\x02"}, wholes...)

const everyKey = "left right up down alt+b alt+f home end ctrl+] ctrl+alt+] pageup pagedown backspace delete ctrl+w alt+d " +
	"ctrl+u ctrl+k ctrl+y alt+y ctrl+- shift+enter ctrl+p ctrl+n a space 語"

// model is an editor as two lists of units, with each paste spelled out.
type model struct{ before, after, cut []string }

func (m *model) lineStart() int {
	at := len(m.before)
	for at > 0 && m.before[at-1] != "\n" {
		at--
	}
	return at
}

func (m *model) moveTo(at int) {
	all := slices.Concat(m.before, m.after)
	at = min(max(at, 0), len(all))
	m.before, m.after = slices.Clone(all[:at]), all[at:]
}

func TestEditsAgreeWithAListOfUnits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, m := newFixture(""), &model{}
		key := func(name string, do func()) func(*rapid.T) {
			return func(*rapid.T) {
				d.press(name)
				do()
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) {
				units := rapid.SliceOfN(rapid.SampledFrom(wholes), 1, 8).Draw(t, "units")
				d.Insert(strings.Join(units, ""))
				m.before = append(m.before, units...)
			},
			"paste": func(t *rapid.T) {
				text := longPaste(rapid.SampledFrom(wholes).Draw(t, "line"))
				d.Paste(text)
				m.before = append(m.before, text)
			},
			"left":      key("left", func() { m.moveTo(len(m.before) - 1) }),
			"right":     key("right", func() { m.moveTo(len(m.before) + 1) }),
			"home":      key("home", func() { m.moveTo(m.lineStart()) }),
			"backspace": key("backspace", func() { m.before = m.before[:max(len(m.before)-1, 0)] }),
			"delete":    key("delete", func() { m.after = m.after[min(len(m.after), 1):] }),
			"yank":      key("ctrl+y", func() { m.before = append(m.before, m.cut...) }),
			"cut": key("ctrl+u ctrl+] ctrl+]", func() { // the last two end the run of cuts
				if at := min(m.lineStart(), len(m.before)-1); at >= 0 {
					m.before, m.cut = m.before[:at], slices.Clone(m.before[at:])
				}
			}),
			"clear and undo": func(*rapid.T) {
				if !d.Empty() {
					d.Clear()
					d.press("ctrl+-")
				}
			},
			"resize": func(t *rapid.T) { d.view(rapid.IntRange(1, 30).Draw(t, "width"), 4) },
			"": func(t *rapid.T) {
				require.Equal(t, strings.Join(slices.Concat(m.before, m.after), ""), d.Text())
				require.Equal(t, strings.Join(m.before, ""), d.pastes.spellOut(d.text.slice(0, d.caret)))
			},
		})
	})
}

func TestAnyEditsKeepTheViewRightAndCanBeUndone(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 25), func(list []string) string { return strings.Join(list, "") })
	rapid.Check(t, func(t *rapid.T) {
		d, width, height := newFixture(""), rapid.IntRange(1, 24).Draw(t, "width"), rapid.IntRange(1, 5).Draw(t, "height")
		d.SingleLine = rapid.IntRange(0, 3).Draw(t, "kind") == 3
		t.Repeat(map[string]func(*rapid.T){
			"keys": func(t *rapid.T) {
				d.press(strings.Join(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(everyKey)), 1, 6).Draw(t, "keys"), " "))
			},
			"insert":   func(t *rapid.T) { d.Insert(text.Draw(t, "text")) },
			"paste":    func(*rapid.T) { d.Paste(longPaste("line")) },
			"replace":  func(t *rapid.T) { d.Replace(rapid.SampledFrom(parts).Draw(t, "old"), text.Draw(t, "new")) },
			"remember": func(*rapid.T) { d.Remember(d.Text()) },
			"": func(t *rapid.T) {
				lines, caret := d.view(width, height)
				require.LessOrEqual(t, len(lines), height)
				require.True(t, caret.Y >= 0 && caret.Y < len(lines) && caret.X >= 0 && caret.X < width, "the caret is at %v", caret)
				for _, line := range lines {
					require.LessOrEqual(t, term.Width(line), width, "%q", line)
				}
				require.NotContains(t, d.Text(), "paste #")

				fresh := newBuffer()
				fresh.setWidth(d.text.width)
				fresh.replace(0, 0, d.text.String())
				require.Equal(t, fresh.rows, d.text.rows)
			},
		})
		for len(d.steps) > 0 {
			d.press("ctrl+-")
		}
		require.Empty(t, d.Text())
	})
}
