package changes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/plugins/rewind/snapshot"
)

func file(content string) Side {
	return Side{State: snapshot.State{Kind: snapshot.File, Mode: 0o644}, Content: []byte(content)}
}

func numbers(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%d\r\n", i+1)
	}
	return text.String()
}

func TestADiffHasContextAndMarksWhatItSkips(t *testing.T) {
	before := numbers(70_000) // more lines than there are runes below the surrogates
	difference, preview := Compare(file(before), file(strings.TrimPrefix(before, "1\r\n")+"end"))
	assert.Equal(t, Difference{Status: Modified, Added: 1, Removed: 1}, difference)
	assert.Equal(t, []Line{
		{"-", 1, "1"},
		{" ", 1, "2"},
		{" ", 2, "3"},
		{" ", 3, "4"},
		{},
		{" ", 69997, "69998"},
		{" ", 69998, "69999"},
		{" ", 69999, "70000"},
		{"+", 70000, "end"},
	}, preview.Lines)
}

func TestWhatLinesCannotShowIsNoted(t *testing.T) {
	executable := file("a")
	executable.Mode = 0o755
	for note, after := range map[string]Side{
		"binary": file("\x00"), "mode 644 → 755": executable, "too large to compare": file(numbers(200_000)),
		"no copy": {Missing: assert.AnError},
	} {
		difference, preview := Compare(file("a"), after)
		assert.Equal(t, Difference{Status: Modified, Note: note}, difference)
		assert.Empty(t, preview.Lines)
	}
}

func TestALongPreviewIsCutButCountedWhole(t *testing.T) {
	difference, preview := Compare(Side{State: snapshot.State{Kind: snapshot.Absent}}, file(numbers(2500)))
	assert.Equal(t, Difference{Status: Created, Added: 2500}, difference)
	assert.Len(t, preview.Lines, maxPreviewLines)
	assert.Equal(t, 500, preview.More)
}
