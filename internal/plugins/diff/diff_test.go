package diff

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
	"archimedes/plugin/view"
	"archimedes/tool"
)

func rendererAt(width int) (*renderer, term.Screen) {
	return &renderer{style: defaultStyle, splitWidth: 60, splitCode: 20, terminalWidth: width, expandKey: "ctrl+o"},
		term.Screen{Width: width, Theme: theme.Builtin(true)}
}

func editOf(diff string, expanded bool) view.ToolView {
	return view.ToolView{
		Args: jsonx.Value(`{"file_path": "main.go"}`), Expanded: expanded,
		Result: tool.Result{Details: jsonx.MustMarshal(map[string]string{"diff": diff})},
	}
}

func plain(lines []string) string {
	return regexp.MustCompile(`(?m) +$`).ReplaceAllString(term.Unstyled(strings.Join(lines, "\n")), "")
}

const twoHunks = `    ...
  6 a
  7 b
  8 c
- 9 return total + 1
+ 9 log("adding")
+10 return total + step
 10 d
 11 e
 12 f
    ...
 40 g
-41 h
    ...`

func TestANarrowDiffIsUnified(t *testing.T) {
	r, screen := rendererAt(59)
	assert.Equal(t, `  7   b
  8   c
  9 - return total + 1
  9 + log("adding")
 10 + return total + step
 11   d
 12   e
  ⋮
 41   g
 41 - h
+2 -2`, plain(r.edit(editOf(twoHunks, false), screen)))
	assert.Contains(t, plain(r.edit(editOf(twoHunks, true), screen)), "  6   a\n")
}

func TestAWideDiffSetsALineBesideWhatItBecame(t *testing.T) {
	r, screen := rendererAt(60)
	assert.Equal(t, `  7   b                      │  7   b
  8   c                      │  8   c
                             │  9 + log("adding")
  9 - return total + 1       │ 10 + return total + step
 10   d                      │ 11   d
 11   e                      │ 12   e
  ⋮                          │  ⋮
 40   g                      │ 41   g
 41 - h                      │
+2 -2`, plain(r.edit(editOf(twoHunks, false), screen)))
	assert.NotContains(t, plain(r.edit(editOf("+1 only added", false), screen)), "│")
	r.splitCode = 24
	assert.NotContains(t, plain(r.edit(editOf(twoHunks, false), screen)), "│")
}

func TestChangedWordsStandOutInColoursOfTheTheme(t *testing.T) {
	r, screen := rendererAt(50)
	r.style = ownStyle
	colors := screen.Theme.Colors
	behind := func(share float64) string {
		return screen.Theme.Background.Mix(colors[theme.ToolDiffAdded].RGB, share).Color().Bg
	}
	lines := r.edit(editOf(twoHunks, false), screen)
	assert.Contains(t, lines[4], colors[theme.SyntaxKeyword].Fg+behind(lineTint)+"return")
	assert.Contains(t, lines[4], behind(wordTint)+"step\x1b")
	assert.NotContains(t, lines[3], behind(wordTint), "a line that is all new has no words that changed")

	screen.Theme = &theme.Theme{Colorless: true}
	assert.Equal(t, " 10 + return total + "+theme.Underline("step"), r.edit(editOf(twoHunks, false), screen)[4])
}

func TestABigChangeIsBounded(t *testing.T) {
	r, screen := rendererAt(50)
	var diff strings.Builder
	for n := range 100_000 {
		fmt.Fprintf(&diff, "+%d x\n", n+1)
	}
	collapsed, expanded := r.edit(editOf(diff.String(), false), screen), r.edit(editOf(diff.String(), true), screen)
	assert.Equal(t, " 24 + x\n+100000 · 99976 more lines · ctrl+o", plain(collapsed[23:]))
	assert.Equal(t, " 2000 + x\n+100000 · 98000 more lines not shown", plain(expanded[1999:]))

	long := r.edit(editOf("+1 "+strings.Repeat("x", 1<<20), false), screen)
	assert.Equal(t, "     "+strings.Repeat("x", 44)+"…\n+1", plain(long[2:]))
}

func TestAWrittenFileIsListed(t *testing.T) {
	r, screen := rendererAt(50)
	content := "\ufeffif a:\r\n" + strings.Repeat("\tb\r\n", 8)
	call := view.ToolView{Args: jsonx.MustMarshal(map[string]string{"path": "a.py", "content": content})}
	lines := r.write(call, screen)
	assert.Equal(t, " 1   if a:\n 2       b", plain(lines[:2]))
	assert.Equal(t, "9 lines · 1 more line · ctrl+o", plain(lines[8:]))
}

func TestWhatIsNoDiffIsLeftToTheTerminal(t *testing.T) {
	r, screen := rendererAt(50)
	for _, diff := range []string{"", "@@ -1 +1 @@\n-a\n+b", " 1 nothing changed"} {
		assert.Nil(t, r.edit(editOf(diff, false), screen), diff)
	}
	assert.Nil(t, r.edit(view.ToolView{}, screen))
	assert.Nil(t, r.write(view.ToolView{}, screen))
}

func FuzzRowsFitAndHoldNoControls(f *testing.F) {
	for _, diff := range []string{twoHunks, "-1 a \x1b[41m汉字 b\n+1 a \x1b]0;x\a👨‍👩‍👧 b\xff", "+1 b\n-1 a\n-2 a b\n+2 a b c\n\n"} {
		f.Add(diff, uint8(13), false)
		f.Add(diff, uint8(71), true)
	}
	colors := regexp.MustCompile(`\x1b\[([34]8;2;\d+;\d+;\d+|[34]9)m`)
	f.Fuzz(func(t *testing.T, diff string, width uint8, expanded bool) {
		r, screen := rendererAt(int(width))
		for _, line := range r.edit(editOf(diff, expanded), screen) {
			bare := colors.ReplaceAllString(line, "")
			require.Equal(t, strings.ReplaceAll(term.Clean(bare), "\n", ""), bare)
			require.LessOrEqual(t, term.Width(line), screen.Width)
		}
	})
}
