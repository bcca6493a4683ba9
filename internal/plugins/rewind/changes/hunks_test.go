package changes

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// drawEdits returns the blocks of two texts. Each pair is one hunk's change, or the same unchanged lines.
func drawEdits(t *rapid.T) (olds, news []string) {
	ending := rapid.SampledFrom([]string{"\n", "\r\n", "\r\r\n", " \n"})
	count := 0
	lines := func(least, most int) (text string) {
		for range rapid.IntRange(least, most).Draw(t, "lines") {
			count++
			text += fmt.Sprint(rapid.SampledFrom([]string{"", "\ufeff", "@@ -", "\\ ", "\xe9", "-"}).Draw(t, "start"),
				count, ending.Draw(t, "ending"))
		}
		return text
	}
	for i := range rapid.IntRange(1, 4).Draw(t, "hunks") {
		same := lines(min(i, 1)*(2*contextLines+1), 9)
		removed := lines(0, 3)
		olds, news = append(olds, same, removed), append(news, same, lines(1-min(len(removed), 1), 3))
	}
	if rapid.Bool().Draw(t, "unchanged end") {
		same := strings.TrimSuffix(lines(1, 5), rapid.SampledFrom([]string{"", "\n"}).Draw(t, "cut"))
		return append(olds, same), append(news, same)
	}
	for _, blocks := range [][]string{olds, news} {
		blocks[len(blocks)-1] = strings.TrimSuffix(blocks[len(blocks)-1],
			rapid.SampledFrom([]string{"", "\n"}).Draw(t, "cut"))
	}
	return olds, news
}

func TestAHunkMovesItsOwnBytesAndNoOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		olds, news := drawEdits(t)
		before, after := file(strings.Join(olds, "")), file(strings.Join(news, ""))
		hunks := Hunks(before, after, contextLines)
		require.Len(t, hunks, len(olds)/2)
		at := rapid.IntRange(0, len(hunks)-1).Draw(t, "hunk")
		olds[2*at+1], news[2*at+1] = news[2*at+1], olds[2*at+1]
		require.Equal(t, strings.Join(olds, ""), string(hunks[at].Accepted(before, after)))
		require.Equal(t, strings.Join(news, ""), string(hunks[at].Reverted(before, after)))
	})
}

func TestHunksInAnyOrderMakeTheVersionsMeet(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		"a\n", "a\n", "a\n", "a\n", "b\n", "a\r\n", "\n", "c",
	}), 0, 60), func(lines []string) Side {
		return file(strings.Join(lines, ""))
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		for round := 0; string(before.Content) != string(after.Content); round++ {
			require.Less(t, round, 120)
			hunks := Hunks(before, after, Choice{Tight: rapid.Bool().Draw(t, "tight")}.Context())
			if hunk := rapid.SampledFrom(hunks).Draw(t, "hunk"); rapid.Bool().Draw(t, "accept") {
				before.Content = hunk.Accepted(before, after)
			} else {
				after.Content = hunk.Reverted(before, after)
			}
		}
		require.Empty(t, Hunks(before, after, 0))
	})
}

func TestGitAppliesThePatch(t *testing.T) {
	long := numbers(30)
	for _, texts := range [][2]string{
		{"\ufeff" + long + "end", "\ufeffnew\r\n" + strings.Replace(long, "15\r\n", "", 1) + "end\r\n"},
		{"a\n", "a"},
		{"", "a\n"},
		{"a\nb", ""},
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "f"), []byte(texts[0]), 0o644))
		git := exec.Command("git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
		git.Dir, git.Stdin = dir, strings.NewReader("--- a/f\n+++ b/f\n"+Unify(file(texts[0]), file(texts[1]), contextLines).Text)
		out, err := git.CombinedOutput()
		require.NoError(t, err, string(out))
		patched, err := os.ReadFile(filepath.Join(dir, "f"))
		require.NoError(t, err)
		require.Equal(t, texts[1], string(patched))
	}
}

func TestTheHunksOfOthersAreToldFromTheAgents(t *testing.T) {
	base, left := file("a\nb\nc\nd\ne\nf\n"), file("A\nb\nc\nd\nnew\ne\nf\n")
	hunks := Hunks(base, file("A and more\nb\nmine\nd\nnew\ne\nf\nmine\n"), 0)
	require.Len(t, hunks, 4)
	require.Equal(t, []string{hunks[1].ID, hunks[3].ID}, Apart(hunks, Hunks(base, left, 0)))
}
