package commit

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzPatchesAreCutOnlyBetweenFiles(f *testing.F) {
	f.Add("diff --git a/a b/a\n+x\ndiff --git a/b b/b\n-diff --git\n+\xff")
	f.Add(strings.Repeat("x", 4096) + "diff --git\n")
	f.Fuzz(func(t *testing.T, diff string) {
		patches := readPatches(strings.NewReader(diff))
		require.True(t, utf8.ValidString(share(patches)))
		for _, patch := range patches[1:] {
			require.True(t, bytes.HasPrefix(patch, []byte("diff --")))
		}
		if len(diff) <= budget && len(patches) < maxFiles {
			require.Len(t, patches, 1+strings.Count(diff, "\ndiff --"))
			require.Equal(t, strings.ToValidUTF8(diff, "\ufffd"), share(patches))
		}
	})
}

func FuzzAMessageComesOutOfItsWrapping(f *testing.F) {
	f.Add("fix: cost $1\n\nWhy.")
	f.Fuzz(func(t *testing.T, message string) {
		require.Contains(t, message, unwrap(message))
		require.Equal(t, strings.TrimSpace(message), unwrap("```text\n"+message+"\n```\n"))
	})
}
