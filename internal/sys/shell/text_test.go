package shell

import (
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestCleanerLeavesPlainText(t *testing.T) {
	for raw, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\x1b(B\x1b7!":            "red!",
		"\x1b]8;;http://x\x1b\\link\x1b]0;title\x07!": "link!",
		"\x1b]never ended\nnext":                      "\nnext",
		"a\r\nb\r\r\n\r\nc":                           "a\nb\n\nc",
		"\r10%\r\x1b[K20%\r\n":                        "10%\n20%\n",
		"a\x00\x08\x7f\u009b\tb":                      "a\tb",
		"caf\xe9 \xf0\x9f\x98\x80 \xf0\x9f":           "caf\ufffd 😀 \ufffd\ufffd",
	} {
		assert.Equal(t, want, new(cleaner).clean([]byte(raw), true), "%q", raw)
	}
}

func FuzzCleanerIgnoresWhereTheStreamIsCut(f *testing.F) {
	f.Add([]byte("é😀\x1b[31mx\r\n\x1b]0;t\x07\xff\xf0\x9f"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		whole := new(cleaner).clean(raw, true)
		var c cleaner
		var pieces strings.Builder
		for i := range raw {
			pieces.WriteString(c.clean(raw[i:i+1], false))
		}
		require.Equal(t, whole, pieces.String()+c.clean(nil, true))
		require.True(t, utf8.ValidString(whole))
		require.False(t, strings.ContainsFunc(whole, func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t'
		}))
	})
}

func TestTailIsABoundedEndOfWhatIsSaved(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		kept := tail{dir: dir}
		var written strings.Builder
		for range rapid.IntRange(0, 5).Draw(t, "chunks") {
			piece := rapid.SampledFrom([]string{
				"\n", "é", "x", "a line of some length, to fill bytes first\n",
			}).Draw(t, "piece")
			chunk := strings.Repeat(piece,
				rapid.SampledFrom([]int{1, MaxLines, MaxBytes / 2, MaxBytes}).Draw(t, "times"))
			kept.write(chunk)
			written.WriteString(chunk)
		}
		all := written.String()
		kept.close()
		result := kept.result()
		require.True(t, strings.HasSuffix(all, result.Output) && utf8.ValidString(result.Output))
		require.LessOrEqual(t, len(result.Output), MaxBytes)
		require.LessOrEqual(t, strings.Count(result.Output, "\n"), MaxLines)
		require.Equal(t, result.Output != all, result.Truncated)
		if result.Truncated {
			require.NotEmpty(t, result.Output)
			saved, _ := os.ReadFile(result.FullOutputPath)
			require.NoError(t, os.Remove(result.FullOutputPath))
			require.True(t, all == string(saved))
		}
	})
}

func TestFailedWriteDropsTheFileAndKeepsTheTail(t *testing.T) {
	kept := tail{dir: t.TempDir()}
	kept.write(strings.Repeat("early\n", MaxBytes))
	require.NoError(t, kept.file.Close())
	kept.write("late\n")
	kept.close()
	result := kept.result()
	assert.True(t, strings.HasSuffix(result.Output, "early\nlate\n"))
	assert.NotEmpty(t, result.FullOutputError)
	assert.Empty(t, result.FullOutputPath)
	left, _ := os.ReadDir(kept.dir)
	assert.Empty(t, left)
}
