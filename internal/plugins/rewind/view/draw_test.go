package view

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/term"
	"archimedes/internal/term/theme"
)

func TestTheDialogFitsAndScrollsAndObeysNoFile(t *testing.T) {
	v := new(display)
	v.files.Describe = describe
	for id := range 100 {
		v.state.Files = append(v.state.Files, changes.File{
			ID: id, Path: "\x1b]0;title\a\n" + strings.Repeat("長", id), Conflict: true,
		})
		v.preview.Lines = append(v.preview.Lines, changes.Line{Sign: "+", Number: id + 1, Text: "\x1b[2J\tcode"})
	}
	v.files.SetItems(v.state.Files)
	for _, size := range [][2]int{{40, 12}, {60, 24}, {200, 80}} {
		v.screen, v.top = term.Screen{Width: size[0], Height: size[1], Theme: theme.Builtin(true)}, 1000
		lines := v.dialog().Lines
		assert.LessOrEqual(t, len(lines), size[1]-outside)
		for _, line := range lines {
			assert.Equal(t, size[0], term.Width(line))
		}
		drawn := strings.Join(lines, "\n")
		assert.Contains(t, term.Unstyled(drawn), "-100 of 100")
		assert.Contains(t, term.Unstyled(drawn), "100 +     code")
		assert.Contains(t, term.Unstyled(drawn), "esc close")
		assert.NotRegexp(t, `\x1b(\]|\[2J)`, drawn)
	}
}
